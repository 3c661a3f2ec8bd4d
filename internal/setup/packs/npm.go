package packs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"warden/internal/config"
)

// findNode returns how a command line should name Node, and where it really is.
// The two differ by more than a link for a version manager's shim, which does not work in a sandbox.
func findNode(name string) (usable, real string, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), questionLimit)
	defer cancel()
	path, err := exec.LookPath(name)
	if err == nil {
		real, err = output(ctx, "", nil, path, "-p", "process.execPath")
	}
	if err != nil {
		return "", "", fmt.Errorf("this needs Node.js: %w", err)
	}
	if linked, _ := filepath.EvalSymlinks(path); linked != real {
		name = real
	}
	return name, real, nil
}

// Node returns a path to Node that also works for a client with another PATH.
func Node() string {
	path, err := exec.LookPath("node")
	// The folder may be a link that lasts as long as one shell. The file may be a link that outlasts an upgrade.
	dir, linkErr := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil || linkErr != nil {
		return "node"
	}
	return filepath.Join(dir, filepath.Base(path))
}

// npmSettings returns two or more of the user's settings. Those that are unset are left out.
func npmSettings(ctx context.Context, keys ...string) (map[string]string, error) {
	out, err := output(ctx, "", nil, append([]string{"npm", "config", "get", "--no-update-notifier"}, keys...)...)
	settings := map[string]string{}
	for line := range strings.Lines(out) {
		if key, value, _ := strings.Cut(strings.TrimSpace(line), "="); value != "null" && value != "undefined" {
			settings[key] = value
		}
	}
	return settings, err
}

func newestNPM(ctx context.Context, r Release) (newest string, err error) {
	out, err := output(ctx, "", nil, "npm", "view", "--json", "--no-update-notifier", "--fetch-retries=0", r.Name+"@"+cmp.Or(r.Version, "latest"), "version")
	if err != nil {
		return "", err
	}
	for _, version := range gjson.Parse(out).Array() { // A range gives all that match.
		if Newer(version.Str, newest) {
			newest = version.Str
		}
	}
	return newest, nil
}

// installNPM runs npm in a sandbox that reaches the registry, writes the runtime, and has none of the user's files.
func (rt Runtime) installNPM(ctx context.Context, backend string) error {
	_, node, err := findNode("node")
	if err != nil {
		return err
	}
	scope, _, _ := strings.Cut(rt.Name, "/")
	scoped := "@" + strings.TrimPrefix(scope, "@") + ":registry"
	settings, err := npmSettings(ctx, "registry", scoped, "cafile")
	if err != nil {
		return err
	}
	scratch := filepath.Join(rt.Dir, ".install")
	defer os.RemoveAll(scratch)
	if err := errors.Join(os.Mkdir(scratch, 0o700), os.WriteFile(filepath.Join(rt.Dir, "package.json"), []byte("{\"private\": true}\n"), 0o600)); err != nil {
		return err
	}
	s := Sandbox{Write: []string{rt.Dir}, Read: []string{filepath.Dir(node)}, Env: []string{"PATH", "HOME", "SystemRoot"}}
	s.trustCertificates()
	npm, err := exec.LookPath(filepath.Join(filepath.Dir(node), "npm"))
	if err != nil {
		npm = "npm"
	}
	argv := []string{npm, "install", "--prefix=" + rt.Dir, "--cache=" + scratch, "--logs-max=0", "--loglevel=error",
		"--fetch-retries=1", "--fetch-retry-mintimeout=1000", "--ignore-scripts", "--save-exact", "--no-audit", "--no-fund", "--no-update-notifier"}
	env := []string{"HOME=" + scratch, "PATH=" + filepath.Dir(node) + string(os.PathListSeparator) + os.Getenv("PATH")}
	for key, value := range settings {
		// Not as flags: an address may hold a password, and any user can read a command line.
		env = append(env, "npm_config_"+key+"="+value)
		if s.Env = append(s.Env, "npm_config_"+key); key == "cafile" {
			s.Read = append(s.Read, value)
		} else if err := s.allowRegistry(ctx, value); err != nil {
			return err
		}
	}
	policy, remove, err := s.Temporary()
	if err != nil {
		return err
	}
	defer remove()
	self, err := os.Executable()
	if err != nil {
		return err
	}
	run := []string{self, "run", "--policy", policy, "--backend", backend, "--name", "npm", "--own-env=HOME=" + config.Home(), "--"}
	_, err = output(ctx, "", env, append(run, append(argv, rt.String())...)...)
	return err
}

func (s *Sandbox) allowRegistry(ctx context.Context, address string) error {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" {
		return errors.New("npm's registry setting is not a URL")
	}
	port := cmp.Or(u.Port(), "443")
	if u.Scheme == "http" {
		port = cmp.Or(u.Port(), "80")
	}
	s.Hosts = append(s.Hosts, net.JoinHostPort(u.Hostname(), port))
	// A company's mirror may have a private address, which a sandbox reaches only if that is granted too.
	addrs, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", u.Hostname())
	for _, addr := range addrs {
		if addr.IsPrivate() {
			s.Hosts = append(s.Hosts, net.JoinHostPort(addr.Unmap().String(), port))
		}
	}
	return nil
}
