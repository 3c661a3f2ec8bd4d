package cli

import (
	"os"

	"github.com/spf13/cobra"

	"warden/internal/cli/term"
	"warden/internal/finding"
	"warden/internal/plain"
	"warden/internal/setup"
)

func scopeFlags(cmd *cobra.Command, t *setup.Target) {
	cmd.Flags().StringVar(&t.Scope, "scope", "", "user, project, or for Claude Code also local")
	cmd.Flags().StringVar(&t.Config, "config", "", "the client's `file`, if it is not the usual one")
}

// entryFlags name a client and, unless server is nil, one of its servers.
func entryFlags(cmd *cobra.Command, t *setup.Target, server *string) {
	cmd.Flags().StringVar(&t.Client, "client", "", "the client's `id`, as in 'warden clients'")
	if _ = cmd.MarkFlagRequired("client"); server != nil {
		cmd.Flags().StringVar(server, "server", "", "the server's `name` in that client")
		_ = cmd.MarkFlagRequired("server")
	}
	scopeFlags(cmd, t)
}

func wrapCommand() *cobra.Command {
	var (
		c consent
		w setup.Wrapping
	)
	cmd := &cobra.Command{
		Use:   "wrap --client CLIENT --server NAME --policy FILE",
		Short: "Put one of a client's servers in a sandbox of your own",
		Long: `Make a client start one server through 'warden run', with the policy's digest pinned.
Only the entry's command and arguments change. After editing the policy, wrap again.`,
		Example: "  warden wrap --client cursor --server notes --policy notes.yaml",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := c.recover(); err != nil {
				return err
			}
			p, warnings, err := w.Plan(cmd.Context())
			if err != nil {
				return err
			}
			for _, warning := range warnings {
				warn(warning)
			}
			applied, err := c.apply(p)
			if out := term.Stdout(); applied && !p.Empty() && w.Output == "" {
				out.Printf("\n%s Wrapped %s. Restart the client. 'warden unwrap' undoes this.\n", out.Mark(true), plain.Line(w.Server))
			}
			return err
		},
	}
	entryFlags(cmd, &w.Target, &w.Server)
	cmd.Flags().StringVar(&w.Policy, "policy", "", "the policy `file`")
	cmd.Flags().StringVar(&w.Binary, "warden-bin", "", "the `program` that the client is to start (default: this one)")
	cmd.Flags().BoolVar(&w.UsePolicyCommand, "use-policy-command", false, "run the policy's command instead of the entry's")
	cmd.Flags().StringVarP(&w.Output, "output", "o", "", "write the result to this new `file`, and leave the client's as it is")
	backendFlag(cmd, &w.Backend)
	c.addFlags(cmd)
	_ = cmd.MarkFlagRequired("policy")
	return cmd
}

func unwrapCommand() *cobra.Command {
	var (
		c      consent
		target setup.Target
		server string
	)
	cmd := &cobra.Command{
		Use:   "unwrap --client CLIENT --server NAME",
		Short: "Take back what wrap or add did to a client's server",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if err := c.recover(); err != nil {
				return err
			}
			out := term.Stdout()
			u, err := setup.PlanUnwrap(target, server)
			if err != nil {
				return err
			} else if u == nil {
				out.Printf("Nothing to change: %s is not wrapped.\n", plain.Line(server))
				return nil
			}
			printList(out, "Plan", []string{u.Summary})
			if agreed, err := c.ask("Go ahead?"); !agreed {
				return err
			}
			notes, err := u.Run()
			if printList(out, "Left as it is", notes); err == nil {
				out.Printf("\n%s Done. Restart the client.\n", out.Mark(true))
			}
			return err
		},
	}
	entryFlags(cmd, &target, &server)
	c.addFlags(cmd)
	return cmd
}

func inventoryCommand() *cobra.Command {
	var target setup.Target
	cmd := &cobra.Command{
		Use:   "inventory --client CLIENT",
		Short: "Print a line of JSON for each of a client's servers: wrapped or not",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			entries, err := target.Entries()
			states := setup.States(entries)
			for i, e := range entries {
				line := struct {
					Name  string `json:"name"`
					State string `json:"state"`
					Scope string `json:"scope"`
				}{e.Name, states[i], e.Source.Scope}
				if err := finding.WriteLine(os.Stdout, line); err != nil {
					return err
				}
			}
			return err
		},
	}
	entryFlags(cmd, &target, nil)
	return cmd
}
