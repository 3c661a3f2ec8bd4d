package demo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/cli/term"
	"warden/internal/mcp"
	"warden/internal/plain"
)

// A Stage is the throwaway home in which scenes play.
type Stage struct {
	Home, Project string
	Warden        string // this binary
	Out           *term.Printer
}

// NewStage makes a throwaway home and moves this process into it, so that
// neither it nor its children can reach the user's own files or variables.
func NewStage(out *term.Printer) (*Stage, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	home, err := os.MkdirTemp("", "warden-demo-")
	if err != nil {
		return nil, err
	}
	if home, err = filepath.EvalSymlinks(home); err != nil {
		return nil, err
	}
	s := &Stage{Home: home, Project: filepath.Join(home, "project"), Warden: self, Out: out}
	env := map[string]string{"HOME": home, "USERPROFILE": home, "WARDEN_NO_FIRST_RUN": "1"}
	for _, name := range []string{"PATH", "SystemRoot", "TMPDIR", "TEMP", "WARDEN_NO_UNICODE"} {
		if value, set := os.LookupEnv(name); set {
			env[name] = value
		}
	}
	os.Clearenv()
	for name, value := range env {
		err = errors.Join(err, os.Setenv(name, value))
	}
	return s, errors.Join(err, os.Mkdir(s.Project, 0o700), os.Chdir(s.Project))
}

// Close removes the throwaway home.
func (s *Stage) Close() error {
	return errors.Join(os.Chdir(filepath.Dir(s.Home)), os.RemoveAll(s.Home))
}

// say narrates.
func (s *Stage) say(format string, args ...any) { s.Out.Printf(format+"\n", args...) }

// act shows what somebody, such as "agent" or "you", does.
func (s *Stage) act(who, what string) { s.Out.Printf("%s %s\n", s.Out.Cyan(who+">"), s.short(what)) }

// show prints what came back, indented.
func (s *Stage) show(text string) {
	for line := range strings.Lines(s.short(plain.Text(text))) {
		s.Out.Printf("    %s\n", strings.TrimRight(line, "\n"))
	}
}

func (s *Stage) short(text string) string { return strings.ReplaceAll(text, s.Home, "~") }

// write creates a file under the throwaway home and returns its path.
func (s *Stage) write(name, content string) (string, error) {
	path := filepath.Join(s.Home, filepath.FromSlash(name))
	return path, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
}

// run runs Warden with some input, and returns both output streams and the exit code.
func (s *Stage) run(ctx context.Context, stdin string, args ...string) (output string, code int, err error) {
	cmd := exec.CommandContext(ctx, s.Warden, args...)
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return string(out), exit.ExitCode(), nil
	}
	return string(out), 0, err
}

// start returns a client of `warden serve`, which knows it as the named agent.
func (s *Stage) start(ctx context.Context, agent, dir string, flags ...string) (*mcp.Client, error) {
	server := mcp.Endpoint{Argv: append([]string{s.Warden, "serve"}, flags...), Dir: dir, Env: append(os.Environ(), "WARDEN_AGENT="+agent)}
	return mcp.Connect(ctx, server, mcp.Options{})
}

func callTool(ctx context.Context, client *mcp.Client, tool, arguments string) (jsontext.Value, error) {
	return client.Request(ctx, mcp.CallTool, fmt.Appendf(nil, `{"name":%q,"arguments":%s}`, tool, arguments))
}

// hook tells the hook of an event in dir, as Claude Code would, and returns its reply.
func (s *Stage) hook(ctx context.Context, session, dir, event, members string) (reply string, err error) {
	payload := fmt.Sprintf(`{"hook_event_name":%q,"session_id":%q,"cwd":%s,%s}`, event, session, mcp.Quote(dir), members)
	reply, _, err = s.run(ctx, payload, "hook", "claude-code")
	return reply, err
}

// bash returns the members of an event about a command, which is only ever text.
func bash(command string) string {
	return fmt.Sprintf(`"tool_name":"Bash","tool_input":{"command":%q}`, command)
}
