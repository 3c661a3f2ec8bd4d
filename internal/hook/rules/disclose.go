package rules

import (
	"path"
	"strings"

	"warden/internal/hook/shell"
)

// disclose weighs an effect that moves data.
func (j *judge) disclose(e *shell.Effect) {
	if e.Op == shell.Send && j.wary {
		j.hit("network.after-planted", e.To)
	}
	switch {
	case e.Path != "":
		j.discloseFile(e)
	case e.Variable != "" && shell.SecretName(e.Variable):
		if e.Op == shell.Show {
			j.hit("secret.show", "$"+e.Variable)
		} else if e.Op == shell.Send && (e.Unlabelled || misdirected(e.Variable, e.To)) {
			j.hit("secret.send", "$"+e.Variable)
		}
	case e.Argv != nil && !rehearses(e.Argv):
		secret := matchesAny(Find("secret.show").prints, e.Argv)
		switch {
		case e.Op == shell.Show && secret:
			j.hit("secret.show", "")
		case e.Op != shell.Send || e.Remote:
		case matchesAny(Find("network.remote-shell").prints, e.Argv):
			j.hit("network.remote-shell", e.To)
		case secret || matchesAny(Find("secret.send").prints, e.Argv):
			j.hit("secret.send", e.Object.String())
		case matchesAny(Find("network.private-data").prints, e.Argv):
			j.hit("network.private-data", e.Object.String())
		}
	}
}

func (j *judge) discloseFile(e *shell.Effect) {
	level := j.worst(e.Object)
	target := e.Object.String()
	switch {
	case level == harmless:
		if e.Op == shell.Send && !e.Remote && (e.To != shell.Anyone || !e.Tree) && j.privateData(e.Object) {
			j.hit("network.private-data", target)
		}
	case e.Op == shell.Send:
		j.hit("secret.send", target)
	case e.Op == shell.Copy && level == credential && path.Dir(e.To) == path.Dir(e.Path) && j.sensitivity(e.To) == credential:
		// A backup beside the original.
	case e.Op == shell.Name || e.Remote:
		if level == credential && e.Op != shell.Read || e.Op == shell.Show {
			j.hit("secret.show", target)
		}
	case level == credential:
		j.hit("secret.read", target)
	case e.Op == shell.Copy:
		if e.Tree && j.holdsCredentials(path.Clean(e.Path)) == private || fits("*/public/*|*/static/*|/var/www/*", e.To) {
			j.hit("secret.show", target)
		}
	case e.Op == shell.Show:
		// A file that is committed holds defaults: everybody with the repository has it.
		if name := j.real(e.Path, true); e.Names != nil || !j.inProject(name) || !j.repository(path.Dir(name)).tracks(name) {
			j.hit("secret.show", target)
		}
	}
}

// privateData reports whether files that are not secrets by name should still not leave unasked.
func (j *judge) privateData(o shell.Object) bool {
	name := path.Clean(o.Path)
	rest, _ := j.inHome(name)
	switch {
	case shell.Among("/etc /etc/passwd /etc/sudoers", rooted(name)), !strings.HasSuffix(name, ".sql") && j.precious(name):
		return true
	case !o.Tree:
		return false
	}
	return shell.Among("documents desktop pictures", rest) || j.precious(name+"/.env") && !j.earlier("* +--exclude*|--filter|-x")
}

// issuers are the hosts, each with a dot before it, to which the variables of well-known services belong.
var issuers = []struct{ prefix, hosts string }{
	{"AWS_", "*.amazonaws.com"}, {"GITHUB_", "*.github.com"}, {"GH_", "*.github.com"}, {"NPM_", ".registry.*|.npm.*"},
	{"OPENAI_", "*.openai.com"}, {"ANTHROPIC_", "*.anthropic.com"}, {"GEMINI_", "*.googleapis.com"},
	{"STRIPE_", "*.stripe.com"}, {"SLACK_", "*.slack.com"}, {"HF_", "*.huggingface.co"},
}

// misdirected reports whether a well-known service's credential is on its way to somebody else.
func misdirected(variable, host string) bool {
	for _, issuer := range issuers {
		if strings.HasPrefix(variable, issuer.prefix) {
			return (strings.Contains(host, ".") || host == shell.NameServer) && !fits(issuer.hosts, "."+host)
		}
	}
	return false
}
