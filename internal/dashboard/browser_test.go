package dashboard_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"warden/internal/mcp"
	"warden/internal/testenv"
)

// A browser is a real Chromium, driven over the pipe of its DevTools protocol.
type browser struct {
	cmd      *exec.Cmd
	home     string
	commands *os.File
	replies  *os.File
	reader   *bufio.Reader
	lastID   int64
}

var running *browser

// chromium is shared by the tests, which take turns.
var chromium = sync.OnceValues(func() (*browser, error) {
	path, err := exec.LookPath("chromium")
	if err != nil {
		return nil, fmt.Errorf("%w; run `make tools`", err)
	}
	b := &browser{home: testenv.Must(os.MkdirTemp(systemTemp, "warden-chromium-"))}
	b.cmd = exec.Command(path, "--headless", "--remote-debugging-pipe", "--user-data-dir="+b.home, "--disable-gpu", "--disable-quic",
		"--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	if os.Geteuid() == 0 {
		b.cmd.Args = append(b.cmd.Args, "--no-sandbox") // It does not start as root otherwise.
	}
	b.cmd.Dir, b.cmd.Env, b.cmd.ExtraFiles = b.home, []string{"HOME=" + b.home, "PATH=" + testenv.Path()}, make([]*os.File, 2)
	if b.cmd.ExtraFiles[0], b.commands, err = os.Pipe(); err != nil {
		return nil, err
	}
	defer b.cmd.ExtraFiles[0].Close()
	if b.replies, b.cmd.ExtraFiles[1], err = os.Pipe(); err != nil {
		return nil, err
	}
	defer b.cmd.ExtraFiles[1].Close()
	if err := b.cmd.Start(); err != nil {
		return nil, err
	}
	b.reader, running = bufio.NewReader(b.replies), b
	return b, nil
})

var systemTemp = os.TempDir()

func (b *browser) close() {
	_ = b.commands.Close() // It quits when its pipe closes.
	defer time.AfterFunc(10*time.Second, func() { _ = b.cmd.Process.Kill() }).Stop()
	_ = b.cmd.Wait()
	_ = os.RemoveAll(b.home)
}

// A tab is one page. Its test fails if the page throws, or logs anything that the test did not expect.
type tab struct {
	*browser
	t        testing.TB
	session  string
	target   string
	expected string   // part of a logged error that is no fault
	requests []string // every URL that the page asked for
}

const failedRequest = "Failed to load resource"

func newTab(t testing.TB) *tab {
	t.Helper()
	b, err := chromium()
	if err != nil {
		t.Fatal(err)
	}
	p := &tab{browser: b, t: t}
	p.target = p.send("Target.createTarget", `{"url":"about:blank"}`).Get("targetId").Str
	p.session = p.send("Target.attachToTarget", `{"targetId":%q,"flatten":true}`, p.target).Get("sessionId").Str
	t.Cleanup(p.close)
	for _, domain := range []string{"Runtime", "Log", "Network"} {
		p.send(domain+".enable", `{}`)
	}
	p.send("Page.enable", `{}`)
	// The page polls once a second, which is where a test would spend its time.
	p.send("Page.addScriptToEvaluateOnNewDocument", `{"source":%q}`,
		`{ const later = setTimeout; setTimeout = (run, wait) => later(run, wait === 1000 ? 300 : wait) }`)
	p.resize(1440, 900)
	return p
}

func (p *tab) close() {
	if p.session != "" {
		p.session = ""
		p.send("Target.closeTarget", `{"targetId":%q}`, p.target)
	}
}

func (p *tab) send(method, params string, args ...any) gjson.Result {
	p.t.Helper()
	p.lastID++
	testenv.Must(fmt.Fprintf(p.commands, `{"id":%d,"sessionId":%q,"method":%q,"params":%s}`+"\x00", p.lastID, p.session, method, fmt.Sprintf(params, args...)))
	_ = p.replies.SetReadDeadline(time.Now().Add(2 * time.Minute))
	for {
		text, err := p.reader.ReadString(0)
		if err != nil {
			p.t.Fatalf("%s: %v", method, err)
		}
		switch m := gjson.Parse(text); {
		case m.Get("id").Int() == p.lastID && m.Get("error").Exists():
			p.t.Fatalf("%s: %s", method, m.Get("error"))
		case m.Get("id").Int() == p.lastID:
			return m.Get("result")
		case p.session != "" && m.Get("sessionId").Str == p.session:
			p.observe(m.Get("method").Str, m.Get("params"))
		}
	}
}

func (p *tab) observe(method string, params gjson.Result) {
	switch method {
	case "Network.requestWillBeSent":
		p.requests = append(p.requests, params.Get("request.url").Str)
	case "Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded":
		if p.expected == "" || !strings.Contains(params.Raw, p.expected) {
			p.t.Errorf("the page complained: %s", params.Raw)
		}
	}
}

func (p *tab) open(link string) *tab {
	p.t.Helper()
	p.send("Page.navigate", `{"url":%q}`, link)
	p.until(`performance.getEntriesByName("first-screen").length > 0`)
	return p
}

func (p *tab) resize(width, height int) {
	p.send("Emulation.setDeviceMetricsOverride", `{"width":%d,"height":%d,"deviceScaleFactor":1,"mobile":false}`, width, height)
}

func (p *tab) eval(script string, args ...any) gjson.Result {
	p.t.Helper()
	reply := p.send("Runtime.evaluate", `{"expression":%s,"returnByValue":true,"awaitPromise":true}`, mcp.Quote(fmt.Sprintf(script, args...)))
	if thrown := reply.Get("exceptionDetails"); thrown.Exists() {
		p.t.Fatalf("%s: %s", script, thrown)
	}
	return reply.Get("result.value")
}

func (p *tab) until(condition string, args ...any) {
	p.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !p.eval(condition, args...).Bool(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("gave up waiting until %s; the page says:\n%s", fmt.Sprintf(condition, args...), p.text("body"))
		}
	}
}

const textOf = `[...document.querySelectorAll(%q)].map((node) => node.innerText).join("\n")`

// text returns what a person can read in the elements that match.
func (p *tab) text(selector string) string { return p.eval(textOf, selector).Str }

// sees waits until the elements that match show each of the texts.
func (p *tab) sees(selector string, texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		p.until(textOf+`.includes(%s)`, selector, mcp.Quote(text))
	}
}

// counts waits until n elements match.
func (p *tab) counts(selector string, n int) {
	p.t.Helper()
	p.until(`document.querySelectorAll(%q).length === %d`, selector, n)
}

func (p *tab) click(selector string) {
	p.t.Helper()
	p.eval(`document.querySelector(%q).click()`, selector)
}

// press types a key as a keyboard would. Text is what it would insert.
func (p *tab) press(key string, code int, text string) {
	for _, kind := range []string{"keyDown", "keyUp"} {
		p.send("Input.dispatchKeyEvent", `{"type":%q,"key":%q,"windowsVirtualKeyCode":%d,"text":%q}`, kind, key, code, text)
	}
}
