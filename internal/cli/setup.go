package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"warden/internal/cli/term"
	"warden/internal/clients"
	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/hook/event"
	"warden/internal/ledger/approver"
	"warden/internal/plain"
	"warden/internal/setup"
)

func setupCommand() *cobra.Command {
	var (
		c       consent
		options setup.Options
	)
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Protect your assistants and their servers, where they are",
		Long: `Find the installed assistants, show one plan and, if you agree, register hooks, put
each MCP server behind Warden under its own name, and make your approver key.
A second run changes nothing. 'warden uninstall' undoes it all.`,
		Example: "  warden setup\n  warden setup --skip cursor,sandbox --yes",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.Dir = config.Checkout(".")
			return runSetup(cmd.Context(), c, options)
		},
	}
	c.addFlags(cmd)
	cmd.Flags().StringSliceVar(&options.Skip, "skip", nil, "leave out these `parts`: "+strings.Join(setup.Parts(), ", ")+", or clients or servers by name")
	return cmd
}

func runSetup(ctx context.Context, c consent, options setup.Options) error {
	if err := c.recover(); err != nil {
		return err
	}
	s, err := setup.Survey(options)
	if err != nil {
		return err
	}
	out := term.Stdout()
	if len(s.Clients) == 0 {
		return fmt.Errorf("no assistant was found in %s; start yours once, or name it with `warden install`", config.Home())
	}
	p, report, err := s.Plan()
	if err != nil {
		return err
	}
	hasKey := durable.Exists(approver.KeyPath())
	makeKey := !hasKey && !slices.Contains(options.Skip, "key") && term.IsTerminal(os.Stdin)
	if p.Summary = append(p.Summary, s.Unpinned()...); makeKey {
		p.Say("Make your approver key, with a passphrase, for signing what agents ask of you")
	}
	if len(p.Summary) == 0 {
		out.Println("Nothing to change.")
	} else {
		if printPlan(out, p, c.dryRun); c.dryRun {
			printOutcomes(out, "Would not be protected", out.Yellow("!"), report.Gaps)
		}
		if s.Servers() > 0 {
			out.Println("\nEach server is started once first. One that does not answer through Warden is left as it was.")
		}
		skip, agreed, err := c.askWithParts()
		if len(skip) > 0 {
			options.Skip = append(options.Skip, skip...)
			return runSetup(ctx, c, options)
		} else if !agreed {
			return err
		}
	}
	if c.dryRun {
		return nil
	}
	if report, err = applySetup(ctx, out, s); err != nil {
		return err
	}
	if makeKey {
		out.Println()
		err := createApprover(ctx, "")
		if hasKey = err == nil; !hasKey {
			warn(err.Error())
		}
	}
	if !hasKey {
		report.Gaps = append(report.Gaps, setup.Outcome{What: "Gates", State: "you have no key to approve them with", Next: "warden approvers create"})
	}
	printSetupReport(out, s, report)
	return nil
}

// askWithParts is ask, where the answer may also name parts to leave out.
func (c consent) askWithParts() (skip []string, agreed bool, err error) {
	tty, err := term.OpenTTY()
	if err == nil {
		defer tty.Close()
	}
	if err != nil || c.yes || c.dryRun {
		agreed, err = c.ask("Go ahead?")
		return nil, agreed, err
	}
	answer, err := tty.Ask("\nGo ahead? To leave something out, answer 'skip' and its name (" + strings.Join(setup.Parts(), ", ") + ", a client or a server). [y/N]")
	words := strings.Fields(strings.ReplaceAll(answer, ",", " "))
	if len(words) > 1 && strings.EqualFold(words[0], "skip") {
		return words[1:], false, nil
	}
	if agreed = term.Yes(answer); !agreed {
		tty.Println("Nothing has changed.")
	}
	return nil, agreed, err
}

func applySetup(ctx context.Context, out *term.Printer, s *setup.Setup) (setup.Report, error) {
	ctx, stop := untilSignalled(ctx)
	defer stop()
	if s.Servers() > 0 {
		out.Println()
		if err := out.Step(1, 1, fmt.Sprintf("Trying each server through Warden (%d)", s.Servers()), func() error { return s.Try(ctx) }); err != nil {
			return setup.Report{}, fmt.Errorf("stopped, and nothing has changed: %w", err)
		}
	}
	return s.Apply(ctx)
}

func printSetupReport(out *term.Printer, s *setup.Setup, report setup.Report) {
	printOutcomes(out, "Protected", out.Mark(true), report.Protected)
	printOutcomes(out, "Not protected", out.Yellow("!"), report.Gaps)
	out.Println()
	for _, c := range s.Crowded() {
		out.Printf("%s sends every tool's definition with each request. To hide them behind five tools: %s\n", c.Name, out.Cyan("warden migrate --from "+c.ID+" --all"))
	}
	out.Println("Restart your assistants. 'warden gates' shows what waits for you, and 'warden uninstall' undoes all of this.")
}

func printOutcomes(out *term.Printer, title, mark string, outcomes []setup.Outcome) {
	if len(outcomes) > 0 {
		out.Heading(title)
	}
	for _, o := range outcomes {
		out.Printf("%s %s: %s\n", mark, plain.Line(o.What), plain.Line(o.State))
		if o.Next != "" {
			out.Printf("    %s\n", out.Cyan(plain.Line(o.Next)))
		}
	}
}

// sessionStarted returns a line for the person, and text for the model, at the start of a session.
func sessionStarted(host event.Host, dir string) (notice, alwaysOn string) {
	c, err := clients.Find(string(host))
	if err != nil {
		return "", ""
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	return setup.SessionStarted(ctx, c, config.Checkout(dir))
}
