package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"warden/internal/cli/term"
	"warden/internal/config"
	"warden/internal/ledger"
	"warden/internal/ledger/history"
	"warden/internal/plain"
)

type replayOptions struct {
	asJSON, export, quiet bool
	proof, checkpoint     string
	approvers             []string
}

func replayCommand() *cobra.Command {
	var o replayOptions
	cmd := &cobra.Command{
		Use:   "replay [TASK]",
		Short: "Verify the ledger and print its history",
		Long:  "Verify the whole ledger, and print its history or that of one task.\nExits with 1 at a break or a forged signature.",
		Example: `  warden replay T-12 --export > approval.json
  warden replay --verify approval.json --approver approver_key.pub`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			id := strings.ToUpper(strings.Join(args, ""))
			if cmd.Flags().Changed("verify") {
				return o.verifyExport(id)
			}
			return withLedger(func(ctx context.Context, l *ledger.Ledger, _ []string) error {
				if o.export {
					return exportTask(ctx, l, id)
				}
				return o.replay(ctx, l, id)
			})(cmd, nil)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&o.asJSON, "json", false, "print JSON")
	flags.BoolVarP(&o.quiet, "quiet", "q", false, "print only the verdict")
	flags.StringVar(&o.checkpoint, "checkpoint", "", "also check against this `file`, saved from 'warden ledger checkpoint'")
	flags.BoolVar(&o.export, "export", false, "print the task's events, their proofs and the signed decision")
	flags.StringVar(&o.proof, "verify", "", "check an exported `file` offline; exits with 0 only for an approval")
	flags.StringArrayVar(&o.approvers, "approver", nil, "a public `key` to trust with --verify, or a file of them")
	cmd.MarkFlagsRequiredTogether("verify", "approver")
	cmd.MarkFlagsMutuallyExclusive("verify", "export", "checkpoint")
	return cmd
}

func (o *replayOptions) replay(ctx context.Context, l *ledger.Ledger, id string) error {
	var check ledger.Check
	if o.checkpoint != "" {
		text, err := config.ReadText(o.checkpoint)
		if err != nil {
			return err
		}
		kept, err := ledger.ParseCheckpoint(string(text))
		if err != nil {
			return &config.InputError{File: o.checkpoint, Err: err}
		}
		check.Seals = []ledger.Seal{{Checkpoint: kept}}
	}
	out, buffered := term.Stdout(), bufio.NewWriterSize(os.Stdout, 64<<10)
	defer buffered.Flush()
	out.Writer = buffered
	// Events are printed as they are verified, so that a ledger of any size takes little memory.
	shown, separator := 0, `{"events":[`
	if !o.quiet {
		check.Visit = func(e ledger.Event) {
			if id != "" && e.TaskID != id && e.GateID != id {
				return
			}
			if shown++; o.asJSON {
				out.Printf("%s\n%s", separator, plain.JSON(e.Line))
				separator = ","
			} else {
				printLedgerEvent(out, e)
			}
		}
	}
	v, err := history.Verify(ctx, l, check)
	if err != nil {
		return err
	}
	if id != "" && shown == 0 && !o.quiet && v.Valid {
		return config.Invalid("the ledger has no event about %.40q", id)
	}
	if o.asJSON {
		verdict, err := json.Marshal(v)
		if err != nil {
			return err
		}
		out.Printf("%s\n],\"verification\":%s}\n", strings.TrimPrefix(separator, ","), plain.JSON(verdict))
	} else {
		if shown > 0 {
			out.Println()
		}
		printHistoryVerdict(out, &v)
	}
	if !v.Valid {
		return exit(exitFailure)
	}
	return nil
}

func printLedgerEvent(out *term.Printer, e ledger.Event) {
	kind := fmt.Sprintf("%-14s", gateText(e.Type, 30))
	switch e.Type {
	case ledger.Violation, ledger.Refused, ledger.Restarted:
		kind = out.Red(kind)
	case ledger.TornLine, ledger.CheckpointRebuilt, ledger.GateOpened:
		kind = out.Yellow(kind)
	}
	who := strings.Join(strings.Fields(e.Agent+" "+e.TaskID+" "+e.GateID), " ")
	out.Printf("%5d %s %s %s\n", e.Seq, out.Dim(e.Time.Local().Format(time.DateTime)), kind,
		strings.TrimSpace(out.Cyan(gateText(who, 80))+"  "+history.Describe(e)))
}

func printHistoryVerdict(out *term.Printer, v *history.Verdict) {
	printHistoryWarnings(out, v)
	switch {
	case v.Break != nil:
		out.Printf("%s BROKEN at line %d: %s\n  %s\n", out.Mark(false), v.Break.Line, plain.Line(v.Break.Reason), afterBreak)
	case !v.Valid:
		out.Printf("%s The chain of %d events holds, but somebody wrote to it by hand. 'warden ledger restart' archives it.\n", out.Mark(false), v.Events)
	case v.Events == 0:
		out.Println("The ledger has no events yet.")
	default:
		out.Printf("%s Verified. Events: %d. Sealed by a signature: %d. Signed decisions: %d.\n", out.Mark(true), v.Events, v.Sealed, v.Decisions)
	}
}

func printHistoryWarnings(out *term.Printer, v *history.Verdict) {
	for _, warning := range v.Warnings {
		out.Printf("%s %s\n", out.Yellow("Warning:"), warning)
	}
	for _, f := range v.Forgeries {
		out.Printf("%s FORGED %s at line %d, which has no effect: %s\n", out.Mark(false), f.Type, f.Line, gateText(f.Reason, 300))
	}
}
