package setup

import (
	"errors"
	"strings"

	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/edit"
	"warden/internal/plain"
	"warden/internal/setup/packs"
)

// Generate writes a pack's policy to a new file, and beside it a record of its origin.
// It returns the assignments that the server's command line has to start with.
func Generate(p packs.Pack, runtime, data, output string) (assignments string, err error) {
	if (p.PathMode == "") != (data == "") {
		return "", config.Invalid("--path is for the packs that use a folder, and each of them needs it; 'warden packs list' shows which")
	} else if data != "" {
		data = config.Absolute(data)
	}
	rt, err := packs.Open(runtime, p.Release)
	if err != nil {
		return "", err
	}
	server, grants, err := p.Fresh(rt, data, packs.Sandbox{})
	if err != nil {
		return "", err
	}
	if grants.Command, err = rt.Command(packs.Node(), ""); err != nil {
		return "", err
	}
	grants.Command = append(grants.Command, server.Args...)
	text, err := grants.Policy(output)
	if err = errors.Join(err, requireNew(output), requireNew(output+".pack.json")); err != nil {
		return "", err
	}
	policy, _ := config.ParsePolicy(output, text)
	record := edit.Value(struct {
		Version int           `json:"version"`
		Pack    string        `json:"pack"`
		Release packs.Release `json:"release"`
		Policy  string        `json:"policy_sha256"`
	}{1, p.ID, rt.Release, policy.Digest})
	for name, value := range server.Env {
		if !strings.HasPrefix(value, "${") {
			assignments += name + "=" + plain.ShellWord(value) + " "
		}
	}
	return assignments, errors.Join(durable.WriteFile(output, text, 0o644), durable.WriteFile(output+".pack.json", append(record, '\n'), 0o644))
}
