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
