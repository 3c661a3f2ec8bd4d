package packs

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"warden/internal/config"
)

// wheelsOnly keeps uv from building a package, which would run its code.
const wheelsOnly = "--only-binary=:all:"

func (rt Runtime) installPython(ctx context.Context, _ string) error {
	if _, err := exec.LookPath("uv"); err != nil {
		return fmt.Errorf("this needs uv: %w", err)
	}
	_, err := output(ctx, "", nil, "uv", "venv", "--quiet", rt.Dir)
	if err == nil {
		_, err = output(ctx, "", nil, "uv", "pip", "install", "--quiet", wheelsOnly, "--python", rt.Dir, rt.Name+"=="+rt.Version)
	}
	return err
}

func newestPython(ctx context.Context, r Release) (string, error) {
	out, err := output(ctx, r.Name, nil, "uv", "pip", "compile", wheelsOnly, "--no-deps", "--no-header", "--no-annotate", "-")
	_, version, _ := strings.Cut(out, "==")
	return version, err
}

// cachedPython returns the release in the environment that the runner keeps for the package. Without one, it has no version.
func (l Launch) cachedPython(ctx context.Context) Release {
	r := Release{Kind: Python, Name: l.Name}
	if l.runner.program == "pipx" {
		r.Version = cachedByPipx(l.Name)
	} else {
		ctx, cancel := context.WithTimeout(ctx, questionLimit)
		defer cancel()
		r.Version, _ = output(ctx, "", nil, "uv", "tool", "run", "--quiet", "--offline", "--from", l.Name,
			"python", "-I", "-c", "import sys, importlib.metadata as m; print(m.version(sys.argv[1]))", l.Name)
	}
	if !r.Exact() {
		r.Version = ""
	}
	return r
}

func cachedByPipx(name string) (version string) {
	// Older versions of pipx keep all their files in the second place.
	for _, cache := range []string{filepath.Join(userCache(), "pipx"), filepath.Join(cmp.Or(os.Getenv("PIPX_HOME"), config.Absolute("~/.local/pipx")), ".cache")} {
		for _, path := range newestFirst(cache, "*/pipx_metadata.json") {
			record, _ := config.ReadText(path)
			if main := gjson.GetBytes(record, "main_package"); main.Get("package_or_url").Str == name {
				return main.Get("package_version").Str
			}
		}
	}
	return ""
}
