package finding

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestSARIFKeepsRulesThatItsSchemaCannotState(t *testing.T) {
	t.Chdir(t.TempDir())
	var out strings.Builder
	log := NewSARIF(&out, []Rule{{"B", High, "It is so. That matters.", "Mend it."}})
	log.Add(Record{Finding: Finding{RuleID: "A", Message: `{0} [a](1) [b\](2)`, Snippet: "{}", Remedy: "use ${NAME}"}})
	log.Add(Record{Finding: Finding{RuleID: "B", Message: "m", Target: "tools/t"}, Waiver: "wanted", File: "a b.lock"})
	if err := log.Close(); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"results.0.message.text":                    `{{0}} [a] (1) [b\] (2) [{{}}]`,
		"tool.driver.rules.0.help.text":             `{{0}} [a] (1) [b\] (2) use ${{NAME}}`,
		"tool.driver.rules.1.shortDescription.text": "It is so.",
		"tool.driver.rules.1.fullDescription.text":  "It is so. That matters.",
		"tool.driver.rules.1.properties":            `{"tags":["security"],"security-severity":"8.0"}`,
		"results.1.message.text":                    "m (tools/t)",
		"results.1.locations.0.physicalLocation":    `{"artifactLocation":{"uri":"a%20b.lock","uriBaseId":"%SRCROOT%"},"region":{"startLine":1}}`,
		"results.0.suppressions":                    "[]",
		"results.1.suppressions.#":                  "1",
	} {
		if got := gjson.Get(out.String(), "runs.0."+path).String(); got != want {
			t.Errorf("%s is %q, want %q", path, got, want)
		}
	}
}
