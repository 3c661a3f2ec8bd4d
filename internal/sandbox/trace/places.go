package trace

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"warden/internal/config"
)

// SystemPaths lists what every sandbox on Linux may read: programs, libraries,
// certificates, and the settings that they cannot start without.
func SystemPaths() []string {
	paths := []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store"}
	for name := range strings.FieldsSeq(`alternatives ld.so.cache localtime timezone os-release mime.types protocols services
		ssl/certs ssl/cert.pem ssl/openssl.cnf ca-certificates pki/ca-trust pki/tls/certs pki/tls/cert.pem pki/tls/openssl.cnf gnutls crypto-policies fonts`) {
		paths = append(paths, "/etc/"+name)
	}
	return paths
}

// IdentityFiles lists the files about users and hosts, which a sandbox gets in one form or another.
func IdentityFiles() []string {
	return []string{"/etc/passwd", "/etc/group", "/etc/hosts", "/etc/nsswitch.conf", "/etc/resolv.conf"}
}

// StartupFiles lists the places, in a project or a home, from which unconfined programs take
// commands to run. A server that could write one would be out of its sandbox at their next start.
func StartupFiles() []string {
	return strings.Fields(`.git/hooks .git/config .gitconfig .warden .mcp.json .claude .claude.json .codex .gemini
		.cursor/mcp.json .vscode/mcp.json .vscode/tasks.json .envrc .profile .bashrc .bash_profile .zshrc .zshenv .zprofile .ssh`)
}

// Ambient reports whether a path is one that programs consult by habit and do
// without, or that a sandbox supplies. It is worth neither a log line nor a grant.
func Ambient(path string) bool {
	if config.WithinAny([]string{"/proc", "/sys", "/dev", "/run/systemd/resolve"}, path) {
		return true
	}
	name, inEtc := strings.CutPrefix(path, "/etc/")
	return inEtc && (slices.Contains(IdentityFiles(), path) || strings.HasPrefix(name, "python") ||
		slices.Contains([]string{"host.conf", "gai.conf", "locale.alias", "ld.so.preload", "selinux", "selinux/config"}, name))
}

// realPath follows the links in a path, if it exists.
func realPath(path string) string {
	real, _ := filepath.EvalSymlinks(path)
	return cmp.Or(real, path)
}

func home() string { return realPath(config.Home()) }

// Broad reports whether a folder holds the files of many unrelated programs, and so is never granted by inference.
func Broad(dir string) bool {
	home := home()
	if rest, err := filepath.Rel(home, dir); err == nil && slices.Contains([]string{
		".config", ".cache", ".local", ".local/share", ".local/state", "Documents", "Desktop", "Downloads",
		"Library", "Library/Application Support", "AppData", "AppData/Local", "AppData/Roaming",
	}, filepath.ToSlash(rest)) {
		return true
	}
	return config.Within(dir, home) || dir == filepath.Dir(dir) || dir == filepath.Clean(os.TempDir()) || slices.Contains([]string{
		"/tmp", "/etc", "/var", "/var/tmp", "/var/lib", "/var/log", "/run", "/opt", "/srv", "/mnt", "/media", "/home", "/usr", "/usr/local", "/private/tmp",
		"/private/etc", "/private/var", "/private/var/tmp", "/Applications", "/Library", "/Volumes", "/Users/Shared",
	}, dir)
}

// Credential reports whether a path is, or lies in, a well-known place for keys and tokens.
func Credential(path string) bool {
	path = strings.ToLower(filepath.ToSlash(path)) + "/"
	const others = ".env .claude .claude.json .codex .gemini etc/shadow etc/ssh ssl/private"
	for place := range strings.FieldsSeq(config.CredentialFolders + " " + config.CredentialPlaces + " " + config.BrowserProfiles + " " + others) {
		if strings.Contains(path, "/"+place+"/") {
			return true
		}
	}
	name := filepath.Base(path)
	return strings.HasPrefix(name, ".env.") || strings.HasPrefix(name, "id_rsa") || strings.HasPrefix(name, "id_ed25519") || name == "credentials.json"
}

// Tilde writes a path under the home folder as a policy would.
func Tilde(path string) string {
	if home := home(); config.Within(home, path) && home != filepath.Dir(home) {
		return "~" + filepath.ToSlash(path[len(home):])
	}
	return path
}

// IsRuntime reports whether a folder is an installation of a language, a
// virtual environment, or a manager of versions such as pyenv.
func IsRuntime(dir string) bool {
	has := func(pattern string) bool {
		found, _ := fs.Glob(os.DirFS(dir), pattern)
		return len(found) > 0
	}
	signs := []string{"pyvenv.cfg", "conda-meta", "include/node", "lib/node_modules/npm", "lib/python3*/os.py", "lib/jvm.cfg", "lib/ruby"}
	return !Broad(dir) && (slices.ContainsFunc(signs, has) || has("shims") && (has("versions") || has("installs")))
}

// Packages returns the outermost node_modules folder that a path is or lies in, or "".
func Packages(path string) string {
	const name = string(filepath.Separator) + "node_modules"
	if before, _, found := strings.Cut(path+string(filepath.Separator), name+string(filepath.Separator)); found {
		return before + name
	}
	return ""
}
