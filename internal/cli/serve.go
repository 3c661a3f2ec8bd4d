package cli

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"warden/internal/cli/term"
	"warden/internal/config"
	"warden/internal/gateway"
	"warden/internal/guard"
	"warden/internal/hook/session"
	"warden/internal/ledger"
	"warden/internal/ledger/task"
	"warden/internal/mcp"
	"warden/internal/mcp/httpserve"
	"warden/internal/plain"
	"warden/internal/setup/migrate"
)

// A service says what `serve` shows to an agent.
type service struct {
	server string   // one registered server, under its own names
	tools  []string // or sets of Warden's own tools; or else the five
	shared bool     // by several agents
}

func serveCommand() *cobra.Command {
	var s service
	var shared httpserve.Options
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve MCP: every registered server and skill behind five tools",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := untilSignalled(cmd.Context())
			defer stop()
			if cmd.Flags().Changed("http") {
				return s.share(ctx, shared)
			} else if shared.Cert != "" || shared.Hosts != nil {
				return config.Invalid("--tls-cert, --tls-key and --allow-host go with --http")
			}
			server, done, err := s.open(ctx, ledger.SessionAgent())
			if err != nil {
				return err
			}
			defer done()
			if term.IsTerminal(os.Stdin) {
				warn("serving MCP on stdin; an assistant is meant to start this. Ctrl-C stops it.")
			}
			client, restore := mcp.Stdio()
			defer restore()
			return server.Serve(ctx, client)
		},
	}
	cmd.Flags().StringVar(&s.server, "server", "", "show one registered `server` under its own tool names")
	cmd.Flags().StringSliceVar(&s.tools, "tools", nil, "show Warden's own tools directly: constitution, session")
	cmd.Flags().StringVar(&shared.Address, "http", "", "serve the agents that have a token at this `port` of loopback, or host:port")
	cmd.Flags().StringVar(&shared.Cert, "tls-cert", "", "the certificate `file`, required off loopback")
	cmd.Flags().StringVar(&shared.Key, "tls-key", "", "its key `file`")
	cmd.Flags().StringSliceVar(&shared.Hosts, "allow-host", nil, "further host `names` that agents use, as behind a reverse proxy")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	cmd.MarkFlagsMutuallyExclusive("server", "tools")
	_ = cmd.RegisterFlagCompletionFunc("server", completeServers)
	return cmd
}

// share serves any number of agents over HTTP.
func (s service) share(ctx context.Context, opts httpserve.Options) error {
	if s.shared = true; slices.Contains(s.tools, "session") {
		return config.Invalid("the session tools would show one agent the work of another, so they are not served over HTTP")
	}
	// What would fail for every agent fails now.
	if _, err := config.Load(); err != nil {
		return err
	}
	if s.server != "" || len(s.tools) > 0 {
		_, done, err := s.open(ctx, ledger.SessionAgent())
		if err != nil {
			return err
		}
		done()
	}
	opts.Open, opts.Warn = s.open, warn
	front, err := httpserve.Listen(opts)
	if err != nil {
		return err
	}
	term.Stderr().Printf("Serving MCP at %s\n", front.URL)
	return front.Serve(ctx)
}

// open returns the MCP server for one agent, and a function that stops all it has started.
func (s service) open(ctx context.Context, agent string) (_ *mcp.Server, done func(), err error) {
	path, closeLogs, err := openPath(agent)
	if err != nil {
		return nil, nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	closePath := func() { stop(); closeLogs() }
	defer func() {
		if err != nil {
			closePath()
		}
	}()
	if path.Ledger.Shared() {
		go applyRemoteApprovals(ctx, path.Ledger)
	}
	switch {
	case s.server != "":
		entry, err := gateway.Find(path.Project, s.server)
		if err != nil {
			return nil, nil, err
		}
		server := path.Registered(entry)
		return server.Relay(), func() { server.Close(); closePath() }, nil
	case len(s.tools) > 0:
		tools, err := ownTools(path, s.tools)
		return gateway.Direct(path, tools), closePath, err
	}
	g, err := s.gateway(path)
	if err != nil {
		return nil, nil, err
	}
	g.Warm(ctx)
	return g.Server, func() { g.Close(); closePath() }, nil
}

func openPath(agent string) (_ *guard.Path, done func(), err error) {
	l, err := ledger.Open(".")
	if err != nil {
		return nil, nil, err
	}
	path, err := guard.NewPath(l.As(agent), warn)
	if err != nil {
		return nil, nil, errors.Join(err, l.Close())
	}
	return path, func() { _, _ = path.Close(), l.Close() }, nil
}

func (s service) gateway(path *guard.Path) (*gateway.Gateway, error) {
	sets := []string{"constitution"}
	if !s.shared {
		sets = append(sets, "session")
	}
	tools, err := ownTools(path, sets)
	if err != nil {
		return nil, err
	}
	g, err := gateway.New(path, tools)
	if err == nil {
		migrate.Serve(g)
	}
	return g, err
}

// ownTools returns the named sets of Warden's own tools.
func ownTools(path *guard.Path, sets []string) (tools []mcp.Tool, err error) {
	for _, set := range slices.Compact(slices.Sorted(slices.Values(sets))) {
		switch set {
		case "constitution":
			tools = append(tools, task.Tools(path.Ledger)...)
		case "session":
			tools = append(tools, session.Tools(".")...)
		default:
			return nil, config.Invalid("--tools takes constitution and session, not %q", set)
		}
	}
	return tools, nil
}

// warn tells the person something that may quote a server.
func warn(message string) { term.Stderr().Warnf("%s", plain.Text(message)) }
