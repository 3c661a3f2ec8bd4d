package dashboard_test

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"warden/internal/ledger/ledgertest"
	"warden/internal/testenv"
)

var ctx = context.Background()

func TestMain(m *testing.M) {
	ledgertest.Main(m)
	if running != nil {
		running.close()
	}
}

// start runs a command of the real binary that serves a dashboard, until stop or the end of the test.
func start(t testing.TB, h *testenv.Home, args ...string) (link string, stop func()) {
	t.Helper()
	cmd := h.Command(testenv.Binary(t), args...)
	out := bufio.NewScanner(testenv.Must(cmd.StdoutPipe()))
	var stderr strings.Builder
	cmd.Stderr = &stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	stop = sync.OnceFunc(func() {
		_ = cmd.Process.Signal(os.Interrupt)
		if err := cmd.Wait(); err != nil {
			t.Errorf("warden %s: %v\n%s", args[0], err, &stderr)
		}
	})
	t.Cleanup(stop)
	for out.Scan() {
		if strings.HasPrefix(out.Text(), "http://127.0.0.1:") {
			return out.Text(), stop
		}
	}
	t.Fatal("no link was printed")
	return "", nil
}

func serve(t testing.TB, s *ledgertest.Store) string {
	t.Helper()
	link, _ := start(t, s.Home, "dashboard")
	return link
}

func fetch(method, link, host string) (*http.Response, string) {
	r := testenv.Must(http.NewRequestWithContext(ctx, method, link, nil))
	r.Host = host
	reply := testenv.Must(http.DefaultClient.Do(r))
	defer reply.Body.Close()
	return reply, string(testenv.Must(io.ReadAll(reply.Body)))
}

func TestOnlyTheLinkReadsAndNothingWrites(t *testing.T) {
	s := ledgertest.File(t)
	ledgertest.Fill(t, s.Ledger, 3)
	before, link := s.Lines(), serve(t, s)
	address := testenv.Must(url.Parse(link))
	other := testenv.Must(url.Parse(serve(t, s)))
	if other.Port() == address.Port() || other.Path == address.Path || len(address.Path) < 26 {
		t.Fatalf("two dashboards have the links %s and %s", link, other)
	}
	root := "http://" + address.Host
	for _, path := range []string{"", "main.js", "api/overview", "api/timeline", "api/chart", "api/lines", "api/signatures"} {
		for _, c := range []struct {
			method, link, host string
			want               int
		}{
			{"GET", link, "", 200},
			{"GET", link, "localhost:8080", 200}, // A forwarded port.
			{"GET", link, "rebound.example.test:" + address.Port(), 403},
			{"GET", link, "127.0.0.1.example.test", 403},
			{"GET", root + "/", "", 403},
			{"GET", root + "//", "", 403},
			{"GET", root + other.Path, "", 403},
			{"GET", strings.TrimSuffix(link, "/") + "x/", "", 403},
			{"POST", link, "", 405},
			{"PUT", link, "", 405},
			{"DELETE", link, "", 405},
		} {
			reply, body := fetch(c.method, c.link+path, c.host)
			if reply.StatusCode != c.want || c.want != 200 && strings.Contains(body, address.Path) {
				t.Errorf("%s %s as %q: %s: %.100s", c.method, c.link+path, c.host, reply.Status, body)
			}
			if policy := reply.Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
				t.Errorf("%s has the policy %q", path, policy)
			}
		}
	}
	if _, body := fetch("GET", strings.TrimSuffix(link, "/"), ""); !strings.Contains(body, "<title>") {
		t.Errorf("without its last slash, the link gives %.100s", body)
	}
	if !slices.Equal(s.Lines(), before) {
		t.Error("the ledger has changed")
	}
}

func TestAPortThatWasAskedForIsNotSwapped(t *testing.T) {
	taken := testenv.Must(net.Listen("tcp", "127.0.0.1:0"))
	defer taken.Close()
	_, port, _ := net.SplitHostPort(taken.Addr().String())
	if r := testenv.NewHome(t).Run("", "dashboard", "--port", port); r.Code != 1 || !strings.Contains(r.Stderr, port) {
		t.Errorf("%+v", r)
	}
}

func TestPagesHoldEachMatchOnce(t *testing.T) {
	ledgertest.EachStore(t, func(t *testing.T, s *ledgertest.Store) {
		ledgertest.Fill(t, s.Ledger, 1230)
		link, next := serve(t, s), int64(1230)
		for from, pages := "", 0; from != "0" && pages < 10; pages++ {
			_, body := fetch("GET", link+"api/timeline?rule=filler&from="+from, "")
			for _, seq := range gjson.Get(body, "rows.#.seq").Array() {
				if seq.Int() != next {
					t.Fatalf("event %s came in place of %d", seq, next)
				}
				next -= 10
			}
			from = gjson.Get(body, "older").Raw
		}
		if next != 0 {
			t.Errorf("event %d and older ones never came", next)
		}
	})
}

func TestOneBadFileSpoilsOnePanel(t *testing.T) {
	s := ledgertest.File(t)
	ask(s.Ledger, "still here")
	const secret = "an-ordinary-looking-value"
	s.Write(".config/warden/config.json", `{"mcp_servers":{"db":{"command":"db","args":["`+secret+`"],"env":{"KEY":"`+secret+`"}}}}`)
	s.Write(".config/warden/policies/db.yaml", "filesystem: [")
	link := serve(t, s)
	_, body := fetch("GET", link+"api/overview", "")
	if db := gjson.Get(body, "servers.items.0"); strings.Contains(body, secret) || db.Get("sandboxed").Bool() || !strings.Contains(db.Get("problem").Str, "db.yaml") {
		t.Errorf("with a bad policy: %s", body)
	}
	s.Write(".config/warden/config.json", "{")
	_, body = fetch("GET", link+"api/overview", "")
	if !strings.Contains(gjson.Get(body, "servers.error").Str, "config.json") || gjson.Get(body, "gates.items.0.summary").Str != "still here" {
		t.Errorf("with a bad registry: %s", body)
	}
}
