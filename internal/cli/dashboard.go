package cli

import (
	"context"

	"github.com/spf13/cobra"

	"warden/internal/cli/term"
	"warden/internal/dashboard"
	"warden/internal/ledger"
	"warden/internal/plain"
)

func dashboardCommand() *cobra.Command {
	var port uint16
	var open bool
	cmd := &cobra.Command{
		Use:   "dashboard",
		Short: "Watch gates, servers, sessions and the ledger in a browser",
		Args:  cobra.NoArgs,
		RunE: withLedger(func(ctx context.Context, l *ledger.Ledger, _ []string) error {
			ctx, stop := untilSignalled(ctx)
			defer stop()
			server, err := listenDashboard(l, port)
			if err != nil {
				return err
			}
			if open {
				term.Browse(server.Link())
			}
			return server.Serve(ctx)
		}),
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "listen on this `port` of 127.0.0.1 (default 4173, or another if that is taken)")
	cmd.Flags().BoolVar(&open, "open", false, "open the link in your browser")
	return cmd
}

func listenDashboard(l *ledger.Ledger, port uint16) (*dashboard.Server, error) {
	server, err := dashboard.Listen(l, port)
	if err != nil {
		return nil, err
	}
	out := term.Stdout()
	out.Println(out.Cyan(server.Link()))
	term.Stderr().Printf("Showing %s, read-only, to whoever has that link. Ctrl-C stops it.\n", plain.Line(l.String()))
	return server, nil
}
