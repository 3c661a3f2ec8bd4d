package cli

import (
	"errors"
	"os"
	"os/signal"

	"github.com/spf13/cobra"

	"warden/internal/cli/term"
	"warden/internal/config"
	"warden/internal/guard"
	"warden/internal/ledger"
	"warden/internal/mcp"
)

// exitAborted is the exit code of a strict guard that gave up.
const exitAborted = 3

func guardCommand() *cobra.Command {
	var (
		c       guard.Command
		shared  scanFlags
		headers []string
		record  string
	)
	cmd := &cobra.Command{
		Use:   "guard [flags] -- COMMAND...",
		Short: "Stand between a client and one server: lock, policy and result scan",
		Long: `Stand between a client and one server. The lock is enforced on every list and call, the policy
on arguments, and every result is scanned. Exits with the server's code, or with 2 if it cannot start.`,
		Example: `  warden guard --lock warden.lock --policy policy.yaml -- node server.js`,
		RunE: func(cmd *cobra.Command, argv []string) (err error) {
			if (len(argv) == 0) == (c.Server.URL == "") {
				return config.Invalid("give the server's command after --, or its --url")
			}
			if c.MaxMessage < 1 || c.MaxInflight < 1 {
				return config.Invalid("--max-frame-bytes and --max-inflight must be at least 1")
			}
			if len(argv) > 0 {
				c.Server.Command, c.Server.Args = argv[0], argv[1:]
			}
			if c.Server.Headers, err = config.ParseHeaders(headers); err != nil {
				return err
			}
			code, err := runGuard(cmd, &c, shared, record)
			if errors.Is(err, guard.ErrAborted) {
				term.Stderr().Printf("{\"event\":\"strict_abort\",\"site\":%q,\"tool\":null,\"exc_type\":\"FrameCap\",\"rpc_id\":null}\n", guard.FrameCapSite)
				return exit(exitAborted)
			} else if err != nil {
				return err
			}
			return exit(code)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&c.Lock, "lock", "", "hold the server to this lock `file`")
	flags.StringVar(&c.Policy, "policy", "", "check arguments against this `file`, and confine the server if it has a sandbox section")
	flags.StringVar(&c.Server.URL, "url", "", "reach the server at this `URL`")
	flags.StringArrayVarP(&headers, "header", "H", nil, "send this header with --url, as `K=V`")
	flags.BoolVar(&c.Redact, "redact-secret-echo", false, "replace a secret in a result instead of refusing the result")
	flags.StringVar(&record, "record", "", "write calls and answers, less their secrets, to this `file`")
	flags.IntVar(&c.MaxMessage, "max-frame-bytes", mcp.MaxMessage, "end the session at a message over `N` bytes")
	flags.IntVar(&c.MaxInflight, "max-inflight", 1024, "refuse more than `N` open requests")
	flags.BoolVar(&c.Strict, "strict-frame-cap", false, "exit with 3 at a message that is too large")
	shared.add(flags)
	shared.addBlocking(flags)
	// Flags of mcp-warden that ask for what is always so here.
	for _, name := range []string{"strict", "quiet", "no-banner", "allow-degraded-platform"} {
		flags.Bool(name, false, "")
		_ = flags.MarkHidden(name)
	}
	return cmd
}

func runGuard(cmd *cobra.Command, c *guard.Command, flags scanFlags, record string) (code int, err error) {
	path, done, err := openPath(ledger.SessionAgent())
	if err != nil {
		return 0, err
	}
	defer done()
	if path.Scanner, c.Log, err = flags.open(); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, c.Log.Close(c.Inspected())) }()
	if record != "" {
		if c.Record, err = os.OpenFile(record, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600); err != nil {
			return 0, &config.InputError{Err: err}
		}
		defer c.Record.Close()
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, stopSignals()...)
	client, restore := mcp.Stdio()
	defer restore()
	client.Limit = c.MaxMessage
	return path.Guard(cmd.Context(), c, client, signals)
}
