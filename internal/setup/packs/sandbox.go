package packs

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"warden/internal/config"
	"warden/internal/edit"
	"warden/internal/sandbox"
)

// A Sandbox is a policy in the making. It grants only what it lists.
type Sandbox struct {
	Command                 []string
	Read, Write, Hosts, Env []string
	Backend                 string
	// Base is the text of a policy to add to.
	Base []byte
}

// Policy returns the text of a policy that is to be saved at path.
func (s Sandbox) Policy(path string) ([]byte, error) {
	text := string(s.Base)
	if text == "" {
		text = "# The server can reach what is listed here, and nothing else. 'warden logs' shows what was blocked.\nversion: 1\n"
		if len(s.Command) > 0 {
			text += "command: " + string(edit.Value(s.Command)) + "\n"
		}
	}
	if base, err := config.ParsePolicy(path, []byte(text)); err == nil && base.Backend == "" && s.Backend != "" && s.Backend != sandbox.Auto {
		text = strings.TrimRight(text, "\r\n") + "\nbackend: " + s.Backend + "\n"
	}
	var grants []config.Grant
	add := func(list string, values []string) {
		for _, value := range append([]string{""}, values...) {
			grants = append(grants, config.Grant{List: list, Value: value})
		}
	}
	add(config.GrantRead, s.Read)
	add(config.GrantWrite, s.Write)
	add(config.GrantHost, s.Hosts)
	add(config.GrantEnv, s.Env)
	return config.WithGrants(path, []byte(text), grants...)
}

// Temporary saves the policy for one run.
func (s Sandbox) Temporary() (path string, remove func(), err error) {
	dir, err := os.MkdirTemp("", "warden-")
	if err != nil {
		return "", nil, err
	}
	path, remove = filepath.Join(dir, "policy.yaml"), func() { _ = os.RemoveAll(dir) }
	text, err := s.Policy(path)
	if err == nil {
		err = os.WriteFile(path, text, 0o600)
	}
	if err != nil {
		remove()
	}
	return path, remove, err
}

// Check reports a grant that is malformed, or so wide that a sandbox would mean nothing.
func (s Sandbox) Check() error {
	for _, path := range slices.Concat(s.Read, s.Write) {
		real, _ := filepath.EvalSymlinks(path)
		if home, _ := filepath.EvalSymlinks(config.Home()); config.Within(cmp.Or(real, path), home) {
			return config.Invalid("%s holds your whole home folder; name the folders that the server needs", path)
		}
	}
	for _, host := range s.Hosts {
		if _, err := config.ParseHost(host); err != nil {
			return &config.InputError{Err: err}
		}
	}
	if slices.ContainsFunc(s.Env, func(name string) bool { return name == "" || strings.ContainsAny(name, "= \t\n${}:") }) {
		return config.Invalid("a variable is allowed by its name alone; its value comes from the environment")
	}
	return nil
}

// trustCertificates passes on the authority that a company's proxy needs.
func (s *Sandbox) trustCertificates() {
	for _, name := range []string{"NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"} {
		if file := os.Getenv(name); filepath.IsAbs(file) {
			s.Env, s.Read = append(s.Env, name), append(s.Read, file)
		}
	}
}
