package rules

import (
	"bytes"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"warden/internal/config"
	"warden/internal/hook/shell"
)

// A sensitivity is how much it matters who sees a file.
type sensitivity uint8

const (
	harmless   sensitivity = iota
	private                // a project's secrets: its programs read them, the model should not
	credential             // the user's own keys: nothing in a project needs to read them
)

const (
	systemCredentials = "/etc/shadow|/etc/shadow-|/etc/gshadow|/etc/master.passwd|/etc/ssh/ssh_host_*key|/etc/ssl/private*|/etc/letsencrypt/*/privkey*|/etc/kubernetes/admin.conf|/etc/kubernetes/pki/*.key|" +
		"/etc/rancher/k3s/k3s.yaml|/etc/wireguard/*|/etc/krb5.keytab|/etc/mysql/debian.cnf|/etc/networkmanager/system-connections/*|/etc/wpa_supplicant/*.conf|/etc/openvpn/*.key|/run/secrets/*|/var/run/secrets/*/token|/windows/system32/config/sam"
	browserStores = "login data|cookies|cookies.sqlite|logins.json|key4.db|key3.db|cookies.binarycookies"
	privateFiles  = ".env|.env.*|.env[*]|.env-*|*.env|.envrc|.dev.vars|.netrc|.pgpass|.git-credentials|.htpasswd|id_rsa*|id_dsa|id_ecdsa|id_ed25519*|id_[*]|*.p12|*.pfx|*.jks|*.keystore|*.kdbx|*.ppk|master.key|" +
		"credentials|credentials.json|client_secret*.json|*service[-_]account*.json|serviceaccount*.json|secrets.json|secrets.y*ml|secrets.toml|.secrets|*.tfstate|*.tfstate.backup|secret*.tfvars|terraform.tfvars|kubeconfig|*.kubeconfig|.vault[-_]pass*|*-adminsdk-*.json|wallet.dat"
	// What any program is likely to call the file in which it keeps its login.
	loginFiles  = "auth.json|auth.y*ml|auth.toml|token|tokens.json|token.json|*[-_.]token|*credentials*|*secret*|api[-_]key*|apikey*|*password*"
	publicFiles = "*.pub|*example*|*sample*|*template*|*.tpl|*.tmpl|*.dist|*default*|*schema*|*.test|*.testing|*.ci|*.md|*.d.ts|*.js|*.ts|*.py|*.go|*.enc|*.enc.*|*.sops.*"
)

// Sensitive reports whether a file holds secrets, for work in dir.
func Sensitive(dir, file string) bool {
	return newJudge(&Set{}, dir).worst(shell.Object{Path: Locate(dir, file)}) != harmless
}

func (j *judge) sensitivity(name string) sensitivity {
	base := strings.ToLower(path.Base(name))
	rest, inHome := j.inHome(name)
	if unknown(name) {
		_, rest, inHome = strings.Cut(strings.ToLower(name[1:]), "/")
	}
	switch {
	case inHome && within(".ssh", rest) && rest != ".ssh":
		if fits("*.pub|known_hosts*|config|config.d|*.conf|authorized_keys*|allowed_signers|rc", base) || strings.Contains(rest, "/config.d/") {
			return harmless
		}
		return credential
	case inHome && withinAny(config.CredentialPlaces, rest) && !fits("*.conf|pubring*|config_default|active_config|*.log", base) && rest != ".azure/config" || rest == ".config/rclone/rclone.conf",
		inHome && fits(browserStores, base) && fits(".*|library/*|appdata/*|snap/*", rest),
		fits(systemCredentials, rooted(name)),
		within(filepath.ToSlash(config.StateDir()), name) && fits("/*_key|/logins*|/tokens.json|/subjects*|/backups*|/manifests*", name[len(config.StateDir()):]):
		return credential
	case glob("/proc/*/environ", name), name == filepath.ToSlash(config.RegistryPath()), inHome && fits(".*_history", rest):
		return private
	case fits(publicFiles, base), j.inProject(name) && fits("/.github/*|*/testdata/*|*/fixtures/*|*/__fixtures__/*|*/node_modules/*|*/vendor/*", name[len(j.root()):]):
		return harmless
	case fits(privateFiles, base), inHome && strings.HasPrefix(rest, ".") && fits(loginFiles, base) && !j.inProject(name):
		if info, err := os.Stat(name); err == nil && info.IsDir() { // Such as a Python environment named .env.
			return harmless
		}
		return private
	case fits("*.pem|*.key|*.p8|.npmrc|.pypirc", base):
		return keyFile(name, base)
	}
	return harmless
}

