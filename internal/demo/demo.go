// Package demo shows Warden at work in a throwaway home.
//
// Each scene runs this very binary as an agent or a person would, and prints
// what really comes back. Nothing outside the throwaway home is changed.
package demo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"warden/internal/config"
)

// A scene is one part of the demo. It fails if Warden does not behave as the scene says.
type scene struct {
	name, title string
	play        func(context.Context, *Stage) error
}

func scenes() []scene {
	return []scene{
		{"find", "Find: five tools in front of everything", findScene},
		{"verify", "Verify: a server changes after it was approved", rugPullScene},
		{"confine", "Confine: a server reaches for more than it was given", confineScene},
		{"govern", "Govern: a dangerous command, however it is spelt", governScene},
		{"account", "Account: two agents try to cheat", cheatScene},
	}
}

// Names lists the scenes in order.
func Names() []string {
	var names []string
	for _, s := range scenes() {
		names = append(names, s.name)
	}
	return names
}

// Play plays the named scenes, or all of them.
func (s *Stage) Play(ctx context.Context, names []string) error {
	for _, name := range names {
		if !slices.Contains(Names(), name) {
			return config.Invalid("no scene is named %q; there are: %s", name, strings.Join(Names(), ", "))
		}
	}
	for _, scene := range scenes() {
		if len(names) > 0 && !slices.Contains(names, scene.name) {
			continue
		}
		s.Out.Heading(scene.title)
		if err := scene.play(ctx, s); err != nil {
			return fmt.Errorf("demo scene %s: %w", scene.name, err)
		}
	}
	return nil
}
