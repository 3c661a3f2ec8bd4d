package cli

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/cli/term"
	"warden/internal/config"
	"warden/internal/ledger"
	"warden/internal/ledger/approver"
	"warden/internal/ledger/gate"
	"warden/internal/ledger/task"
)

func exportTask(ctx context.Context, l *ledger.Ledger, id string) error {
	if id == "" {
		return config.Invalid("--export needs the id of a task")
	}
	export, err := task.NewExport(ctx, l, id)
	if err != nil {
		return err
	}
	return printJSON(export)
}

// verifyExport touches no ledger, so that it can run in CI.
func (o *replayOptions) verifyExport(id string) error {
	trusted, err := approver.ReadKeys(approver.Namespace, o.approvers...)
	if err != nil {
		return err
	}
	text, err := config.ReadText(o.proof)
	if err != nil {
		return err
	}
	var export task.Export
	if err := config.DecodeJSON(o.proof, text, &export); err != nil {
		return err
	}
	proof, err := export.Verify(trusted)
	if err != nil {
		return fmt.Errorf("%s proves nothing: %w", o.proof, err)
	}
	g, out := proof.Gate, term.Stdout()
	if id != "" && id != g.TaskID {
		return fmt.Errorf("%s is about %s, not %s", o.proof, g.TaskID, id)
	}
	if o.asJSON {
		result := struct {
			gate.Gate `json:",embed"`
			Envelopes []jsontext.Value `json:"envelopes"`
		}{Gate: g}
		for _, e := range proof.Envelopes {
			result.Envelopes = append(result.Envelopes, e.Data)
		}
		err = printJSON(result)
	} else {
		if !o.quiet {
			out.Printf("%s\n%s\n", gateText(g.Summary, 500), gateText(g.Project, 500))
			showEnvelopes(out, proof.Envelopes)
			out.Println()
		}
		out.Printf("%s %s was %s by %s.\n", out.Mark(g.Status == gate.Approved), gateText(g.TaskID, 40), g.Status, g.Approver)
	}
	if err == nil && g.Status != gate.Approved {
		return exit(exitFailure)
	}
	return err
}
