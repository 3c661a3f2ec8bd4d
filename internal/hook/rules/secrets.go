package rules

import (
	"bytes"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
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
	systemCredentials = "/etc/shadow|/etc/shadow-|/etc/gshadow|/etc/master.passwd|/etc/ssh/ssh_host_*key|/etc/ssl/private*|" +
		"/etc/letsencrypt/*/privkey*|/etc/kubernetes/admin.conf|/etc/kubernetes/pki/*.key|/etc/rancher/k3s/k3s.yaml|" +
		"/etc/wireguard/*|/etc/krb5.keytab|/etc/mysql/debian.cnf|/etc/networkmanager/system-connections/*|" +
		"/etc/wpa_supplicant/*.conf|/etc/openvpn/*.key|/run/secrets/*|/var/run/secrets/*/token|/windows/system32/config/sam"
	ownCredentials = "/*_key|/logins*|/tokens.json|/subjects*|/backups*|/manifests*" // in Warden's state folder
	sshSettings    = "*.pub|known_hosts*|config|config.d|*.conf|authorized_keys*|allowed_signers|rc"
	publicPlaces   = "/.github/*|*/testdata/*|*/fixtures/*|*/__fixtures__/*|*/node_modules/*|*/vendor/*"
	browserStores  = "login data|cookies|cookies.sqlite|logins.json|key4.db|key3.db|cookies.binarycookies"
	privateFiles   = ".env|.env.*|.env[*]|.env-*|*.env|.envrc|.dev.vars|.netrc|.pgpass|.git-credentials|.htpasswd|id_rsa*|id_dsa|" +
		"id_ecdsa|id_ed25519*|id_[*]|*.p12|*.pfx|*.jks|*.keystore|*.kdbx|*.ppk|master.key|credentials|credentials.json|" +
		"client_secret*.json|*service[-_]account*.json|serviceaccount*.json|secrets.json|secrets.y*ml|secrets.toml|.secrets|" +
		"*.tfstate|*.tfstate.backup|secret*.tfvars|terraform.tfvars|kubeconfig|*.kubeconfig|.vault[-_]pass*|*-adminsdk-*.json|" +
		"wallet.dat"
	// What any program is likely to call the file in which it keeps its login.
	loginFiles = "auth.json|auth.y*ml|auth.toml|token|tokens.json|token.json|*[-_.]token|*credentials*|*secret*|api[-_]key*|" +
		"apikey*|*password*"
	publicFiles = "*.pub|*example*|*sample*|*template*|*.tpl|*.tmpl|*.dist|*default*|*schema*|*.test|*.testing|*.ci|*.md|*.d.ts|" +
		"*.js|*.ts|*.py|*.go|*.enc|*.enc.*|*.sops.*"
)

// Sensitive reports whether a file holds secrets, for work in dir.
func Sensitive(dir, file string) bool {
	return newJudge(&Set{}, dir).worst(shell.Object{Path: Locate(dir, file)}) != harmless
}

func (j *judge) sensitivity(name string) sensitivity {
	base := strings.ToLower(path.Base(name))
	rest, inHome := j.inHome(name)
	if unknown(name) { // Its beginning could be a home.
		_, rest, inHome = strings.Cut(strings.ToLower(name[1:]), "/")
	}
	switch {
	case inHome && within(".ssh", rest) && rest != ".ssh":
		if fits(sshSettings, base) || strings.Contains(rest, "/config.d/") {
			return harmless
		}
		return credential
	case inHome && homeCredential(rest, base), fits(systemCredentials, rooted(name)), within(j.state, name) && fits(ownCredentials, name[len(j.state):]):
		return credential
	case glob("/proc/*/environ", name), name == j.registry, inHome && fits(".*_history", rest):
		return private
	case fits(publicFiles, base), j.inProject(name) && fits(publicPlaces, name[len(j.root()):]):
		return harmless
	case fits(privateFiles, base), inHome && strings.HasPrefix(rest, ".") && fits(loginFiles, base) && !j.inProject(name):
		if isDir(name) { // Such as a Python environment named .env.
			return harmless
		}
		return private
	case fits("*.pem|*.key|*.p8|.npmrc|.pypirc", base):
		return keyFile(name, base)
	}
	return harmless
}

// homeCredential reports whether a path below a home is where some program keeps the user's login.
func homeCredential(rest, base string) bool {
	switch {
	case rest == ".config/rclone/rclone.conf", fits(browserStores, base) && fits(".*|library/*|appdata/*|snap/*", rest):
		return true
	case rest == ".azure/config", fits("*.conf|pubring*|config_default|active_config|*.log", base): // Mere settings, in such a place.
		return false
	}
	return withinAny(config.CredentialPlaces, rest)
}

// keyFile tells a private key from a certificate, and a token from mere settings, by looking.
func keyFile(name, base string) sensitivity {
	data, err := config.ReadRegular(name, 1<<20)
	holds := func(text string) bool { return bytes.Contains(data, []byte(text)) }
	switch {
	case err != nil && fits("*.key|*.p8|*key*|*priv*|[*].pem", base) && !strings.Contains(base, "pub"),
		errors.Is(err, fs.ErrPermission),
		holds("PRIVATE KEY"),
		(holds("_auth") || holds("password")) && !holds("${"),
		err == nil && strings.HasSuffix(base, ".key") && !holds("PUBLIC KEY"):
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
		dir == j.state, dir == filepath.ToSlash(config.Dir()):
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
	if isGlob(name) && (!j.inProject(name) || j.listed > maxListed) {
		names = append(names, name)
	}
	for _, file := range names {
		for _, spelling := range j.spellings(file, j.real(file, true)) {
			level = max(level, j.sensitivity(spelling))
			if o.Tree {
				level = max(level, j.holdsCredentials(spelling))
			}
		}
	}
	return level
}
