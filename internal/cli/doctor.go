package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"warden/internal/cli/term"
	"warden/internal/config"
	"warden/internal/plain"
	"warden/internal/setup"
)

// doctorSections lists the parts of the report, in order.
func doctorSections() []doctorSection {
	return []doctorSection{
		{"Sandbox", examineSandbox},
		{"Assistants", examineAssistants},
		{"Servers", examineServers},
		{"Secrets", examineSecrets},
		{"Ledger", examineLedger},
	}
}

// A doctorSection examines one part of Warden. With no checks to show, it is left out.
type doctorSection struct {
	title   string
	examine func(context.Context) []doctorCheck
}

// A doctorCheck is one line of the report.
type doctorCheck struct {
	Name   string `json:"name"`
	Status string `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// The statuses of a doctorCheck. Only checkFail makes the verdict NOT READY.
const (
	checkOK   = "ok"
	checkWarn = "warn"
	checkFail = "fail"
)

type doctorReport struct {
	Version  int          `json:"version"`
	Ready    bool         `json:"ready"`
	Sections []doctorPart `json:"sections"`
}

type doctorPart struct {
	Title  string        `json:"title"`
	Checks []doctorCheck `json:"checks"`
}

func doctorCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check that this machine can enforce a sandbox, and that Warden is set up",
		Long:  "Check that this machine can enforce a sandbox, and that Warden is set up.\nExits with 0 if it is ready and 1 if it is not.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report := doctorReport{Version: 1, Ready: true}
			for _, section := range doctorSections() {
				if checks := section.examine(cmd.Context()); len(checks) > 0 {
					report.Sections = append(report.Sections, doctorPart{section.title, checks})
					report.Ready = report.Ready && !slices.ContainsFunc(checks, func(c doctorCheck) bool { return c.Status == checkFail })
				}
			}
			if !asJSON {
				printDoctor(report)
			} else if err := printJSON(report); err != nil {
				return err
			}
			if !report.Ready {
				return exit(exitFailure)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the report as JSON")
	return cmd
}

func printDoctor(report doctorReport) {
	term.Stderr().Banner(config.Version)
	out := term.Stdout()
	out.Println("WARDEN DOCTOR")
	for _, part := range report.Sections {
		out.Heading(part.Title)
		for _, c := range part.Checks {
			mark := out.Mark(c.Status == checkOK)
			if c.Status == checkWarn {
				mark = out.Yellow("!")
			}
			out.Printf("%s %-23s %s\n", mark, plain.Line(c.Name), plain.Line(c.Detail))
			if c.Fix != "" {
				out.Printf("  %-23s %s\n", "", out.Cyan(plain.Line(c.Fix)))
			}
		}
	}
	if report.Ready {
		out.Printf("\nStatus: %s\n", out.Green("READY"))
	} else {
		out.Printf("\nStatus: %s\n", out.Red("NOT READY"))
	}
}

func toDoctor(checks []setup.Check) (lines []doctorCheck) {
	for _, c := range checks {
		lines = append(lines, doctorCheck{c.What, [...]string{checkOK, checkWarn, checkFail}[c.Health], c.State, c.Next})
	}
	return lines
}

func examineAssistants(ctx context.Context) []doctorCheck {
	return toDoctor(setup.CheckAssistants(ctx, config.Checkout(".")))
}

// examineServers joins, for each server, whether it is pinned and answers with whether it is confined.
func examineServers(ctx context.Context) []doctorCheck {
	confinement := examineConfinement(ctx)
	r, err := config.Load()
	if err != nil {
		return confinement
	}
	checks := toDoctor(setup.CheckServers(ctx, r.Entries(config.Project("."))))
	for _, confined := range confinement {
		if i := slices.IndexFunc(checks, func(c doctorCheck) bool { return c.Name == confined.Name }); i >= 0 {
			if checks[i].Detail += ", " + confined.Detail; checks[i].Status == checkOK || confined.Status == checkFail {
				checks[i].Status, checks[i].Fix = confined.Status, confined.Fix
			}
		}
	}
	return checks
}

func examineSecrets(context.Context) []doctorCheck {
	r, err := config.Load()
	if err != nil {
		return nil
	}
	return toDoctor(setup.CheckSecrets(r, config.Checkout(".")))
}
