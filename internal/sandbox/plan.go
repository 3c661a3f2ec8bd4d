package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"warden/internal/config"
)

// A plan is a policy applied to this machine and one command. Its paths are
// real: they exist, and hold no symbolic link.
type plan struct {
	path string // the executable, as it was found
	argv []string
	dir  string
	env  []string
	// wantsProxy is true if the policy passes a proxy variable, which has to name Warden's proxy instead.
	wantsProxy bool

	// grants holds the policy's paths and the command's runtime, parents before
	// children. The deepest grant over a path decides. System folders are the backend's to add.
	grants []grant
	// links are the symbolic links on the way to the grants.
	links []link
	// hidden is Warden's own state, which no grant opens. These paths may not exist.
	hidden []string
	// guarded are files that steer Warden and lie in a write grant. They stay read-only.
	guarded []string
	// missing are folders to create, as write grants, before the command starts.
	missing []string
}

const maxPaths = 2000

type grant struct {
	Path  string
	Write bool
	// implied is true for the command's runtime, which the policy does not spell out.
	implied bool
	// liftedBy is set for a start-up file that is kept read-only, to the write grant that would open it.
	liftedBy string
}

func newPlan(o Options) (*plan, error) {
	p, err := newCommand(o)
	if err != nil {
		return nil, err
	}
	if o.Policy.MCP.Any() {
		o.warn("a sandbox does not read messages: the policy's mcp section holds only behind 'warden guard' or the gateway")
	}
	state := ownState()
	for _, path := range state {
		if real := realPath(path); !p.isHidden(real) {
			p.hidden = append(p.hidden, real)
		}
	}
	if err := p.addPolicy(o.Policy, o.warn); err != nil {
		return nil, &config.InputError{File: o.Policy.Path, Err: err}
	}
	programs := p.addRuntime(p.path, 0)
	self, _ := os.Executable()
	// Warden may have been installed among its own state, and is the command that proves a sandbox.
	if real := realPath(p.path); p.isHidden(real) && filepath.Base(filepath.Dir(real)) == "bin" {
		p.grants = append(p.grants, grant{Path: real, implied: true})
	}
	slices.SortFunc(p.grants, func(a, b grant) int { return cmp.Compare(a.Path, b.Path) })
	for _, path := range append(state, o.Policy.Path, self) {
		p.guard(path)
	}
	p.filterEnv(o, programs)
	return p, nil
}

// newCommand returns a plan with no grants and no variables.
func newCommand(o Options) (*plan, error) {
	p := &plan{argv: o.Argv}
	if len(p.argv) == 0 {
		p.argv = o.Policy.Command
	}
	if len(p.argv) == 0 {
		return nil, config.Invalid("no command: give one after --, or set command in the policy")
	}
	name := p.argv[0]
	if config.FromHome(name) {
		name = config.Absolute(name)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return nil, config.Invalid("cannot run %q: %w", name, errors.Unwrap(err))
	}
	p.path = config.Absolute(path)
	// A runtime finds its own files from this, and the sandbox may have another PATH.
	p.argv = append([]string{p.path}, p.argv[1:]...)
	if p.dir, err = os.Getwd(); err == nil {
		p.dir, _, err = resolve(p.dir)
	}
	return p, err
}

// ownState lists where Warden keeps what a sandbox must neither read nor change.
func ownState() []string {
	paths := []string{config.Dir(), config.StateDir(), config.RegistryPath(), filepath.Join(config.Home(), ".warden"), os.Getenv("WARDEN_SETUP_STATE_DIR")}
	ledgers := []string{os.Getenv("WARDEN_LEDGER")}
	if registry, err := config.Load(); err == nil {
		ledgers = append(ledgers, registry.Ledger)
	}
	var state []string
	for _, path := range append(paths, ledgers...) {
		if path != "" && !strings.Contains(path, "://") {
			state = append(state, config.Absolute(path))
		}
	}
	return state
}

// guard keeps a file, and the links that lead to it, from being replaced.
func (p *plan) guard(path string) {
	real, links, err := resolve(path)
	for _, l := range links {
		if p.writable(l.Path) {
			p.guarded = append(p.guarded, l.Path)
		}
	}
	if err == nil && p.writable(real) {
		p.guarded = append(p.guarded, real)
	}
}

func (p *plan) addPolicy(policy *config.Policy, warn func(string, ...any)) error {
	if len(policy.Read)+len(policy.Write) > maxPaths {
		return fmt.Errorf("it grants more than the limit of %d paths; grant their folders", maxPaths)
	}
	ways := map[string][]link{}
	// Writes come first, so that a path in both lists is writable.
	for i, path := range slices.Concat(policy.Write, policy.Read) {
		write := i < len(policy.Write)
		real, links, err := resolve(path)
		switch {
		case p.isHidden(real):
			return fmt.Errorf("%s cannot be granted: Warden keeps its own files there", path)
		case real == filepath.Dir(real) || config.Within("/proc", real) || write && config.WithinAny([]string{"/usr", "/sys"}, real):
			return fmt.Errorf("%s cannot be granted: it leads to the system's %s", path, real)
		case err == nil:
		case !errors.Is(err, fs.ErrNotExist):
			return fmt.Errorf("%s cannot be granted: %w", path, err)
		case !write:
			warn("%s does not exist, so it is not granted", path)
			continue
		case namesFile(real):
			return fmt.Errorf("%s does not exist: create it, or grant its folder", path)
		default:
			p.missing = append(p.missing, real)
		}
		ways[real] = append(ways[real], links...)
		p.links = append(p.links, links...)
		if !slices.ContainsFunc(p.grants, func(g grant) bool { return g.Path == real }) {
			p.grants = append(p.grants, grant{Path: real, Write: write})
		}
	}
	// An earlier run could have planted such a link, to widen this one.
	for real, links := range ways {
		for _, l := range links {
			if g, _ := p.grantOver(l.Path); g.Write && !config.Within(g.Path, real) {
				return fmt.Errorf("%s is a link that the sandbox could change, and it leads out of %s; grant %s by its own name", l.Path, g.Path, real)
			}
		}
	}
	return nil
}

// grantOver returns the grant that decides about a real path.
func (p *plan) grantOver(path string) (deepest grant, found bool) {
	for _, g := range p.grants {
		if len(g.Path) > len(deepest.Path) && config.Within(g.Path, path) {
			deepest, found = g, true
		}
	}
	return deepest, found
}

func (p *plan) isHidden(path string) bool  { return config.WithinAny(p.hidden, path) }
func (p *plan) isGuarded(path string) bool { return config.WithinAny(p.guarded, path) }

func (p *plan) readable(path string) bool {
	_, found := p.grantOver(path)
	return found && !p.isHidden(path)
}

func (p *plan) writable(path string) bool {
	g, _ := p.grantOver(path)
	return g.Write && !p.isHidden(path) && !p.isGuarded(path)
}
