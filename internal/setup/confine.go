package setup

import (
	"context"
	"strings"

	"warden/internal/config"
	"warden/internal/sandbox"
	"warden/internal/setup/packs"
)

// A variant is a way to start a server: the user's own, or a safer one.
type variant struct {
	server config.Server
	policy []byte // its sandbox; nil for none
	note   string // such as "frozen at 1.2.3"
}

// confines reports whether a server has a pack, and the user wants it used.
func (s *Setup) confines(l packs.Launch) bool {
	return packs.For(l.Release).ID != "" && !s.skips("sandbox")
}

// intent says in a few words what [Setup.variants] would try. It starts and changes nothing.
func (s *Setup) intent(server config.Server) string {
	l, known := packs.Parse(server)
	var steps []string
	if known && l.Floats() {
		steps = append(steps, "freeze it at the version in use")
	}
	if known && s.confines(l) {
		steps = append(steps, "sandbox it with the "+packs.For(l.Release).ID+" pack")
	}
	return strings.Join(steps, " and ")
}

// variants returns the ways to start a server, from the safest to the user's own,
// and why none of them has the sandbox of its pack.
func (s *Setup) variants(ctx context.Context, e config.Entry) (all []variant, refused error) {
	own := variant{server: e.Server}
	l, known := packs.Parse(e.Server)
	if !known || !l.Floats() && !s.confines(l) {
		return []variant{own}, nil
	}
	release, err := l.InUse(ctx, e.Scope)
	var env map[string]string
	if err == nil {
		env, err = l.KeepData(e.Scope)
	}
	if err != nil && l.Floats() {
		own.note = "not frozen (" + brief(err) + ")"
		return []variant{own}, nil
	} else if err != nil {
		return []variant{own}, err
	}
	l.Server = l.Server.WithEnv(env)
	note := ""
	if l.Floats() {
		note, own.note = "frozen at "+release.Version, "not frozen (it did not start at "+release.Version+")"
	}
	if s.confines(l) {
		var v variant
		if v, refused = confine(ctx, e, l, release); refused == nil {
			v.note = note
			all = append(all, v)
		}
	}
	if l.Floats() {
		all = append(all, variant{server: l.Server.Launching(l.Frozen(release.Version)), note: note})
	}
	return append(all, own), refused
}

// confine returns a server in the sandbox of its pack. One that a runner such as npx
// fetches is installed first, so that it needs no registry and no cache.
func confine(ctx context.Context, e config.Entry, l packs.Launch, release packs.Release) (variant, error) {
	v, pack, rt := variant{server: l.Server}, packs.For(release), packs.Runtime{Release: release, Dir: l.Dir}
	if l.Runner {
		rt = packs.Place(release)
	}
	grants, err := pack.Derive(l, rt, e.Scope)
	if err != nil {
		return v, err
	}
	if l.Runner {
		if err := rt.Prepare(ctx, sandbox.Auto); err != nil {
			return v, err
		}
		argv, err := l.In(rt)
		if err != nil {
			return v, err
		}
		v.server = v.server.Launching(argv)
	}
	v.policy, err = grants.Policy(config.PolicyPath(e.Scope, e.Name))
	return v, err
}
