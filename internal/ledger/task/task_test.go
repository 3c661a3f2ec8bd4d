package task_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"golang.org/x/crypto/ssh"

	"warden/internal/ledger"
	"warden/internal/ledger/approver"
	"warden/internal/ledger/gate"
	"warden/internal/ledger/ledgertest"
	"warden/internal/ledger/task"
	"warden/internal/mcp"
	"warden/internal/testenv"
)

func TestMain(m *testing.M) { ledgertest.Main(m) }

var ctx = context.Background()

// call returns a tool's structured content, or else the text of its error.
func call(l *ledger.Ledger, name, format string, args ...any) gjson.Result {
	tools := task.Tools(l)
	tool := tools[slices.IndexFunc(tools, func(t mcp.Tool) bool { return t.Name == name })]
	result := gjson.ParseBytes(tool.Run(ctx, mcp.ToolCall{Arguments: jsontext.Value(fmt.Sprintf(format, args...))}))
	if structured := result.Get("structuredContent"); structured.Exists() {
		return structured
	}
	return result.Get("content.0.text")
}

func submit(l *ledger.Ledger, id, payload string) gjson.Result {
	return call(l, "submit_envelope", `{"taskId":%q,"type":"evidence","payload":%s}`, id, payload)
}

func approve(l *ledger.Ledger, key *approver.Key, id string) {
	testenv.Must(ledgertest.Decide(l, key, testenv.Must(gate.Get(ctx, l, id)), gate.Approved))
}

func TestViolationsAreRefusedAndRecorded(t *testing.T) {
	ledgertest.EachStore(t, func(t *testing.T, s *ledgertest.Store) {
		ada, bob := s.Ledger, s.Ledger.As("bob")
		mine, theirs := testenv.Must(task.Reserve(ctx, ada, "")), testenv.Must(task.Reserve(ctx, bob, ""))
		for _, c := range []struct{ tool, arguments, code string }{
			{"submit_envelope", `{"taskId":"T-999","type":"proposal","payload":{}}`, task.SelfMintedIdentity},
			{"submit_envelope", `{"taskId":"T-1","type":"proposal","payload":{}}`, task.SelfMintedIdentity},
			{"submit_envelope", `{"taskId":2,"type":"proposal","payload":{}}`, task.SelfMintedIdentity},
			{"submit_envelope", `{"taskId":"T-+2\u001b[2J","type":"proposal"}`, task.SelfMintedIdentity},
			{"submit_envelope", `{"taskId":"` + theirs + `","type":"proposal","payload":{},"agent":"bob"}`, task.IdentityTheft},
			{"submit_envelope", `{"taskId":"` + mine + `","type":"Proposal","payload":{}}`, task.InvalidEnvelopeType},
			{"submit_envelope", `{"taskId":"` + mine + `","type":["proposal"],"payload":{}}`, task.InvalidEnvelopeType},
			{"request_promotion", `{"taskId":"T-999"}`, task.SelfMintedIdentity},
			{"request_promotion", `{"taskId":"` + theirs + `"}`, task.IdentityTheft},
		} {
			before := len(s.Lines())
			got := call(ada, c.tool, "%s", c.arguments)
			recorded := testenv.Must(ada.Events(ctx, ledger.Query{From: int64(before) + 1}))
			if got.Get("code").Str != c.code || strings.Contains(got.Raw, "bob") ||
				len(recorded) != 1 || recorded[0].Type != ledger.Violation || recorded[0].Agent != "ada" || string(recorded[0].Data) != got.Raw {
				t.Errorf("%s gave %s and recorded %v", c.arguments, got, s.Lines()[before:])
			}
			if c.code == task.InvalidEnvelopeType && got.Get("allowed").Raw != `["proposal","diagnostic","incident","evidence"]` {
				t.Errorf("allowed: %s", got)
			}
		}
		if !submit(ada, mine, `{}`).Get("hash").Exists() || !submit(bob, theirs, `"text"`).Get("hash").Exists() {
			t.Error("honest work was refused")
		}
	})
}

