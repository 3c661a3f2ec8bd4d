package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"warden/internal/cli/term"
	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/plain"
	"warden/internal/sandbox"
	"warden/internal/setup"
	"warden/internal/setup/foreign"
)

func foreignGatewayCommand() *cobra.Command {
	return parent("gateway", "Sandbox the servers of another gateway",
		foreignInitCommand(), foreignRunCommand(), foreignWrapCommand(), foreignListCommand())
}

// foreignCommand returns a command that works on a gateway's file.
func foreignCommand(name, short string, run func(*cobra.Command, *foreign.Config, []string) error) *cobra.Command {
	var file, policies string
	cmd := &cobra.Command{
		Use: name + " --config FILE --policies DIR", Short: short, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := foreign.Read(file, policies)
			if err != nil {
				return err
			}
			return run(cmd, c, args)
		},
	}
	cmd.Flags().StringVar(&file, "config", "", "the gateway's JSON or YAML `file`")
	cmd.Flags().StringVar(&policies, "policies", "", "the `folder` of policies, NAME.yaml for each server")
	if _ = cmd.MarkFlagRequired("config"); name != "list" {
		_ = cmd.MarkFlagRequired("policies")
	}
	return cmd
}

func foreignInitCommand() *cobra.Command {
	return foreignCommand("init", "Write a policy that grants no file or host for each local server that has none",
		func(_ *cobra.Command, c *foreign.Config, _ []string) error {
			out := term.Stdout()
			for _, s := range c.Servers {
				state := "skipped: it has no command to sandbox"
				if s.Command != "" {
					written, err := c.Init(s)
					if err != nil {
						return err
					}
					if state = "kept " + c.Policy(s.Name); written {
						state = "wrote " + c.Policy(s.Name)
					}
				}
				out.Printf("%s: %s\n", plain.Line(s.Name), plain.Line(state))
			}
			out.Println("Add what each server needs; 'warden gateway run --approve' asks as it goes.")
			return nil
		})
}

func foreignRunCommand() *cobra.Command {
	var server string
	var r runFlags
	cmd := foreignCommand("run", "Run one of its servers in its sandbox", func(cmd *cobra.Command, c *foreign.Config, args []string) error {
		l, err := c.Launch(server)
		if err != nil {
			return err
		}
		o, _ := new(launchFlags).prepare(append(l.Argv, args...))
		o.Policy, o.Environ, o.Server = l.Policy, l.Environ, server
		if l.Dir != "" {
			if err := os.Chdir(config.Absolute(l.Dir)); err != nil {
				return err
			}
		}
		return r.run(cmd.Context(), o)
	})
	cmd.Use, cmd.Args = cmd.Use+" --server NAME [-- ARGUMENT...]", cobra.ArbitraryArgs
	cmd.Flags().StringVar(&server, "server", "", "the server's `name`")
	r.register(cmd)
	_ = cmd.MarkFlagRequired("server")
	return cmd
}

func foreignWrapCommand() *cobra.Command {
	var binary, backend, output string
	cmd := foreignCommand("wrap", "Print its file, with each local server started in its sandbox", func(cmd *cobra.Command, c *foreign.Config, _ []string) error {
		backend, err := sandbox.Backend(backend)
		if err != nil {
			return err
		}
		self, _ := os.Executable() // The gateway may run elsewhere, so a named one is taken as it is.
		text, err := c.Wrapped(cmp.Or(binary, self), backend)
		switch {
		case err != nil:
			return err
		case output == "":
			_, err = cmd.OutOrStdout().Write(text)
			return err
		case setup.SameFile(output, c.Path):
			return config.Invalid("--output must be another file than --config")
		}
		return durable.WriteFile(output, text, 0o600)
	})
	cmd.Flags().StringVar(&binary, "warden-bin", "", "the `program` that the gateway is to start (default: this one)")
	cmd.Flags().StringVarP(&output, "output", "o", "", "write to this `file`")
	backendFlag(cmd, &backend)
	return cmd
}

func foreignListCommand() *cobra.Command {
	return foreignCommand("list", "List its servers, and which have a policy", func(cmd *cobra.Command, c *foreign.Config, _ []string) error {
		table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "SERVER\tKIND\tPOLICY")
		for _, s := range c.Servers {
			kind, policy := c.Describe(s)
			fmt.Fprintln(table, strings.Join([]string{plain.Line(s.Name), kind, plain.Line(policy)}, "\t"))
		}
		return table.Flush()
	})
}
