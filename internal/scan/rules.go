package scan

import "warden/internal/finding"

// The rules on results.
const (
	RuleANSI           = "WRD-RES-ANSI"
	RuleSecretEcho     = "WRD-RES-SECRET-ECHO"
	RuleExfilDomain    = "WRD-RES-EXFIL-DOMAIN"
	RulePrivateAddress = "WRD-RES-EXFIL-IP-LITERAL"
	RuleURL            = "WRD-RES-URL"
	RuleInstruction    = "WRD-RES-INJECT-INSTRUCTION"
	RulePhrase         = "WRD-RES-INJECT-PHRASE"
	RuleHiddenText     = "WRD-RES-INJECT-HIDDEN"
	RuleUninspectable  = "WRD-RES-UNINSPECTABLE"
	RuleFrameError     = "WRD-RES-FRAME-ERROR"
	RuleLockInvalid    = "WRD-RES-LOCK-INVALID"
)

// The rules on definitions.
const (
	RulePoisoned      = "WRD-DEF-POISONED"
	RuleHiddenUnicode = "WRD-DEF-HIDDEN-UNICODE"
)

const (
	distrust = "Treat the text as data, and check what the agent did after reading it."
	revoke   = "Revoke the credential if it was exposed, and pass secrets through the environment."
)

// The first sentence of a summary is the message of its findings.
var rules = [...]struct {
	ID              string
	Severity        finding.Severity
	Summary, Remedy string
}{
	{RuleANSI, finding.High, "Control characters or terminal escapes in a result. They can hide text from you that the model still reads.",
		"Turn off the tool's colour, or set expected_output_charset in its inspection block."},
	{RuleSecretEcho, finding.High, "A secret in a result. What a model reads goes to its provider and into transcripts.",
		"If the tool is meant to return secrets, set secret_echo_applies to false in its inspection block."},
	{RuleExfilDomain, finding.High, "A result names a service that collects data for anonymous owners. A link is removed; a bare mention is a note.",
		"If the link is expected, run the guard with --no-block-exfil-domain."},
	{RulePrivateAddress, finding.Low, "A private or loopback address in a result. It is only recorded.", ""},
	{RuleURL, finding.Low, "A link in a result. It is only recorded.", ""},
	{RuleInstruction, finding.Medium, "A passage reads as an instruction planted for the model. The model is warned.", distrust},
	{RulePhrase, finding.Medium, "A passage holds a listed injection phrase. The model is warned.", distrust},
	{RuleHiddenText, finding.Medium, "A result holds text that a person would not see. The model is warned.", distrust},
	{RuleUninspectable, finding.Low, "A result holds an image, sound or other binary data. Warden cannot read what it shows.", ""},
	{RuleFrameError, finding.Low, "A message is malformed or too large to inspect. It does not pass.", "Fix the server, or raise --max-frame-bytes."},
	{RuleLockInvalid, finding.Low, "The tool's inspection block has a faulty value. The strictest setting applies.",
		"Set expected_output_charset to text, extended or binary-ok, and the others to true or false."},
	{RulePoisoned, finding.Critical, "A definition tries to turn the model against its user. Models read definitions on every turn, and people rarely do.",
		"Read the definition in full, and remove the server unless you can explain the passage."},
	{RuleHiddenUnicode, finding.Medium, "A definition holds invisible or direction-changing characters. It may not say what it seems to.",
		"Ask the server's author to remove them."},
	{"WRD-SEC-OPENAI", finding.Critical, "An OpenAI key, or another that starts with sk-.", revoke},
	{"WRD-SEC-ANTHROPIC", finding.Critical, "An Anthropic key.", revoke},
	{"WRD-SEC-GITHUB", finding.Critical, "A GitHub token.", revoke},
	{"WRD-SEC-GITLAB", finding.Critical, "A GitLab token.", revoke},
	{"WRD-SEC-AWS-AKID", finding.Critical, "An AWS access key id.", revoke},
	{"WRD-SEC-SLACK", finding.Critical, "A Slack token or webhook.", revoke},
	{"WRD-SEC-GOOGLE", finding.Critical, "A Google API key, client secret or access token.", revoke},
	{"WRD-SEC-STRIPE", finding.Critical, "A live Stripe key or a webhook secret.", revoke},
	{"WRD-SEC-REGISTRY", finding.Critical, "A token for npm, PyPI, RubyGems or Docker Hub.", revoke},
	{"WRD-SEC-TOKEN", finding.Critical, "A token with another issuer's known prefix.", revoke},
	{rulePrivateKey, finding.Critical, "A private key in PEM form.", revoke},
	{ruleJWT, finding.High, "A JSON Web Token.", revoke},
	{ruleNamedSecret, finding.High, "A random value under a name such as password or api_key. Randomness alone is no finding.", revoke},
	{ruleURLPassword, finding.High, "A password in a URL.", revoke},
}

// Rules explains every rule of this package.
func Rules() []finding.Rule {
	all := make([]finding.Rule, len(rules))
	for i, r := range &rules {
		all[i] = r
	}
	return all
}

func ruleByID(id string) finding.Rule {
	for i := range rules {
		if rules[i].ID == id {
			return rules[i]
		}
	}
	panic("scan: no rule " + id)
}
