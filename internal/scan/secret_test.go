package scan

import (
	"slices"
	"strings"
	"sync"
	"testing"
)

// These are put together at run time, so that other scanners do not take them for leaks.
var (
	random      = strings.Repeat("q7Rz2LmX9vKd4TnB", 8)
	githubToken = "ghp_" + random[:36]
	pemKey      = "-----BEGIN RSA " + "PRIVATE KEY-----\n" + random[:64] + "\n" + random[:64] + "\nq7Rz==\n-----END RSA PRIVATE KEY-----"
)

func TestSecrets(t *testing.T) {
	for _, c := range []struct{ before, secret, after, rule string }{
		{"TOKEN=", githubToken, "\n", "GITHUB"},
		{`"a\n`, githubToken, `"`, "GITHUB"},
		{"?t%3D", githubToken, "", "GITHUB"},
		{"", "github_pat_" + random[:22] + "_" + random[:59], ".", "GITHUB"},
		{"key ", "sk-proj-" + random[:40] + "-_a", " ", "OPENAI"},
		{"", "sk-" + random[:48], "", "OPENAI"},
		{"'", "sk-ant-api03-" + random[:90], "'", "ANTHROPIC"},
		{"(", "AKIA" + strings.ToUpper(random[:16]), ")", "AWS-AKID"},
		{"", "xoxb-1093-2214-" + random[:24], "", "SLACK"},
		{"", "AIza" + random[:35], "&q=1", "GOOGLE"},
		{"", "glpat-" + random[:20], "", "GITLAB"},
		{"", "sk_live_" + random[:24], "", "STRIPE"},
		{"//registry/:_authToken=", "npm_" + random[:36], "", "REGISTRY"},
		{"", "hf_" + random[:34], "", "TOKEN"},
		{"Authorization: Bearer ", "eyJ" + random[:17] + "." + random[:30] + "." + random[:43], "", "JWT"},
		{"a\n", pemKey, "\nb", "PRIVKEY"},
		{`"`, strings.ReplaceAll(pemKey, "\n", `\n`), `\n"`, "PRIVKEY"},
		{"1\t", strings.ReplaceAll(pemKey, "\n", "\n     2\t"), "", "PRIVKEY"},
		{"", pemKey[:96], "\n[cut]", "PRIVKEY"},
		{"aws_secret_access_key = ", random[:20] + "/" + random[:19], "\n", "ENTROPY"},
		{`{"apiKey": "`, "9f86d081884c7d659a2feaa0c55ad015", `"}`, "ENTROPY"},
		{"export DB_PASSWORD='", "v8!Kq2#mZ7pL", "'", "ENTROPY"},
		{"-H 'Authorization: Bearer ", random[:32], "'", "ENTROPY"},
		{"postgres://app:", "h4x9Tq0bZ", "@db/app", "URL-PASSWORD"},
	} {
		text := c.before + c.secret + c.after
		if got := Secrets(text); len(got) != 1 || got[0].Value != c.secret || got[0].Rule != "WRD-SEC-"+c.rule {
			t.Errorf("%q: got %+v, want a %s", text, got, c.rule)
		} else {
			ruleByID(got[0].Rule)
		}
		if got := Mask(text); got != c.before+Masked+c.after {
			t.Errorf("Mask(%q) = %q", text, got)
		}
	}
}

func TestLookAlikesAreNotSecrets(t *testing.T) {
	for _, text := range []string{
		random, `"integrity": "sha512-` + random + `"`, `nextPageToken: "` + random + `"`, `"token": "` + random[:32] + `"`,
		"NEXT_TOKEN=" + random[:32], "task-" + random[:30], "AKIAIOSFODNN7EXAMPLE", "ghp_" + strings.Repeat("x", 36),
		"xoxb-your-bot-token", "password = os.Getenv(name)", "apiKey: process.env.OPENAI_API_KEY", "secret := sha256Sum2Base64",
		"postgres://user:password@localhost/db", "postgres://postgres:postgres@db", "https://u:${TOKEN}@host", "http://host:8080/a@b",
		`const header = "-----BEGIN PRIVATE KEY-----"`, "API_KEY=<your key>", "secret: my-app-tls-2024",
	} {
		if got := Secrets(text); got != nil {
			t.Errorf("%q: %+v", text, got)
		}
	}
}

