package sandbox

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"warden/internal/config"
	"warden/internal/sandbox/trace"
)

// addRuntime grants reading what it takes to start a program: its folder, the
// installation that it is part of, and the same for its interpreter. It returns
// the folders of those programs, for PATH.
func (p *plan) addRuntime(program string, depth int) []string {
	real, links, err := resolve(program)
	if err != nil || depth > 4 {
		return nil
	}
	p.links = append(p.links, links...)
	dir := realPath(filepath.Dir(program))
	// A program or link that an earlier run could have written gets no say in what else is readable.
	planted := depth > 0 || slices.ContainsFunc(links, func(l link) bool { return p.writable(l.Path) })
	for _, place := range []string{dir, filepath.Dir(real)} {
		if home := installation(place); home != "" {
			p.addImplied(home)
			p.addBasePython(home)
		} else if !planted && !trace.Broad(place) && !trace.Credential(place) {
			p.addImplied(place)
		}
	}
	p.addImplied(real)
	if name := filepath.Base(real); name == "uv" || name == "uvx" {
		p.addImplied(filepath.Join(config.Home(), ".local", "share", "uv", "python"))
	}
	if config.Within("/usr/lib/jvm", real) { // Distributions move its settings out.
		settings, _ := filepath.Glob("/etc/java*")
		for _, dir := range settings {
			p.addImplied(dir)
		}
	}
	programs := []string{filepath.Dir(program)}
	if next := interpreter(real); next != "" {
		programs = append(programs, p.addRuntime(next, depth+1)...)
	}
	return programs
}

// addImplied adds a read grant that the policy does not spell out, and that never narrows one that it does.
func (p *plan) addImplied(path string) {
	real, links, err := resolve(path)
	if err != nil || p.isHidden(real) {
		return
	}
	p.links = append(p.links, links...)
	if !p.readable(real) {
		p.grants = append(p.grants, grant{Path: real, implied: true})
	}
}

// installation returns the folder of the runtime or package tree that a folder of programs belongs to, or "".
func installation(dir string) string {
	if packages := trace.Packages(dir); packages != "" {
		return packages
	}
	if before, _, found := strings.Cut(filepath.ToSlash(dir), "/Cellar/"); found && !trace.Broad(before) { // Homebrew's programs share libraries.
		return before
	}
	if slices.Contains([]string{"bin", "shims", "condabin", "Scripts"}, filepath.Base(dir)) && trace.IsRuntime(filepath.Dir(dir)) {
		return filepath.Dir(dir)
	}
	return ""
}

// addBasePython grants the Python that a virtual environment was made from.
func (p *plan) addBasePython(venv string) {
	settings, _ := config.ReadText(filepath.Join(venv, "pyvenv.cfg"))
	for line := range strings.Lines(string(settings)) {
		if key, value, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "home" {
			if base := installation(config.Absolute(strings.TrimSpace(value))); base != "" {
				p.addImplied(base)
			}
		}
	}
}

// interpreter returns the program that a script's first line names, or "".
func interpreter(script string) string {
	f, err := os.Open(script)
	if err != nil {
		return ""
	}
	defer f.Close()
	head, _ := io.ReadAll(io.LimitReader(f, 256))
	line, _, _ := strings.Cut(string(head), "\n")
	line, isScript := strings.CutPrefix(line, "#!")
	words := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' }) // As the kernel splits it.
	if !isScript || len(words) == 0 {
		return ""
	}
	if words[0] == "/usr/bin/env" || words[0] == "/bin/env" {
		// What is named here becomes readable, so it has to be what env will run, and not an option's value.
		words = slices.DeleteFunc(words[1:], func(w string) bool {
			return w == "-S" || w[0] != '-' && strings.Contains(w, "=") && !strings.HasPrefix(w, "PATH=") && !strings.ContainsAny(w, `"'\$`)
		})
		if len(words) == 0 || words[0][0] == '-' || strings.ContainsAny(words[0], `="'\$`) {
			return ""
		}
	}
	path, err := exec.LookPath(words[0])
	if err != nil {
		return ""
	}
	return config.Absolute(path)
}
