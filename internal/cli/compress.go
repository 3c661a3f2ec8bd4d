package cli

import (
	"os"
	"time"

	"github.com/spf13/cobra"

	"warden/internal/cli/term"
	"warden/internal/config"
	"warden/internal/hook/compress"
	"warden/internal/hook/rules"
)

func compressCommand() *cobra.Command {
	var (
		call     compress.Call
		patience time.Duration
	)
	cmd := &cobra.Command{
		Use:     "compress --command CMD --exit-code N",
		Short:   "Shorten a command's output, read from stdin, keeping every error",
		Example: "  go test -v ./... 2>&1 | warden compress --command 'go test -v ./...'",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if call.Lines < 10 {
				return config.Invalid("--lines must be at least 10")
			}
			if term.IsTerminal(os.Stdin) {
				return config.Invalid("compress reads a command's output from stdin: pipe it in")
			}
			set := rules.Load(".")
			for _, problem := range set.Problems {
				term.Stderr().Warnf("%v", problem)
			}
			call.Filters = set.Filters
			// A command stopped at its time limit has often printed the reason.
			ctx, stop := untilSignalled(cmd.Context())
			defer stop()
			return compress.Copy(ctx, os.Stdout, os.Stdin, call, patience)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&call.Command, "command", "", "the `command` line that printed the text; it is not run")
	flags.IntVar(&call.ExitCode, "exit-code", compress.UnknownExit, "its exit `status`, or -1 if unknown")
	flags.IntVar(&call.Lines, "lines", compress.DefaultLines, "tolerate about `N` routine lines")
	flags.DurationVar(&patience, "piped", 0, "the command is still running: stop holding its output back after this `time`")
	return cmd
}