// keyFile tells a private key from a certificate, and a token from mere settings, by looking.
func keyFile(name, base string) sensitivity {
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() {
		if fits("*.key|*.p8|*key*|*priv*|[*].pem", base) && !strings.Contains(base, "pub") {
			return private
		}
		return harmless
	}
	f, err := os.Open(name)
	if err != nil {
		return private
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(f, 64<<10))
	holds := func(text string) bool { return bytes.Contains(data, []byte(text)) }
	if holds("PRIVATE KEY") || (holds("_auth") || holds("password")) && !holds("${") || strings.HasSuffix(base, ".key") && !holds("PUBLIC KEY") {
		return private
	}
	return harmless
}

// holdsCredentials returns credential for a folder that exists to hold them, and private for one that has such folders below it.
func (j *judge) holdsCredentials(dir string) sensitivity {
	rest, inHome := j.inHome(dir)
	switch {
	case inHome && (shell.Among(config.CredentialFolders, rest) || withinAny(config.CredentialPlaces, rest)), rooted(dir) == "/etc/ssh":
		return credential
	case inHome && (shell.Among(config.BrowserProfiles, rest) || rest == ".config" || rest == ""), within(dir, j.home),
		dir == filepath.ToSlash(config.StateDir()), dir == filepath.ToSlash(config.Dir()):
		return private
	}
	return harmless
}

// worst returns the sensitivity of the most sensitive file that an object covers.
func (j *judge) worst(o shell.Object) (level sensitivity) {
	name := path.Clean(o.Path)
	if o.Names != nil {
		for _, pattern := range o.Names {
			level = max(level, j.sensitivity(name+"/"+pattern))
			if j.holdsCredentials(name) != harmless && fits("id_*|credentials", pattern) && !strings.HasSuffix(pattern, ".pub") {
				level = credential
			}
		}
		return level
	}
	names := j.expand(name)
	if isGlob(name) && !j.inProject(name) {
		names = append(names, name)
	}
	for _, file := range names {
		for _, spelling := range j.spellings(file, j.real(file, true)) {
			if level = max(level, j.sensitivity(spelling)); o.Tree {
				level = max(level, j.holdsCredentials(spelling))
			}
		}
	}
	return level
}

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
		if e.Op == shell.Send && !e.Remote && (e.To != "anyone" || !e.Tree) && j.privateData(e.Object) {
			j.hit("network.private-data", target)
		}
	case e.Op == shell.Send:
		j.hit("secret.send", target)
	case e.Op == shell.Copy && level == credential && path.Dir(e.To) == path.Dir(e.Path) && j.sensitivity(e.To) == credential: // A backup beside the original.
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
	return shell.Among("/etc /etc/passwd /etc/sudoers", rooted(name)) || o.Tree && shell.Among("documents desktop pictures", rest) ||
		!strings.HasSuffix(name, ".sql") && j.precious(name) || o.Tree && j.precious(name+"/.env") && !j.earlier("* +--exclude*|--filter|-x")
}

// misdirected reports whether a well-known service's credential is on its way to somebody else.
func misdirected(variable, host string) bool {
	issuers := [][2]string{
		{"AWS_", "*.amazonaws.com"}, {"GITHUB_", "*.github.com"}, {"GH_", "*.github.com"}, {"NPM_", ".registry.*|.npm.*"}, {"OPENAI_", "*.openai.com"},
		{"ANTHROPIC_", "*.anthropic.com"}, {"GEMINI_", "*.googleapis.com"}, {"STRIPE_", "*.stripe.com"}, {"SLACK_", "*.slack.com"}, {"HF_", "*.huggingface.co"},
	}
	return (strings.Contains(host, ".") || host == "a name server") && slices.ContainsFunc(issuers, func(issuer [2]string) bool {
		return strings.HasPrefix(variable, issuer[0]) && !fits(issuer[1], "."+host)
	})
}
