// Package cli turns flags into calls and results into text. It holds no logic of its own.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"warden/internal/cli/term"
	"warden/internal/config"
	"warden/internal/hook/event"
	"warden/internal/plain"
	"warden/internal/sandbox"
)

// The exit codes besides 0.
const (
	exitFailure = 1 // a negative verdict, or a failure at run time
	exitUsage   = 2 // bad usage or input
)

// An exitError ends Warden with a chosen code. Without an err it prints nothing.
type exitError struct {
	code int
	err  error
}

func (e *exitError) Error() string {
	if e.err == nil {
		return fmt.Sprintf("exit status %d", e.code)
	}
	return e.err.Error()
}

func (e *exitError) Unwrap() error { return e.err }

// exit ends a command that has already said all it has to say.
func exit(code int) error {
	if code == 0 {
		return nil
	}
	return &exitError{code: code}
}

// Main runs one command line and returns its exit code.
func Main(args []string) int {
	if code, ran := sandbox.Reenter(args); ran {
		return code
	}
	switch {
	case len(args) == 0 && isPipe(os.Stdin):
		args = []string{"serve"}
	case len(args) == 1 && slices.Contains([]string{"--version", "-version", "-v"}, args[0]):
		args = []string{"version"}
	}
	// A hook runs on every tool call, so it does not wait for the other commands to be set up.
	if len(args) == 2 && args[0] == "hook" && slices.Contains(event.Hosts(), event.Host(args[1])) && !term.IsTerminal(os.Stdin) {
		if err := runHook(event.Host(args[1])); err != nil {
			term.Stderr().Warnf("%v", err)
			return exitFailure
		}
		return 0
	}
	root := Root(args)
	// Cobra's own errors, which all come before a command starts, are about usage.
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
			return err
		}
		started = true
		if debug, _ := root.PersistentFlags().GetBool("debug"); debug {
			slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelDebug})))
			slog.Debug("starting", "command", cmd.CommandPath(), "version", config.Version, "config", config.Dir(), "state", config.StateDir())
		}
		welcome(cmd)
		return nil
	}
	cmd, err := root.ExecuteContextC(context.Background())
	if err == nil {
		return 0
	}
	code := exitFailure
	if chosen, ok := errors.AsType[*exitError](err); ok {
		if code = chosen.code; chosen.err == nil {
			return code
		}
	} else if _, ok := errors.AsType[*config.InputError](err); ok || !started {
		code = exitUsage
	}
	stderr := term.Stderr()
	stderr.Warnf("%s", plain.Text(err.Error()))
	if !started {
		stderr.Printf("Run '%s --help' for usage.\n", cmd.CommandPath())
	}
	return code
}

// stopSignals returns the signals that tell Warden to stop. A hang-up does not under nohup.
func stopSignals() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) {
		return []os.Signal{os.Interrupt, syscall.SIGTERM}
	}
	return []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
}

// untilSignalled ends ctx when Warden is told to stop, so that it can stop its servers first.
func untilSignalled(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, stopSignals()...)
}

// isPipe reports whether a program, rather than a person or a file, is at the other end of f.
func isPipe(f *os.File) bool {
	info, err := f.Stat()
	return err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0
}

// Root returns the tree of commands, ready to execute args.
func Root(args []string) *cobra.Command {
	cobra.EnableCommandSorting = false
	cobra.MousetrapHelpText = "" // Its check lists every process, on each run.
	root := &cobra.Command{
		Use:   "warden",
		Short: "Stand between a coding agent and everything it can touch",
		Long: `Warden stands between a coding agent and everything it can touch.

New here? Try 'warden demo', then 'warden setup'. 'warden gates' shows what waits for you.`,
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			term.Stderr().Banner(config.Version)
			cmd.SetOut(os.Stderr)
			_ = cmd.Help()
			return exit(exitFailure)
		},
	}
	for _, g := range needed(args) {
		root.AddGroup(&cobra.Group{ID: g.id, Title: g.title})
		for _, c := range g.commands {
			cmd := c.build()
			cmd.GroupID = g.id
			root.AddCommand(cmd)
		}
		root.SetHelpCommandGroupID(g.id) // These two end up in the last group.
		root.SetCompletionCommandGroupID(g.id)
	}
	root.PersistentFlags().Bool("debug", false, "log decisions to stderr")
	root.SetArgs(spread(root, args))
	return root
}

// parent returns a command that only holds others, and refuses a name that is none of theirs.
func parent(use, short string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cmd.SetOut(os.Stderr)
			_ = cmd.Help()
			return exit(exitUsage)
		},
	}
	cmd.AddCommand(children...)
	return cmd
}

// printJSON writes v to stdout, indented.
func printJSON(v any) error {
	data, err := json.Marshal(v, json.Deterministic(true), jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	_, err = os.Stdout.Write(append(plain.JSON(data), '\n'))
	return err
}
