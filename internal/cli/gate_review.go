package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"warden/internal/cli/term"
	"warden/internal/ledger"
	"warden/internal/ledger/gate"
	"warden/internal/ledger/history"
	"warden/internal/ledger/task"
	"warden/internal/plain"
)

// showGate prints all that a gate asks. It fails if the gate is not bound to what it would apply.
func showGate(ctx context.Context, out *term.Printer, l *ledger.Ledger, g *gate.Gate) error {
	out.Heading(fmt.Sprintf("%s  %s  %s", g.ID, g.Status, gateText(g.Kind, 40)))
	field := func(name, value string) {
		if value != "" {
			out.Printf("%s %s\n", out.Dim(fmt.Sprintf("%-8s", name)), gateText(value, len(value)))
		}
	}
	field("Request", g.Summary)
	field("Project", g.Project)
	field("Agent", g.Agent)
	field("Opened", g.Opened.Local().Format(time.DateTime))
	if !g.Expires.IsZero() {
		field("Expires", g.Expires.Local().Format(time.DateTime))
	}
	if g.Once {
		field("Grants", "one use")
	}
	field("Decider", g.Approver)
	field("Reason", g.Reason)
	if g.Kind == task.Promotion {
		envelopes, err := task.Covered(ctx, l, g)
		if err == nil {
			showEnvelopes(out, envelopes)
		}
		return err
	}
	quoteForReview(out, g.Detail)
	if g.Status != gate.Pending {
		return nil
	}
	subject, err := g.ReadSubject()
	if errors.Is(err, gate.ErrElsewhere) {
		out.Println(out.Yellow("This was asked on another machine and takes effect there. Its text cannot be checked from here."))
		return nil
	}
	if describe := effectOf(g.Kind).describe; err == nil && describe != nil {
		var effect string
		if effect, err = describe(subject); err == nil && effect != g.Detail {
			out.Println("\nApproving will do this:")
			quoteForReview(out, effect)
		}
	}
	return err
}

func showEnvelopes(out *term.Printer, envelopes []ledger.Event) {
	if len(envelopes) == 0 {
		out.Println(out.Yellow("\nNo envelope was submitted."))
	}
	for i, e := range envelopes {
		envelope := task.EnvelopeOf(e)
		out.Printf("\nEnvelope %d of %d, %s:", i+1, len(envelopes), gateText(envelope.Type, 40))
		quoteForReview(out, history.Indent(envelope.Payload))
	}
}

// quoteForReview sets an agent's text behind a margin, so that none of it can pass for Warden's.
func quoteForReview(out *term.Printer, text string) {
	if text != "" {
		out.Println()
	}
	for line := range strings.Lines(plain.Reveal(text)) {
		if line = strings.TrimSuffix(line, "\n"); strings.HasPrefix(line, "+") {
			line = out.Green(line)
		} else if strings.HasPrefix(line, "-") {
			line = out.Red(line)
		}
		out.Printf("  %s %s\n", out.Dim("|"), line)
	}
}
