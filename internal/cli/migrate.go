package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"warden/internal/cli/term"
	"warden/internal/clients"
	"warden/internal/config"
	"warden/internal/plain"
	"warden/internal/setup"
	"warden/internal/setup/migrate"
)

const homeUsage = "rehearse in this `folder`, which stands in for your home: Warden's own files go there too"

// rehome moves the rest of a command into a rehearsal home, if one was given.
func rehome(home string) error {
	if home == "" {
		return nil
	}
	return migrate.Rehome(home)
}

func migrateCommand() *cobra.Command {
	var (
		request    migrate.Request
		all, apply bool
		home       string
	)
	cmd := &cobra.Command{
		Use:   "migrate",
		Short: "Hide an assistant's servers, plugins and skills behind the five tools",
		Long: `Hide an assistant's servers, plugins and skills behind the five tools, so that their
definitions stay out of its context. Without --apply it only shows the plan.`,
		Example: "  warden migrate --all\n  warden migrate --mcp github slack --skills pdf --apply\n  warden migrate --from gemini-cli --all --apply",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if !all && len(request.Servers.Names)+len(request.Plugins.Names)+len(request.Skills.Names) == 0 {
				return config.Invalid("say what to hide: --all, or names after --mcp, --plugins or --skills")
			}
			if err := rehome(home); err != nil {
				return err
			}
			if err := (consent{dryRun: !apply}).recover(); err != nil {
				return err
			}
			request.Servers.All, request.Plugins.All, request.Skills.All, request.Dir = all, all, all, config.Checkout(".")
			m, err := migrate.Plan(request)
			if err != nil {
				return err
			}
			out := term.Stdout()
			printList(out, "Plan", m.Summary())
			printList(out, "Left in place", m.Left)
			switch {
			case m.Plan.Empty():
				out.Println("\nNothing to hide.")
				return nil
			case !apply:
				out.Println("\nThis was a dry run: nothing has changed. Add --apply to go ahead.")
				return nil
			}
			return applyMigration(out, m, home)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&all, "all", false, "hide everything that loses nothing by it")
	flags.StringArrayVar(&request.Servers.Names, "mcp", nil, "hide these `servers`")
	flags.StringArrayVar(&request.Plugins.Names, "plugins", nil, "hide these `plugins`, each as PLUGIN@MARKETPLACE")
	flags.StringArrayVar(&request.Skills.Names, "skills", nil, "hide these personal `skills`")
	flags.StringVar(&request.From, "from", clients.ClaudeCode, "the `client` to take them from")
	flags.BoolVar(&apply, "apply", false, "make the changes")
	flags.StringVar(&home, "home", "", homeUsage)
	takeMany(cmd, "mcp", "plugins", "skills")
	return cmd
}

func applyMigration(out *term.Printer, m *migrate.Migration, home string) error {
	id, err := m.Apply()
	if err != nil {
		return err
	}
	if home != "" {
		home = " --home " + plain.ShellWord(home)
	}
	out.Printf("\n%s Migration %s is done. Restart %s.\n", out.Mark(true), id, m.Client.Name)
	if file := setup.InstructionName(m.Client); file != "" && home == "" {
		out.Printf("  Tell the agent where to look:  warden init --file %s --yes\n", file)
	}
	out.Printf("  Undo it:                       warden restore --id %s%s\n", id, home)
	return nil
}

func restoreCommand() *cobra.Command {
	var id, home string
	cmd := &cobra.Command{
		Use:   "restore --id ID",
		Short: "Undo a migration",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if err := rehome(home); err != nil {
				return err
			}
			if err := (consent{}).recover(); err != nil {
				return err
			}
			r, err := migrate.PlanRestore(id)
			if errors.Is(err, migrate.ErrUnknown) { // So that restoring twice is no failure.
				warn(id + ": " + err.Error())
				return nil
			} else if err != nil {
				return err
			}
			notes, err := r.Run()
			if err != nil {
				return err
			}
			out := term.Stdout()
			printList(out, "Undone", r.Summary)
			printList(out, "Note", notes)
			out.Printf("\n%s Migration %s is restored. Restart your assistant.\n", out.Mark(true), id)
			return nil
		},
	}
	cmd.Flags().StringVar(&id, "id", "", "the migration's `id`, as 'warden list' shows it")
	cmd.Flags().StringVar(&home, "home", "", homeUsage)
	_ = cmd.MarkFlagRequired("id")
	return cmd
}
