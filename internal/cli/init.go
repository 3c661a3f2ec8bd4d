package cli

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"warden/internal/cli/term"
	"warden/internal/clients"
	"warden/internal/config"
	"warden/internal/sandbox/trace"
	"warden/internal/setup"
)

type blockOptions struct {
	consent
	scope, file   string
	print, remove bool
}

func initCommand() *cobra.Command {
	var (
		block       blockOptions
		log, output string
	)
	cmd := &cobra.Command{
		Use:   "init [-- COMMAND...]",
		Short: "Set up this project, write the instruction block, or draft a policy from a trace",
		Long: `Alone, init makes .warden/, adds a line to .gitignore and prints an MCP configuration.
With --scope, --file, --print, --remove or --yes, it handles only the block that tells
an agent to look behind Warden's five tools. With --log, --output or a command, it
only drafts a sandbox policy from a trace.`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
				return errors.New("a command goes after --")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			given := func(names ...string) bool { return slices.ContainsFunc(names, cmd.Flags().Changed) }
			forBlock, forPolicy := given("scope", "file", "print", "remove", "yes"), given("log", "output") || len(args) > 0
			if !block.print {
				term.Stderr().Banner(config.Version)
			}
			switch {
			case forBlock && forPolicy:
				return config.Invalid("these flags belong to different jobs: run init once for the instruction block and once for the policy")
			case forPolicy && block.dryRun:
				return config.Invalid("--dry-run does not apply to a policy, which never replaces a file")
			case forBlock:
				return block.run()
			case forPolicy:
				return policyFromTrace(log, output, args)
			}
			return initProject(block.consent)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&block.scope, "scope", "", "whose instructions: user, project or local")
	flags.StringVar(&block.file, "file", "", "which file: CLAUDE.md, AGENTS.md or GEMINI.md")
	flags.BoolVar(&block.print, "print", false, "print the instruction block and write nothing")
	flags.BoolVar(&block.remove, "remove", false, "remove the instruction block")
	block.addFlags(cmd)
	flags.StringVar(&log, "log", "", "the trace `file` (default: the newest)")
	flags.StringVarP(&output, "output", "o", "", "the policy `file` to create (default: the traced server's own, else policy.yaml)")
	return cmd
}

// initProject prints only the configuration on stdout, so that it can be piped.
func initProject(c consent) error {
	p, err := c.newPlan("init", config.Checkout("."))
	if err != nil {
		return err
	}
	configuration, err := setup.Project(p, ".")
	if err != nil {
		return err
	}
	p.Say("Set up the project %s", setup.Short(p.Subject))
	if c.dryRun {
		_, err := c.apply(p)
		return err
	}
	if _, err := p.Apply(); err != nil {
		return err
	}
	stderr := term.Stderr()
	stderr.Printf("%s %s is set up. Add this to your agent's MCP configuration, then restart the agent:\n", stderr.Mark(true), setup.Short(filepath.Join(p.Subject, ".warden")))
	if err := printJSON(configuration); err != nil || !term.IsTerminal(os.Stdin) || !term.Stdout().Interactive {
		return err
	}
	tty, err := term.OpenTTY()
	if err != nil {
		return nil
	}
	defer tty.Close()
	if wanted, _ := tty.Confirm("\nTell your agent to look behind Warden's five tools (useful after `warden migrate`)?"); wanted {
		if err := new(blockOptions).run(); err != nil {
			return err
		}
	}
	if newest := trace.Newest(); newest != "" {
		if wanted, _ := tty.Confirm("Draft a sandbox policy from the newest trace?"); wanted {
			return policyFromTrace(newest, "", nil)
		}
	}
	return nil
}

func (o *blockOptions) run() error {
	if _, err := setup.InstructionFile(o.scope, o.file); err != nil {
		return err
	}
	out := term.Stdout()
	if o.print {
		out.Println(setup.Instructions)
		return nil
	}
	if err := o.askWhere(); err != nil {
		return err
	}
	path, err := setup.InstructionFile(o.scope, o.file)
	if err != nil {
		return err
	}
	p, err := o.newPlan("init", path)
	if err != nil {
		return err
	}
	setup.Instruct(p, path, o.remove)
	applied, err := o.apply(p)
	if applied && !p.Empty() {
		out.Printf("\n%s Done.\n", out.Mark(true))
		if o.scope == clients.Local && !o.remove {
			out.Printf("Add %s to .gitignore, so that it stays yours.\n", filepath.Base(path))
		}
	}
	return err
}

// askWhere asks a person for the scope and the file, unless flags have said them.
func (o *blockOptions) askWhere() error {
	tty, err := term.OpenTTY()
	if err != nil {
		return nil
	}
	defer tty.Close()
	asking := !o.yes && !o.dryRun
	if asking && o.scope == "" {
		o.scope, err = tty.Ask("Scope: user, project or local? [user]")
	}
	if asking && o.file == "" && err == nil {
		o.file, err = tty.Ask("File: CLAUDE.md, AGENTS.md or GEMINI.md? [CLAUDE.md]")
	}
	return err
}
