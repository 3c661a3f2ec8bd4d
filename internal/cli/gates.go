package cli

import (
	"context"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"warden/internal/cli/term"
	"warden/internal/config"
	"warden/internal/ledger"
	"warden/internal/ledger/gate"
	"warden/internal/ledger/history"
	"warden/internal/plain"
)

func gatesCommand() *cobra.Command {
	var asJSON, wait bool
	cmd := &cobra.Command{
		Use:   "gates [GATE]",
		Short: "List the requests that wait for a person, or show one and its verdict",
		Args:  cobra.MaximumNArgs(1),
		RunE: withLedger(func(ctx context.Context, l *ledger.Ledger, args []string) error {
			if len(args) == 1 {
				return showOneGate(ctx, l, args[0], asJSON, wait)
			} else if wait {
				return config.Invalid("--wait needs the id of a gate")
			}
			return listGates(ctx, l, asJSON)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&wait, "wait", false, "wait for the gate's verdict, and exit with 1 unless it is approved")
	return cmd
}

func showOneGate(ctx context.Context, l *ledger.Ledger, id string, asJSON, wait bool) error {
	get := gate.Get
	if wait {
		get = gate.Wait
	}
	g, err := get(ctx, l, strings.ToUpper(id))
	if err != nil {
		return err
	}
	if asJSON {
		err = printJSON(g)
	} else {
		err = showGate(ctx, term.Stdout(), l, &g)
	}
	if err == nil && wait && g.Status != gate.Approved {
		return exit(exitFailure)
	}
	return err
}

func listGates(ctx context.Context, l *ledger.Ledger, asJSON bool) error {
	list := gate.Summaries
	if asJSON {
		list = gate.List
	}
	gates, err := list(ctx, l)
	if err != nil {
		return err
	}
	resets, err := history.Resets(ctx, l)
	if err != nil {
		return err
	}
	for _, warning := range resets {
		term.Stderr().Warnf("%s", warning)
	}
	if asJSON {
		return printJSON(gates)
	}
	out := term.Stdout()
	if len(gates) == 0 {
		out.Println("Nothing waits for you.")
	} else {
		table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "GATE\tSTATUS\tKIND\tAGE\tPROJECT\tAGENT\tREQUEST")
		for _, g := range gates {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", g.ID, g.Status, gateText(g.Kind, 20), roughAge(time.Since(g.Opened)),
				gateText(g.Project[strings.LastIndexByte(g.Project, '/')+1:], 24), gateText(g.Agent, 24), gateText(g.Summary, 100))
		}
		if err := table.Flush(); err != nil {
			return err
		}
		id := gates[len(gates)-1].ID
		out.Printf("\nReview and sign with %s or %s.\n", out.Cyan("warden approve "+id), out.Cyan("warden reject "+id))
	}
	unapplied, err := gate.Unapplied(ctx, l)
	for _, g := range unapplied {
		if effectOf(g.Kind).apply != nil {
			out.Printf("%s is approved but not yet applied on this machine; %s does that.\n", g.ID, out.Cyan("warden approve "+g.ID))
		}
	}
	return err
}

// gateText makes an agent's words safe for one line, and shows what they hide.
func gateText(text string, n int) string { return plain.Line(plain.Reveal(plain.Clip(text, n))) }

func roughAge(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(0, d/time.Second))
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return fmt.Sprintf("%dd", d/(24*time.Hour))
}
