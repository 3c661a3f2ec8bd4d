package setup

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"

	"warden/internal/clients"
	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/guard"
	"warden/internal/ledger"
)

// A pinnedFolder is a skill, plugin or extension that an assistant loads by
// itself. Warden cannot withhold it, only tell a person that it has changed.
type pinnedFolder struct {
	clients.Folder
	kind, client string
}

func pinsDir() string { return filepath.Join(config.Dir(), "locks", "in-place") }

func (f pinnedFolder) lockPath() string {
	return filepath.Join(pinsDir(), f.client+"-"+f.kind+"-"+url.QueryEscape(f.Name)+".lock")
}

func (f pinnedFolder) pinned() bool { return durable.Exists(f.lockPath()) }

// check pins the folder on first sight. After that, a change opens a gate.
func (f pinnedFolder) check(ctx context.Context, path *guard.Path) error {
	return path.CheckFolder(ctx, f.kind+" "+f.Name, f.Dir, f.Name, f.lockPath())
}

// loaded returns the user's own skills, plugins and extensions in an assistant.
func loaded(c clients.Client) (all []pinnedFolder) {
	if events(c) == nil { // Without a hook, nothing would check them.
		return nil
	}
	add := func(kind string, folders []clients.Folder) {
		for _, f := range folders {
			if f.Name != "synced" { // Claude Code keeps that one up to date from the user's account.
				all = append(all, pinnedFolder{f, kind, c.ID})
			}
		}
	}
	plugins, _ := c.Plugins() // The hooks report settings that cannot be read.
	add("skill", c.Folders("skills"))
	add("extension", c.Folders("extensions"))
	add("plugin", plugins)
	return all
}

// withPath runs work on the call path of a project, without its warnings.
func withPath(dir string, work func(*guard.Path)) error {
	l, err := ledger.Open(dir)
	if err != nil {
		return err
	}
	defer l.Close()
	path, err := guard.NewPath(l, func(string) {})
	if err != nil {
		return err
	}
	work(path)
	return path.Close()
}

// pinFolders pins what a client loads by itself, and reports on it.
func pinFolders(ctx context.Context, c clients.Client, report *Report) {
	folders, pinned, all := loaded(c), 0, c.Name+": skills and plugins"
	if len(folders) == 0 {
		return
	}
	err := withPath(".", func(path *guard.Path) {
		for _, f := range folders {
			err, what := f.check(ctx, path), c.Name+": "+f.kind+" "+f.Name
			if _, changed := errors.AsType[*guard.Refusal](err); changed {
				report.gap(what, "it has changed since it was pinned", "warden gates")
			} else if err != nil {
				report.gap(what, "not pinned: "+brief(err), "warden setup, once that is mended")
			} else {
				pinned++
			}
		}
	})
	if err != nil {
		report.gap(all, "not pinned: "+brief(err), "warden doctor")
	}
	if pinned > 0 {
		report.protected(all, fmt.Sprintf("%d pinned where they are", pinned))
	}
}
