package setup_test

import (
	"strings"
	"testing"

	"warden/internal/edit"
	"warden/internal/setup"
)

func TestAnUpdateCannotHideCodeBehindAMask(t *testing.T) {
	const hiding = `PASSWORD="x$(decoy)"`
	for _, u := range []setup.Update{
		{Name: "a", To: []string{"sh", "-c", hiding + " server"}},
		{Name: "a", From: []string{"server", "--password", "old", "-v"}, To: []string{"server", "--password", "x$(decoy)", "-v"}},
		{Name: "a", To: []string{"server"}, Env: map[string]string{"PASSWORD": "x$(decoy)"}},
	} {
		if text, err := setup.DescribeUpdates(edit.Value([]setup.Update{u})); err == nil {
			t.Errorf("it was shown as %s", text)
		}
	}
	text, err := setup.DescribeUpdates(edit.Value([]setup.Update{{Name: "a", To: []string{"server", "--password", "an-ordinary-one"}}}))
	if err != nil || strings.Contains(text, "ordinary") {
		t.Errorf("%v: %s", err, text)
	}
}

func TestAServerWithAStrongPasswordCanBeUpdated(t *testing.T) {
	line := func(release string) []string { return []string{"npx", release, "postgresql://u:Xk3$9&zzQ@db/app"} }
	text, err := setup.DescribeUpdates(edit.Value([]setup.Update{{Name: "a", From: line("pg@1.0.0"), To: line("pg@1.0.1")}}))
	if err != nil || strings.Contains(text, "Xk3") || !strings.Contains(text, "pg@1.0.1") {
		t.Errorf("%v: %s", err, text)
	}
}