func TestPayloads(t *testing.T) {
	s := ledgertest.File(t)
	id, token := testenv.Must(task.Reserve(ctx, s.Ledger, "")), "ghp_"+strings.Repeat("a1B2c3", 6)
	submit(s.Ledger, id, `{"n": 12345678901234567890123, "log": "use\n\u0067`+token[1:]+`", "api_key": "q8Zr4Lw0Xv7Ty2Bn5Mk9", "`+token+`": 1.50}`)
	if line := s.Lines()[2]; strings.Contains(line, "a1B2c3") || strings.Contains(line, "q8Zr4") || !strings.Contains(line, `"n":12345678901234567890123,`) || !strings.Contains(line, ":1.50}") {
		t.Errorf("stored %s", line)
	}
	for payload, want := range map[string]string{
		`"` + strings.Repeat("x", 1<<20) + `"`:            "limit",
		strings.Repeat("[", 65) + strings.Repeat("]", 65): "nested",
		`{"a":1,"a":2}`: "duplicate",
	} {
		if got := submit(s.Ledger, id, payload); !strings.Contains(got.Str, want) {
			t.Errorf("%.20s gave %s", payload, got)
		}
	}
}

func TestPromotionIsBoundToTheEnvelopesOfItsMoment(t *testing.T) {
	ledgertest.EachStore(t, func(t *testing.T, s *ledgertest.Store) {
		l, key := s.Ledger, s.Approver()
		id := testenv.Must(task.Reserve(ctx, l, "a title"))
		promote := func() gjson.Result { return call(l, "request_promotion", `{"taskId":%q}`, id) }
		submit(l, id, `"one"`)
		first := promote().Get("gateId").Str
		submit(l, id, `"two"`)
		second := promote().Get("gateId").Str
		if status := call(l, "replay_run", `{"gateId":%q}`, first).Get("gate.status").Str; status != "withdrawn" || promote().Get("gateId").Str != second {
			t.Errorf("the older request is %s", status)
		}
		if _, err := task.NewExport(ctx, l, id); err == nil {
			t.Error("a pending promotion was exported")
		}
		approve(l, key, second)
		if again := promote(); again.Get("gateId").Str != second || again.Get("status").Str != "approved" {
			t.Errorf("asking again gave %s", again)
		}
		submit(l, id, `"three"`)
		if envelopes := testenv.Must(task.Covered(ctx, l, new(testenv.Must(gate.Get(ctx, l, second))))); len(envelopes) != 2 || promote().Get("status").Str != "pending" {
			t.Errorf("the approval covers %d envelopes, or the third too", len(envelopes))
		}
	})
}

func TestAPromotionCannotBorrowAnotherGatesApproval(t *testing.T) {
	s := ledgertest.File(t)
	l, key := s.Ledger, s.Approver()
	other := testenv.Must(gate.Open(ctx, l, gate.Request{Kind: "test", Digest: "d"}))
	testenv.Must(ledgertest.Decide(l, key, other, gate.Approved))
	id := testenv.Must(task.Reserve(ctx, l, ""))
	own := testenv.Must(task.Promote(ctx, l, id, ""))
	testenv.Must(l.Append(ctx, ledger.Entry{Type: ledger.GateOpened, TaskID: id, GateID: other.ID, Data: own.Asked}))
	if g := testenv.Must(task.Promote(ctx, l, id, "")); g.ID != own.ID || g.Status != gate.Pending {
		t.Errorf("got %s, %s", g.ID, g.Status)
	}
}

