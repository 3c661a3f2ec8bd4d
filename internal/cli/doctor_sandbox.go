package cli

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"warden/internal/config"
	"warden/internal/plain"
	"warden/internal/sandbox"
)

func examineSandbox(ctx context.Context) []doctorCheck {
	checks := []doctorCheck{{Name: "Operating system", Status: checkOK, Detail: runtime.GOOS + "/" + runtime.GOARCH}}
	for _, p := range sandbox.Primitives(ctx) {
		check := doctorCheck{Name: p.Name, Status: checkOK, Detail: p.Detail}
		if !p.Works {
			check.Status = checkWarn
		}
		checks = append(checks, check)
	}
	backends := sandbox.Examine(ctx)
	best := slices.IndexFunc(backends, func(s sandbox.Status) bool { return s.Problem == "" })
	for i, s := range backends {
		switch name := "Backend " + s.Backend; {
		case s.Problem == "":
			checks = append(checks, doctorCheck{Name: name, Status: checkOK, Detail: "works: it confined a test process"})
		case best < 0 || i < best: // A weaker one that is missing is no loss.
			checks = append(checks, doctorCheck{Name: name, Status: checkWarn, Detail: s.Problem})
		}
	}
	if best < 0 {
		return append(checks, doctorCheck{Name: "Sandbox backend", Status: checkFail, Detail: "none works", Fix: "Warden fails closed: a server with a sandbox policy will not start"})
	}
	checks = append(checks, doctorCheck{Name: "Sandbox backend", Status: checkOK, Detail: backends[best].Backend + ", for every policy that it can enforce"})
	for _, weaker := range backends[best].Weaker {
		checks = append(checks, doctorCheck{Name: "Weaker here", Status: checkWarn, Detail: weaker})
	}
	return checks
}

func examineConfinement(ctx context.Context) []doctorCheck {
	registry, err := config.Load()
	if err != nil {
		return []doctorCheck{{Name: "Registry", Status: checkFail, Detail: err.Error()}}
	}
	var checks []doctorCheck
	for _, entry := range registry.Entries(config.Project(".")) {
		if entry.Command == "" {
			continue
		}
		check := doctorCheck{Name: entry.Name, Status: checkWarn, Detail: "not confined", Fix: fmt.Sprintf("warden trace --server %s, then warden init", plain.ShellWord(entry.Name))}
		if backend, err := sandbox.ProveFile(ctx, config.PolicyPath(entry.Scope, entry.Name)); err != nil {
			check = doctorCheck{Name: entry.Name, Status: checkFail, Detail: "it cannot start: " + err.Error()}
		} else if backend != "" {
			check = doctorCheck{Name: entry.Name, Status: checkOK, Detail: "confined by the " + backend + " backend"}
		}
		checks = append(checks, check)
	}
	return checks
}
