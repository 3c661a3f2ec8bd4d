package approver

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"warden/internal/config"
)

// Format returns a key as a line of authorized_keys has it, without a comment.
func Format(key ssh.PublicKey) string {
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}

// ReadKeys returns the public keys that a person named, and that may sign in a namespace now. Each
// argument is a key written out, or a .pub, authorized_keys or allowed_signers file with at least one.
func ReadKeys(namespace string, keysOrFiles ...string) (keys []ssh.PublicKey, err error) {
	for _, keyOrFile := range keysOrFiles {
		found := parseKeys(namespace, keyOrFile)
		if len(found) == 0 {
			data, err := config.ReadFile(keyOrFile, maxKeyFile)
			if err != nil {
				return nil, fmt.Errorf("expected an SSH public key, or a file of them: %w", err)
			}
			if found = parseKeys(namespace, string(config.Text(data))); len(found) == 0 {
				return nil, config.Invalid("%s holds no SSH public key that may sign for %s now", keyOrFile, namespace)
			}
		}
		keys = append(keys, found...)
	}
	return keys, nil
}

func parseKeys(namespace, text string) (keys []ssh.PublicKey) {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		key, _, options, _, err := ssh.ParseAuthorizedKey([]byte(line))
		// In allowed_signers, principals stand where the library expects options, and options may follow.
		signer := false
		if end := strings.IndexAny(line, " \t"); err != nil && end > 0 && line[0] != '#' {
			key, _, options, _, err = ssh.ParseAuthorizedKey([]byte(line[end:]))
			signer = true
		}
		if err == nil && !slices.ContainsFunc(options, func(option string) bool { return forbids(option, namespace, signer) }) {
			keys = append(keys, key)
		}
	}
	return keys
}

// forbids reports whether an option keeps its key from signing. With strict, so does an unknown one.
func forbids(option, namespace string, strict bool) bool {
	name, value, _ := strings.Cut(option, "=")
	value = strings.Trim(value, `"`)
	switch strings.ToLower(name) {
	case "cert-authority": // It signs certificates, which Warden does not follow.
		return true
	case "namespaces":
		return !matchesList(value, namespace)
	case "valid-after":
		at, err := parseTime(value)
		return err != nil || time.Now().Before(at)
	case "valid-before":
		at, err := parseTime(value)
		return err != nil || time.Now().After(at)
	}
	return strict
}

// matchesList reads OpenSSH's list of patterns, in which one that starts with ! overrules the others.
func matchesList(patterns, name string) (matches bool) {
	for pattern := range strings.SplitSeq(patterns, ",") {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if match, _ := path.Match(pattern, name); match && negated {
			return false
		} else if match {
			matches = true
		}
	}
	return matches
}

// parseTime reads YYYYMMDD[HHMM[SS]], which is local unless Z follows.
func parseTime(text string) (time.Time, error) {
	const layout = "20060102150405"
	zone := time.Local
	text, utc := strings.CutSuffix(text, "Z")
	if utc {
		zone = time.UTC
	}
	return time.ParseInLocation(layout[:min(max(len(text), 8), len(layout))], text, zone)
}
