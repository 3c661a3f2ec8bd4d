package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"warden/internal/cli/term"
	"warden/internal/clients"
	"warden/internal/config"
	"warden/internal/plain"
	"warden/internal/sandbox"
	"warden/internal/setup"
	"warden/internal/setup/packs"
)

func addCommand() *cobra.Command {
	var (
		c           consent
		a           setup.Addition
		listClients bool
	)
	cmd := &cobra.Command{
		Use:   "add PACK|PACKAGE[@VERSION] [to CLIENT] [-- ARGUMENT...]",
		Short: "Install a server, pinned and in a sandbox",
		Long: `Install one release of a server without running its install scripts, start it in a
sandbox, pin what it declares and, if you agree, register it. A pack gets the grants that
'warden packs show' lists; any other npm package gets only what the --allow flags add.
Without a client, the server is found through Warden's five tools.
'warden unwrap' takes it out of a client, and 'warden remove' out of the registry.`,
		Example: `  warden add slack to claude-desktop
  warden add filesystem to codex --allow-write ~/notes
  warden add @scope/server@1.2.3 --allow-host api.example.com --allow-env SCOPE_KEY`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if listClients && len(args) == 0 {
				return printClients(cmd, false)
			}
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args, a.Args = args[:dash], args[dash:]
			}
			if len(args) == 3 && args[1] == "to" {
				a.Target.Client = args[2]
			} else if len(args) != 1 || listClients {
				return config.Invalid("usage: warden %s", cmd.Use)
			}
			if a.Pack, err = packs.Named(args[0]); err != nil {
				return err
			}
			return runAdd(cmd.Context(), c, &a)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&a.Name, "name", "", "the server's `name` (default: the pack's or package's)")
	flags.StringArrayVar(&a.Extra.Read, "allow-read", nil, "also let it read this `path` (repeatable)")
	flags.StringArrayVar(&a.Extra.Write, "allow-write", nil, "also let it write this `path` (repeatable)")
	flags.StringSliceVar(&a.Extra.Hosts, "allow-host", nil, "also let it reach this `host` (repeatable)")
	flags.StringSliceVar(&a.Extra.Env, "allow-env", nil, "also pass it the variable of this `name` (repeatable)")
	flags.StringVar(&a.Data, "data", "", "the `folder` that it works on, or keeps its data in")
	flags.StringVar(&a.Runtime, "runtime", "", "a `folder` that has the package, or a new one to install it in")
	flags.StringVar(&a.PolicyFile, "policy", "", "a policy `file` to start from; if it is new, it gets a copy of the policy")
	flags.BoolVar(&listClients, "list-clients", false, "list the clients")
	scopeFlags(cmd, &a.Target)
	backendFlag(cmd, &a.Extra.Backend)
	c.addFlags(cmd)
	return cmd
}

func runAdd(ctx context.Context, c consent, a *setup.Addition) error {
	if err := c.recover(); err != nil {
		return err
	}
	if err := a.Check(ctx); err != nil {
		return err
	}
	out, verdict := term.Stdout(), "The sandbox works; nothing was installed or started"
	if !c.dryRun {
		if err := prepareAddition(ctx, out, a); err != nil {
			return err
		}
		verdict = fmt.Sprintf("It starts in this sandbox, and offers %d tools", a.Tools)
	}
	own, client, err := a.Plans()
	if err != nil {
		return err
	} else if own.Empty() && client.Empty() {
		out.Println("Nothing to change.")
		return nil
	}
	printSandbox(out, sandbox.Options{Policy: a.Policy, Argv: a.Entry.Argv()}, a.Backend, verdict)
	printPlan(out, own.And(client), c.dryRun)
	if agreed, err := c.ask("Go ahead?"); !agreed {
		return err
	}
	if err := a.Apply(own, client); err != nil {
		return err
	}
	next := "An assistant with Warden's five tools finds it at once"
	if a.Target.Client != "" {
		next = fmt.Sprintf("Restart the client. To undo: warden unwrap --client %s --server %s", a.Target.Client, plain.ShellWord(a.Entry.Name))
	}
	out.Printf("\n%s Added %s. %s\n", out.Mark(true), plain.Line(a.Entry.Name), plain.Line(next))
	for _, line := range slices.DeleteFunc([]string{a.Advice(), a.Pack.Note}, func(s string) bool { return s == "" }) {
		out.Println(plain.Line(line))
	}
	return nil
}

func prepareAddition(ctx context.Context, out *term.Printer, a *setup.Addition) error {
	ctx, stop := untilSignalled(ctx)
	defer stop()
	if err := out.Step(1, 2, "Preparing "+a.Pack.String(), func() error { return a.Install(ctx) }); err != nil {
		return err
	}
	defer out.Println()
	return out.Step(2, 2, "Starting it in its sandbox", func() error { return a.Try(ctx) })
}

func clientsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "clients", Short: "List the clients whose servers Warden can protect", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return printClients(cmd, asJSON) },
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func printClients(cmd *cobra.Command, asJSON bool) error {
	type row struct {
		ID        string   `json:"id"`
		Name      string   `json:"name"`
		Installed bool     `json:"installed"`
		Scopes    []string `json:"scopes"`
		File      string   `json:"file"`
	}
	var rows []row
	for _, c := range clients.All() {
		r := row{ID: c.ID, Name: c.Name, Installed: c.Installed()}
		for _, scope := range []string{clients.User, clients.Project, clients.Local} {
			if s, err := c.Source(scope, "."); err == nil {
				if r.Scopes = append(r.Scopes, scope); scope == clients.User {
					r.File = s.Path
				}
			}
		}
		rows = append(rows, r)
	}
	if rows = append(rows, row{ID: setup.Generic, Name: "Any other, with --config"}); asJSON {
		return printJSON(rows)
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tCLIENT\tFOUND\tSCOPES\tFILE")
	for _, r := range rows {
		found := ""
		if r.Installed {
			found = "yes"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", r.ID, r.Name, found, strings.Join(r.Scopes, ", "), plain.Line(setup.Short(r.File)))
	}
	return table.Flush()
}