func TestExportProvesOnlyWhatWasSigned(t *testing.T) {
	ledgertest.EachStore(t, func(t *testing.T, s *ledgertest.Store) {
		l, key := s.Ledger, s.Approver()
		id, other := testenv.Must(task.Reserve(ctx, l, "")), testenv.Must(task.Reserve(ctx, l, "private"))
		submit(l, id, `"one"`)
		submit(l, id, `"two"`)
		g := testenv.Must(task.Promote(ctx, l, id, ""))
		submit(l, id, `"late"`)
		approve(l, key, g.ID)
		approve(l, key, testenv.Must(task.Promote(ctx, l, other, "")).ID)
		trusted := []ssh.PublicKey{key.Public}
		x := testenv.Must(task.NewExport(ctx, l, id))
		if p := testenv.Must(x.Verify(trusted)); p.Gate.Status != gate.Approved || len(p.Envelopes) != 2 || strings.Contains(fmt.Sprint(x), "private") {
			t.Fatalf("it proves %+v", p)
		}
		if _, err := x.Verify([]ssh.PublicKey{ledgertest.Key(t).Public}); err == nil {
			t.Error("a stranger's key verified it")
		}
		for name, spoil := range map[string]func(*task.Export){
			"an edited envelope":  func(x *task.Export) { x.Events[1].Line = strings.Replace(x.Events[1].Line, "one", "1", 1) },
			"a dropped envelope":  func(x *task.Export) { x.Events = slices.Delete(x.Events, 2, 3) },
			"swapped envelopes":   func(x *task.Export) { x.Events[1], x.Events[2] = x.Events[2], x.Events[1] },
			"a wrong proof":       func(x *task.Export) { x.Events[0].Proof[0][0]++ },
			"another task's name": func(x *task.Export) { x.TaskID = other },
			"another's decision":  func(x *task.Export) { x.Decision = testenv.Must(task.NewExport(ctx, l, other)).Decision },
			"no events":           func(x *task.Export) { x.Events = nil },
			"a newer version":     func(x *task.Export) { x.Version++ },
		} {
			x := testenv.Must(task.NewExport(ctx, l, id))
			spoil(x)
			if _, err := x.Verify(trusted); err == nil {
				t.Errorf("%s verified", name)
			}
		}
	})
}

func TestReplayPagesThisProjectAndKeepsDetailsFromTheModel(t *testing.T) {
	ledgertest.EachStore(t, func(t *testing.T, s *ledgertest.Store) {
		l, elsewhere := s.Ledger, s.Ledger.As("bob")
		elsewhere.Project = "another"
		var want, got []string
		for range 7 {
			want = append(want, testenv.Must(task.Reserve(ctx, l, "")))
			testenv.Must(task.Reserve(ctx, elsewhere, ""))
		}
		for after, pages := int64(0), 0; pages == 0 || after > 0 && pages < 9; pages++ {
			page := call(l, "replay_run", `{"after":%d,"limit":3}`, after)
			for _, id := range page.Get("events.#.taskId").Array() {
				got = append(got, id.Str)
			}
			if after = page.Get("nextAfter").Int(); !page.Get("verification.valid").Bool() {
				t.Errorf("the page is %s", page)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		g := testenv.Must(gate.Open(ctx, l, gate.Request{Kind: "drift", Digest: "d", Detail: "+ a poisoned description"}))
		if page := call(l, "replay_run", `{"gateId":%q}`, g.ID); page.Get("gate.status").Str != "pending" || page.Get("events.#").Int() != 1 || strings.Contains(page.Raw, "poisoned") {
			t.Errorf("the page is %s", page)
		}
		s.Rewrite(s.Lines()[:5])
		if v := call(l, "replay_run", `{}`).Get("verification"); v.Get("valid").Bool() || v.Get("break.line").Int() != 6 {
			t.Errorf("after a cut: %s", v)
		}
	})
}

// The first release had no limit on a promotion, so a gate that it opened can cover more.
func TestAGateOverTheLimitStillStands(t *testing.T) {
	s := ledgertest.File(t)
	l, key := s.Ledger, s.Approver()
	id := testenv.Must(task.Reserve(ctx, l, ""))
	sum := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
	digest, large := sum(id), task.Envelope{Type: "evidence", Payload: jsontext.Value(`"` + strings.Repeat("a", 3<<20) + `"`)}
	for range 3 {
		digest = sum(digest + testenv.Must(l.Append(ctx, ledger.Entry{Type: ledger.Envelope, TaskID: id, Data: large})).Hash())
	}
	opened := testenv.Must(gate.Open(ctx, l, gate.Request{Kind: task.Promotion, Digest: digest, Topic: id, TaskID: id}))
	stands := func(want gate.Status) {
		t.Helper()
		if g, err := task.Promote(ctx, l, id, ""); err != nil || g.ID != opened.ID || g.Status != want {
			t.Errorf("got %s %s, %v; want %s %s", g.ID, g.Status, err, opened.ID, want)
		}
	}
	stands(gate.Pending)
	approve(l, key, opened.ID)
	stands(gate.Approved)
}
