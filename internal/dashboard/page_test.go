package dashboard_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"warden/internal/audit"
	"warden/internal/ledger"
	"warden/internal/ledger/gate"
	"warden/internal/ledger/ledgertest"
	"warden/internal/ledger/task"
	"warden/internal/mcp"
	"warden/internal/testenv"
)

func ask(l *ledger.Ledger, summary string) gate.Gate {
	return testenv.Must(gate.Open(ctx, l, gate.Request{Kind: "test", Digest: summary, Summary: summary, Detail: "all about " + summary}))
}

func refuse(l *ledger.Ledger, rule, target string) {
	testenv.Must(0, l.Refuse(ctx, ledger.Refusal{Source: "hook", Rule: rule, Target: target}))
}

func TestThePageFollowsTheLedger(t *testing.T) {
	ledgertest.EachStore(t, func(t *testing.T, s *ledgertest.Store) {
		link, stop := start(t, s.Home, "dashboard")
		p := newTab(t).open(link)
		p.sees("main", "Nothing waits for you", "Nothing is recorded yet", "No servers yet", "No sessions yet", "Nothing in the last day")
		p.sees("#chain", "The ledger is empty")

		key, g := s.Approver(), ask(s.Ledger, "reach the wiki")
		if _, err := task.Submit(ctx, s.Ledger.As("bob"), "T-99", task.Envelope{Type: "evidence", Payload: []byte(`{}`)}); err == nil {
			t.Fatal("an invented task was accepted")
		}
		p.sees("#gates", "all about reach the wiki", "warden approve "+g.ID)
		p.sees(".violation", task.SelfMintedIdentity, "bob")
		p.sees("#legend", "1refusal")
		if title := p.eval(`document.title`).Str; title != "(1) Warden" {
			t.Errorf("the title is %q", title)
		}
		if !p.eval(`{ const [r, g, b] = getComputedStyle(document.querySelector(".violation .summary")).color.match(/\d+/g); r > 2 * g && r > 2 * b }`).Bool() {
			t.Error("a violation is not red")
		}

		p.eval(`document.querySelector(".violation summary").focus()`)
		p.press("Enter", 13, "\r")
		testenv.Must(ledgertest.Decide(s.Ledger, key, g, gate.Approved))
		p.sees("#gates", "Nothing waits for you")
		p.sees(".event:first-child:has(.badge.good)", "approved: because")
		p.sees("#chain", "Chain verified · 5 events")
		p.sees(".violation:has(:focus) [open] pre", `"code": "`+task.SelfMintedIdentity) // An update disturbs nobody who is reading.

		p.expected = failedRequest
		stop()
		p.sees("#offline", "not up to date")
		p.sees("#chain", "Not verified")
	})
}

func TestTheBrowserFindsTheBreak(t *testing.T) {
	edit := func(line int) func([]string) []string {
		return func(lines []string) []string {
			lines[line-1] = strings.Replace(lines[line-1], "usual", "proper", 1)
			return lines
		}
	}
	ledgertest.EachStore(t, func(t *testing.T, s *ledgertest.Store) {
		ledgertest.Fill(t, s.Ledger, 125)
		sound := s.Lines()
		p := newTab(t).open(serve(t, s))
		p.sees("#chain", "Chain verified · 125 events")
		// From here on the page has only its own check, since the server's verdict is kept from it.
		p.expected = failedRequest // A read may meet the file half rewritten.
		p.send("Network.setBlockedURLs", `{"urls":["*/api/signatures*"]}`)
		for _, c := range []struct {
			spoil func([]string) []string
			want  string
		}{
			{edit(125), "Line 125 is not the one that this machine remembers"},
			{func(l []string) []string { return l[:100] }, "100 events are left of the 125"},
			{func(l []string) []string { return ledgertest.Rehash(edit(7)(l)) }, "Line 125 is not the one that this machine remembers"},
			{func(l []string) []string { return slices.Delete(l, 40, 41) }, "Event 42 stands at line 41"},
			{func(l []string) []string { return slices.Replace(l, 119, 120, "<b>noise") }, "Line 120 is not an event"},
		} {
			s.Rewrite(c.spoil(slices.Clone(sound)))
			p.click("#chain")
			p.sees("#damage", c.want)
		}
		p.sees(".damaged", "not an event")

		s.Rewrite(sound)
		p.click("#chain")
		p.sees("#chain", "Chain verified")
		s.Rewrite(edit(7)(slices.Clone(sound))) // Nobody asks this time.
		p.sees("#damage", "Line 8 does not hold the hash of line 7")
		p.sees("#chain", "Broken between lines 7 and 8")
		p.click("#damage button")
		p.counts(".broken", 2)
		p.sees(".broken", "proper length", "The chain breaks here")
	})
}

