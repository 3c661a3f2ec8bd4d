package ledger

import (
	"net/url"
	"path/filepath"
	"strings"

	"warden/internal/config"
)

// ProjectID names the project that dir belongs to, alike on every machine: by
// its git remote, as in "example.com/team/app". A project with no remote exists
// on one machine only, and is named by its folder.
func ProjectID(dir string) string {
	root := config.Project(dir)
	// A clone of a folder is the project that the folder is.
	for range 8 {
		remote := remoteOf(root)
		if remote == "" {
			break
		}
		if id, ok := hostedID(remote); ok {
			return id
		}
		if remote = strings.TrimPrefix(remote, "file://"); !filepath.IsAbs(remote) {
			remote = filepath.Join(root, remote)
		}
		root = strings.TrimSuffix(filepath.Clean(remote), string(filepath.Separator)+".git")
	}
	return filepath.ToSlash(root)
}

// maxGitFile bounds what is read of a folder that anyone may have made.
const maxGitFile = 16 << 20

// remoteOf returns the URL of origin, or else of the first remote. It does not run git, since hooks ask.
func remoteOf(root string) (remote string) {
	gitDir := filepath.Join(root, ".git")
	if pointer, err := config.ReadRegular(gitDir, maxGitFile); err == nil { // A submodule.
		if gitDir = strings.TrimSpace(strings.TrimPrefix(string(pointer), "gitdir:")); !filepath.IsAbs(gitDir) {
			gitDir = filepath.Join(root, gitDir)
		}
	} else if strings.HasSuffix(root, ".git") { // A bare repository.
		gitDir = root
	}
	text, _ := config.ReadRegular(filepath.Join(gitDir, "config"), maxGitFile)
	section := ""
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "[") {
			section = line
		}
		key, value, _ := strings.Cut(line, "=")
		if !strings.HasPrefix(section, "[remote ") || !strings.EqualFold(strings.TrimSpace(key), "url") {
			continue
		}
		value = strings.Trim(value, " \t\"")
		if strings.HasPrefix(section, `[remote "origin"]`) {
			return value
		}
		if remote == "" {
			remote = value
		}
	}
	return remote
}

// hostedID drops what differs between clones of one repository: the protocol, the port and the credentials.
func hostedID(remote string) (id string, ok bool) {
	var host, path string
	if _, rest, found := strings.Cut(remote, "://"); found {
		if strings.HasPrefix(rest, "/") {
			return "", false
		}
		// Git takes passwords that package url does not, and no part of one may be left.
		rest, _, _ = strings.Cut(rest[strings.LastIndexByte(rest, '@')+1:], "?")
		host, path, _ = strings.Cut(rest, "/")
		host = (&url.URL{Host: host}).Hostname()
	} else if host, path, ok = strings.Cut(remote, ":"); !ok || len(host) < 2 || strings.ContainsAny(host, `/\`) {
		return "", false // Neither host:path, as scp has it, nor a URL; one letter is a drive.
	}
	host = host[strings.LastIndexByte(host, '@')+1:]
	// A URL without a host must not be taken for a folder, whose name would keep the password.
	return strings.ToLower(host + "/" + strings.TrimSuffix(strings.Trim(path, "/"), ".git")), host != "" || isURL(remote)
}
