package scan

import "strings"

// A format is a kind of token that its issuer made recognisable.
type format struct {
	rule     string
	prefixes string // separated by spaces
	body     func(byte) bool
	min, max int // the length of the body; a max of 0 is no limit
}

const (
	ruleJWT         = "WRD-SEC-JWT"
	rulePrivateKey  = "WRD-SEC-PRIVKEY"
	ruleNamedSecret = "WRD-SEC-ENTROPY"
	ruleURLPassword = "WRD-SEC-URL-PASSWORD"
)

var formats = [...]format{
	{"WRD-SEC-OPENAI", "sk-", isAlnum, 20, 0},
	{"WRD-SEC-OPENAI", "sk-proj- sk-svcacct- sk-admin-", isName, 20, 0},
	{"WRD-SEC-ANTHROPIC", "sk-ant-", isName, 24, 0},
	{"WRD-SEC-GITHUB", "ghp_ gho_ ghu_ ghs_ ghr_", isAlnum, 36, 0},
	{"WRD-SEC-GITHUB", "github_pat_", isWord, 36, 0},
	{"WRD-SEC-GITLAB", "glpat- gldt- glrt- glptt- glcbt- gloas-", isDotted, 20, 0},
	{"WRD-SEC-AWS-AKID", "AKIA ASIA", isKeyID, 16, 16},
	{"WRD-SEC-SLACK", "xoxb- xoxa- xoxp- xoxr- xoxs- xoxe- xoxc- xapp-", isName, 10, 0},
	{"WRD-SEC-SLACK", "hooks.slack.com/services/", isPath, 40, 0},
	{"WRD-SEC-GOOGLE", "AIza", isName, 35, 35},
	{"WRD-SEC-GOOGLE", "GOCSPX- ya29.", isDotted, 28, 0},
	{"WRD-SEC-STRIPE", "sk_live_ rk_live_ whsec_", isAlnum, 24, 0},
	{"WRD-SEC-REGISTRY", "npm_", isAlnum, 36, 36},
	{"WRD-SEC-REGISTRY", "pypi-AgE", isName, 50, 0},
	{"WRD-SEC-REGISTRY", "dckr_pat_ rubygems_", isName, 27, 0},
	{"WRD-SEC-TOKEN", "hf_ gsk_ xai- pplx- sk-or-v1- lin_api_ ntn_ nfp_ wdn_", isAlnum, 34, 0},
	{"WRD-SEC-TOKEN", "dop_v1_ doo_v1_ shpat_ shpss_ shpca_ sbp_ dapi", isHex, 32, 0},
	{"WRD-SEC-TOKEN", "sb_secret_ glsa_ sntryu_ figd_ tskey- PMAK- ATATT3 hvs. dp.pt. dp.st.", isDotted, 30, 0},
	{"WRD-SEC-TOKEN", "SG.", isDotted, 66, 66},
	{"WRD-SEC-TOKEN", "AGE-SECRET-KEY-1", isKeyID, 58, 58},
	{ruleJWT, "eyJ", isDotted, 32, 0},
}

// token looks for a token whose prefix, in some letter case, is text[at:body].
func (f *secretFinder) token(form *format, at, body int) {
	text := f.text
	if !startsWord(text, at) || !strings.Contains(form.prefixes, text[at:body]) {
		return
	}
	end := body + forward(ahead(text, body, maxSecret), 0, form.body)
	for end > body && text[end-1] == '.' {
		end--
	}
	value := text[body:end]
	switch {
	case len(value) < form.min, form.max > 0 && len(value) > form.max:
		return
	case form.rule == ruleJWT && !isJWT(value):
	case !f.eager && (isPlaceholder(value) || isPhrase(value)):
	default:
		f.add(form.rule, at, end)
		return
	}
	// Looking again at each prefix inside a long run would take quadratic time.
	if len(value) > 512 {
		f.done = end
	}
}

func isJWT(s string) bool {
	parts := strings.SplitN(s, ".", 4)
	return len(parts) >= 3 && min(len(parts[0]), len(parts[1]), len(parts[2])) >= 10
}

// isPlaceholder reports whether s is what documentation shows in place of a secret.
func isPlaceholder(s string) bool {
	return containsAny(strings.ToLower(s), "xxxxxx", "example", "your_", "your-", "placeholder", "changeme", "redacted", "_here", "-here")
}

// isPhrase reports whether s is words joined by punctuation, as names in programs are.
func isPhrase(s string) bool {
	return strings.ContainsAny(s, "-_./") && s == strings.ToLower(s) && !strings.ContainsAny(s, "0123456789")
}

// privateKey looks for a PEM key whose first line ends at the given "PRIVATE KEY".
// The lines may be numbered, quoted or escaped, and the last may be missing.
func (f *secretFinder) privateKey(at int) {
	text := f.text
	from := max(f.done, at-32)
	begin := strings.LastIndex(text[from:at], "-----BEGIN ")
	if begin < 0 {
		return
	}
	header := at + len("PRIVATE KEY")
	end, gap, need := header, 160, 40 // An encrypted key has two header lines first.
	for i := header; i < len(text) && i-end < gap && !strings.HasPrefix(text[i:], "-----END"); {
		run := forward(text, i, isBase64)
		if run-i >= need {
			end, gap, need = run, 32, 16
		}
		i = max(run, i+1)
	}
	if end == header && !f.eager {
		return // A program that names the header holds no key.
	}
	if n := strings.Index(ahead(text, end, 64), "-----END "); n >= 0 {
		end += n + len("-----END ")
		if n := strings.Index(ahead(text, end, 48), "-----"); n >= 0 {
			end += n + len("-----")
		}
	} else if end > header {
		end = forward(text, end, func(c byte) bool { return c == '=' })
	}
	f.add(rulePrivateKey, from+begin, end)
}