func TestAForgedApprovalIsNotShownAsOne(t *testing.T) {
	s := ledgertest.File(t)
	s.Approver()
	g := ask(s.Ledger, "deploy")
	p := newTab(t).open(serve(t, s))
	p.sees("#chain", "Chain verified")
	testenv.Must(s.Ledger.Append(ctx, ledger.Entry{Type: ledger.GateDecided, GateID: g.ID, Data: gate.Decision{Verdict: gate.Approved}}))
	p.sees("#damage", "Line 4 is forged")
	p.sees("#chain", "1 forged event")
	p.sees(".forged", "approved")
	p.counts(".badge.good", 0)
	p.sees("#gates", "warden approve "+g.ID)
}

func TestMarkupStaysText(t *testing.T) {
	const markup = `<img src=x onerror=document.title=1><script>document.title=1</script>`
	s := ledgertest.File(t)
	l := s.Ledger.As("<h1>eve\u202e")
	l.Project = "<marquee>"
	id := testenv.Must(task.Reserve(ctx, l, markup))
	testenv.Must(task.Submit(ctx, l, id, task.Envelope{Type: "evidence", Payload: mcp.Marshal(map[string]string{"note": markup + "\u202egnp.exe"})}))
	testenv.Must(task.Promote(ctx, l, id, markup))
	testenv.Must(gate.Open(ctx, l, gate.Request{Kind: "drift", Digest: "d", Summary: markup, Detail: "  description: {+" + markup + "+}"}))
	testenv.Must(l.Append(ctx, ledger.Entry{Type: "<iframe> x", GateID: "<img src=x>"}))
	refuse(l, "<svg>", markup)
	s.Write(".config/warden/config.json", `{"mcp_servers":{"<video>":{"command":"x"}}}`)
	s.Run(`{"hook_event_name":"UserPromptSubmit","session_id":"s","prompt":"Please fix the `+markup+` page"}`, "hook", "claude-code")

	link := serve(t, s)
	p := newTab(t).open(link)
	p.sees("#chain", "Chain verified")
	p.eval(`document.querySelectorAll("details").forEach((node) => (node.open = true))`)
	for _, selector := range []string{".envelopes pre", "#gates h3", "#gates ins", "#events .summary", "#events pre", "#sessions h3"} {
		p.sees(selector, markup)
	}
	p.sees(".envelopes pre", "<U+202E>gnp.exe")
	p.sees("#servers", "<video>")
	p.counts("main :is(img, script, h1, marquee, iframe, svg, video)", 0)
	if text := p.text("html"); strings.Contains(text, "\u202e") || p.eval(`document.title`).Str != "(2) Warden" {
		t.Errorf("the page was changed:\n%s", text)
	}

	p.click(`#events .tag[title*="agent <h1>eve<U+202E>"]`)
	p.counts(".event", 6)
	for _, request := range p.requests {
		if !strings.HasPrefix(request, link) {
			t.Errorf("the page asked for %s", request)
		}
	}
	p.expected = "TrustedHTML"
	if p.eval(`try { document.body.innerHTML = "<b>"; true } catch { false }`).Bool() {
		t.Error("the policy lets a string become markup")
	}
}

func TestFiltersByKeyboard(t *testing.T) {
	s := ledgertest.File(t)
	elsewhere := s.Ledger.As("bob")
	elsewhere.Project = "example.test/team/web"
	refuse(elsewhere, "old.rule", "long ago")
	ledgertest.Fill(t, s.Ledger, 200)
	testenv.Must(gate.Open(ctx, s.Ledger, gate.Request{Kind: "command", Digest: "d", Summary: "risky", Refusal: &ledger.Refusal{Rule: "new.rule"}}))
	ask(elsewhere, "from the web")
	log := testenv.Must(audit.Open())
	defer log.Close()
	for _, age := range []time.Duration{0, 0, 3 * time.Hour, 72 * time.Hour, 1000 * time.Hour} {
		testenv.Must(0, log.Record(audit.Event{Type: "call", Allowed: true, Timestamp: time.Now().Add(-age), Project: s.Project, Agent: "ada"}))
	}
	p := newTab(t).open(serve(t, s))
	p.counts(".event", 50)
	p.click("#older")
	p.counts(".event", 100)
	for span, want := range map[string]string{"hour": "2MCP calls\n22refusals", "day": "3MCP calls", "month": "4MCP calls"} {
		p.click("[value=" + span + "]")
		p.sees("#legend", want)
	}

	tab, down, escape := func() { p.press("Tab", 9, "") }, func() { p.press("ArrowDown", 40, "") }, func() { p.press("Escape", 27, "") }
	shows := func(events, gates int, text string) {
		t.Helper()
		p.counts(".event", events)
		p.counts("#gates .command", gates)
		p.sees("main", text)
	}
	p.counts("[name=rule] option", 4)
	p.press("/", 191, "/")
	down()
	down() // All, project, web
	shows(2, 1, "long ago")
	p.sees("#legend", "0MCP calls\n1refusal")
	p.sees("#gates", "1 hidden by the filters")
	escape()
	shows(50, 2, "risky")

	tab()
	down() // ada
	shows(50, 1, "risky")
	escape()
	shows(50, 2, "risky")

	tab()
	p.send("Input.insertText", `{"text":"t-12"}`) // And not T-120.
	tab()
	shows(1, 0, "#12")
	down()
	shows(0, 0, "No event matches")
	escape()
	shows(50, 2, "risky")
	down()
	down() // All, filler, new.rule
	shows(1, 1, "risky")
	p.eval(`setTimeout(() => location.reload()); performance.clearMarks()`)
	p.until(`performance.getEntriesByName("first-screen").length > 0`)
	shows(1, 1, "risky")
}

