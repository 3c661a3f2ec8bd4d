// Package catalog keeps the servers and skills of the registry, and an index of what they offer.
//
// It starts from each server's cached view, so that no server has to run for a
// search. A view can therefore be out of date until its server next connects.
package catalog

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"warden/internal/clients"
	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/guard"
	"warden/internal/mcp"
	"warden/internal/skill"
)

const (
	// starting is how many servers are started at once for their catalog. One
	// that is still not done after slow gives up its place, since it may hang.
	starting = 8
	slow     = 2 * time.Second
	// skillsFresh is how long a walk of the skill folders is trusted.
	skillsFresh = 2 * time.Second
)

// A Catalog follows the registry. It is safe for concurrent use.
type Catalog struct {
	path    *guard.Path
	file    string // the registry
	builtin []mcp.Tool
	places  chan struct{}
	ctx     context.Context // ends captures
	stop    context.CancelFunc
	work    sync.WaitGroup

	mu       sync.Mutex
	stamp    durable.Stamp
	registry *config.Registry
	broken   error // why the file cannot be read; registry is then the last good one
	members  []*member
	skills   []skill.Skill
	walked   time.Time
	problems []string // already reported
	index    *Index
}

// A member is a registered server.
type member struct {
	*guard.Server
	entry config.Entry

	captured chan struct{} // closed when the latest capture has ended; nil before any
	patience time.Time     // until when a search waits for that
}

// New reads the registry. It starts no server.
func New(path *guard.Path, builtin []mcp.Tool) (*Catalog, error) {
	c := &Catalog{path: path, file: config.RegistryPath(), builtin: builtin, places: make(chan struct{}, starting)}
	c.ctx, c.stop = context.WithCancel(context.Background())
	c.reload(durable.StampOf(c.file))
	return c, c.broken
}

// lock locks c, with the registry as it is on disk.
func (c *Catalog) lock() (unlock func()) {
	c.mu.Lock()
	if stamp := durable.StampOf(c.file); stamp != c.stamp && c.ctx.Err() == nil {
		if c.reload(stamp); c.broken != nil {
			c.path.Warn("keeping the last good registry: " + c.broken.Error())
		}
	}
	return c.mu.Unlock
}

// reload keeps each server whose entry is the same, and with it its state.
func (c *Catalog) reload(stamp durable.Stamp) {
	c.stamp = stamp
	registry, err := config.Load()
	if c.broken = err; err != nil {
		return
	}
	var members []*member
	for _, entry := range registry.Entries(c.path.Project) {
		m := c.member(entry.Name)
		if m == nil || !reflect.DeepEqual(m.entry, entry) && !m.Amend(entry) {
			m = &member{Server: c.path.Registered(entry)}
		}
		m.entry = entry
		members = append(members, m)
	}
	for _, old := range c.members {
		if !slices.Contains(members, old) {
			c.work.Go(old.Close)
		}
	}
	c.registry, c.members, c.walked, c.index = registry, members, time.Time{}, nil
}

func (c *Catalog) member(name string) *member {
	at, found := slices.BinarySearchFunc(c.members, name, func(m *member, name string) int { return strings.Compare(m.entry.Name, name) })
	if !found {
		return nil
	}
	return c.members[at]
}

// Registry returns the registry in force. It must not be changed.
func (c *Catalog) Registry() *config.Registry {
	defer c.lock()()
	return c.registry
}

// Server returns the server with that name, or nil.
func (c *Catalog) Server(name string) *guard.Server {
	defer c.lock()()
	if m := c.member(name); m != nil {
		return m.Server
	}
	return nil
}

// Servers returns every server, sorted by name.
func (c *Catalog) Servers() []*guard.Server {
	defer c.lock()()
	servers := make([]*guard.Server, len(c.members))
	for i, m := range c.members {
		servers[i] = m.Server
	}
	return servers
}

// Skills returns the skills in the registered folders.
func (c *Catalog) Skills() []skill.Skill {
	defer c.lock()()
	c.walk()
	return c.skills
}

func (c *Catalog) walk() {
	if time.Since(c.walked) < skillsFresh {
		return
	}
	skills, problems := skill.Discover(SkillDirs(c.registry))
	skills, withheld := c.path.ApprovedSkills(skills)
	for _, problem := range slices.Concat(problems, withheld) {
		if text := problem.Error(); !slices.Contains(c.problems, text) {
			c.problems = append(c.problems, text)
			c.path.Warn(text)
		}
	}
	if !slices.Equal(skills, c.skills) {
		c.skills, c.index = skills, nil
	}
	c.walked = time.Now()
}

// SkillDirs returns a registry's skill folders as absolute paths.
func SkillDirs(r *config.Registry) []string {
	dirs := make([]string, len(r.SkillDirs))
	for i, dir := range r.SkillDirs {
		dir, _ = config.Expand(dir)
		dirs[i] = clients.FollowUpdates(config.Absolute(dir))
	}
	return dirs
}

// Close stops every server, and waits until their processes are gone.
func (c *Catalog) Close() {
	c.mu.Lock()
	c.stop()
	for _, m := range c.members {
		c.work.Go(m.Close)
	}
	c.mu.Unlock()
	c.work.Wait()
}