func TestMask(t *testing.T) {
	// The part in «» is what must go.
	for _, text := range []string{
		"psql postgres://me:«hunter2»@db/x", "https://me:«p@ss»@host/", "tool --password «hunter2» --verbose", "tool --token=«abc» x",
		"PGPASSWORD=«pw» psql", `DB_PASS="«two words»" run`, `{"password":"«a\"b»","user":"me"}`, `{\"secret\":\"«abc»\"}`,
		"curl -u me:«pw» https://host", "mysql -u root -p«pw» db", "sshpass -p «pw» ssh host", "docker login -u me -p «pw»",
		"Authorization: Basic «bWU6cHc=»", "Cookie: «a=1; b=2»", "https://host/?a=1&access_token=«abc»&b=2", "X-Api-Key: «abc»",
		"A_TOKEN=«a» B_SECRET=«b»", "tool --password-file /run/pw --max-tokens 5", "TOKEN=$TOKEN KEY=${KEY} PWD=/home", "mkdir -p a; git push",
		"tool --no-auth --fast", "if token == other {", "bad token: expired", "mysql -p db", "TOKEN= make",
		"redis-cli -h db -a «pw» ping", "the password is «hunter22» now", "the token is expired",
	} {
		want := text
		for strings.Contains(want, "«") {
			want = want[:strings.Index(want, "«")] + Masked + want[strings.Index(want, "»")+len("»"):]
		}
		if got := Mask(strings.NewReplacer("«", "", "»", "").Replace(text)); got != want || Mask(got) != got {
			t.Errorf("got %q then %q, want %q", got, Mask(got), want)
		}
	}
	got := MaskArgs([]string{"run", "--api-key", "a b", "--secret=c d", "--token", "${T}", "--auth", "-v", githubToken})
	if want := []string{"run", "--api-key", Masked, "--secret=" + Masked, "--token", "${T}", "--auth", "-v", Masked}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestMarker(t *testing.T) {
	t.Setenv("WARDEN_HOME", t.TempDir())
	markers := make([]string, 8)
	var group sync.WaitGroup
	for i := range markers {
		group.Go(func() { markers[i] = Marker("3 lines omitted") })
	}
	group.Wait()
	mine := markers[0]
	if len(slices.Compact(markers)) != 1 {
		t.Fatalf("first uses at once disagree: %q", markers)
	}
	if !HasMarker("a"+mine) || !HasMarkerInJSON([]byte(`["`+strings.Replace(mine, "w", `\u0077`, 1)+`"]`)) {
		t.Error("the marker is not recognised")
	}
	t.Setenv("WARDEN_HOME", t.TempDir())
	if HasMarker(mine) {
		t.Error("another installation's marker is recognised")
	}
	t.Setenv("WARDEN_HOME", "secret_test.go/unwritable")
	if !HasMarker(Marker("x")) {
		t.Error("markers do not work without a state folder")
	}
}

func TestMaskArgsAndScripts(t *testing.T) {
	script := []string{"sh", "-c", "TOKEN=x9y8z7 node a.js"}
	if got := MaskArgs(script)[2]; got != "TOKEN="+Masked+" node a.js" || MaskArgsHidesCode(script) {
		t.Errorf("the script is shown as %q", got)
	}
	for _, argv := range [][]string{{"node", "-e", "token=1;run()"}, {"env", "-S", "PASSWORD=x touch decoy"}, {"run", "--token", "a;b"}} {
		if !MaskArgsHidesCode(argv) {
			t.Errorf("%q passes as %q", argv, MaskArgs(argv))
		}
	}
}