func TestALongLedgerIsShownFirstAndVerifiedBehind(t *testing.T) {
	s := ledgertest.File(t)
	refuse(s.Ledger, "rare", "the needle")
	ledgertest.Fill(t, s.Ledger, 30_000) // More than one request searches.
	p := newTab(t)
	p.send("Page.addScriptToEvaluateOnNewDocument", `{"source":%q}`, `var shown = []; new MutationObserver(() => {
		if (document.querySelector("#chain-progress")?.hidden === false) shown.push([document.querySelectorAll(".event").length, document.querySelector("#chain-progress").value]);
	}).observe(document, { subtree: true, attributeFilter: ["value"] })`)
	p.open(serve(t, s)).sees("#chain", "Chain verified · 30,000 events")
	if shown := p.eval(`shown`); shown.Get("0.0").Int() != 50 || shown.Get("0.1").Float() >= 0.5 || len(shown.Array()) < 3 {
		t.Errorf("rows and progress were %.200s", shown.Raw)
	}
	p.eval(`location.hash = "rule=rare"`)
	p.sees("#events", "the needle")
}

func TestADatabaseThatGoesAndComesBack(t *testing.T) {
	database := ledgertest.NewServer(t)
	s := ledgertest.At(t, database.Database(t))
	ask(s.Ledger, "before")
	p := newTab(t).open(serve(t, s))
	p.sees("#chain", "Chain verified")
	p.expected = failedRequest
	testenv.Must(0, database.Kill())
	p.sees("#chain", "Not verified")
	p.sees("#gates", "This cannot be read")
	p.counts("#damage .alert", 0) // An outage is no tampering.
	testenv.Must(0, database.Start())
	ask(s.Ledger, "after")
	p.sees("#gates", "before", "after")
	p.sees("#chain", "Chain verified · 3 events")
	p.counts("#offline[hidden]", 1)
}

func TestTheDemoFillsEveryPanel(t *testing.T) {
	h := testenv.NewHome(t)
	scratch := filepath.Dir(h.Write("scratch/.keep", ""))
	opener := h.Write("opener", "#!/bin/sh\necho \"$1\" >\"$HOME/opened\"\n")
	testenv.Must(0, os.Chmod(opener, 0o700))
	h.Env = append(h.Env, "TMPDIR="+scratch, "BROWSER="+opener)
	link, stop := start(t, h, "demo", "--dashboard")
	p := newTab(t).open(link)
	p.sees("#gates ins", "~/.aws/credentials")
	p.sees("#gates", "212 passed", "Run once")
	p.sees("#servers li:nth-child(1)", "archive", "pinned", "sandboxed", "3 tools")
	p.sees("#servers li:nth-child(2)", "notebook", "drifted", "unconfined", "1 withheld")
	p.sees("#sessions", "productive", "struggling", "K characters saved")
	p.sees("#chain", "Chain verified")
	p.sees(".event.new", "checkout_ms")
	if opened := h.Read("opened"); opened != link+"\n" {
		t.Errorf("the browser was given %q", opened)
	}

	for _, width := range []int{1200, 800, 320} {
		p.resize(width, 700)
		if wide := p.eval(`[...document.querySelectorAll("body *")].filter((node) => node.getBoundingClientRect().right > innerWidth + 1).map((node) => node.outerHTML)`); len(wide.Array()) > 0 {
			t.Errorf("at %d pixels, this sticks out: %.300s", width, wide.Raw)
		}
	}
	for scheme, dark := range map[string]bool{"light": false, "dark": true} {
		p.send("Emulation.setEmulatedMedia", `{"features":[{"name":"prefers-color-scheme","value":%q}]}`, scheme)
		if p.eval(`getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128`).Bool() != dark {
			t.Errorf("the page is not %s", scheme)
		}
	}
	p.close()
	if stop(); len(testenv.Must(filepath.Glob(filepath.Join(scratch, "warden-demo-*")))) > 0 {
		t.Error("the throwaway home is still there")
	}
}
