package cli

import (
	"bufio"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"warden/internal/audit"
	"warden/internal/cli/term"
	"warden/internal/config"
	"warden/internal/plain"
)

func logsCommand() *cobra.Command {
	var (
		path   string
		asJSON bool
		query  audit.Query
	)
	cmd := &cobra.Command{
		Use:   "logs",
		Short: "Show calls, and what sandboxes blocked",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !cmd.Flags().Changed("tail") {
				query.Tail = audit.All
			} else if query.Tail < 0 {
				return config.Invalid("--tail cannot be negative")
			}
			out := term.Stdout()
			if !query.Follow {
				buffered := bufio.NewWriterSize(os.Stdout, 64<<10)
				defer buffered.Flush()
				out.Writer = buffered
			}
			err := audit.Show(cmd.Context(), cmp.Or(path, audit.Path()), query, func(e audit.Event) {
				if !asJSON {
					printAuditEvent(out, e)
				} else if line, err := json.Marshal(e); err == nil {
					out.Printf("%s\n", plain.JSON(line))
				}
			})
			if errors.Is(err, fs.ErrNotExist) {
				if !asJSON {
					out.Println("no audit events recorded yet")
				}
				return nil
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&path, "log", "", "read this `file` instead of the audit log")
	flags.IntVarP(&query.Tail, "tail", "n", 0, "show only the last `N` events")
	flags.BoolVarP(&query.Follow, "follow", "f", false, "wait for new events")
	flags.StringVar(&query.Server, "server", "", "show only this server's events")
	flags.BoolVar(&query.Blocked, "blocked", false, "show only what was blocked")
	flags.BoolVar(&asJSON, "json", false, "print JSON Lines")
	return cmd
}

func printAuditEvent(out *term.Printer, e audit.Event) {
	verdict := out.Green("ALLOWED")
	if !e.Allowed {
		verdict = out.Red("BLOCKED")
	}
	what := e.Type + " " + e.Action + " " + e.Resource
	if e.Server != "" {
		what = "[" + e.Server + "] " + what
	}
	if why := cmp.Or(e.Reason, e.Rule); why != "" {
		what += " (" + why + ")"
	}
	out.Printf("%s %s %s %s\n", out.Dim(e.Timestamp.Local().Format(time.DateTime)), out.Mark(e.Allowed), verdict, plain.Line(plain.Reveal(what)))
	if e.Remedy != "" {
		out.Printf("    %s\n", out.Cyan(plain.Line(plain.Reveal(e.Remedy))))
	}
}
