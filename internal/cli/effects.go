package cli

import (
	"context"
	"fmt"
	"slices"

	"warden/internal/cli/term"
	"warden/internal/gateway"
	"warden/internal/guard"
	"warden/internal/ledger"
	"warden/internal/ledger/gate"
	"warden/internal/sandbox"
	"warden/internal/setup"
	"warden/internal/setup/migrate"
)

// A gateEffect is what `warden approve` does for one kind of gate.
type gateEffect struct {
	kind  string
	apply gate.Effect
	// describe says what applying the subject would do, with secrets masked. The person
	// sees it beside the gate's own text, which whoever opened the gate could have made up.
	describe func(subject []byte) (string, error)
}

// gateEffects lists the kinds whose approval changes something at once. A kind that
// is only read or consumed later, by whoever asked, has no line here.
func gateEffects() []gateEffect {
	return []gateEffect{
		{gateway.AdditionGate, gateway.ApplyAddition, gateway.DescribeAddition},
		{guard.DriftGate, guard.AcceptDrift, guard.DescribeDrift},
		{migrate.MigrateGate, migrate.ApplyMigrate, migrate.DescribeMigrate},
		{migrate.RestoreGate, migrate.ApplyRestore, migrate.DescribeRestore},
		{setup.UpdateGate, setup.ApplyUpdates, setup.DescribeUpdates},
		{sandbox.FileGate, sandbox.ApplyGate, sandbox.DescribeGate},
	}
}

func effectOf(kind string) gateEffect {
	effects := gateEffects()
	if i := slices.IndexFunc(effects, func(e gateEffect) bool { return e.kind == kind }); i >= 0 {
		return effects[i]
	}
	return gateEffect{}
}

// applyGate has the effect of a gate, if it is approved and has one.
func applyGate(ctx context.Context, l *ledger.Ledger, g *gate.Gate) error {
	if apply := effectOf(g.Kind).apply; apply != nil && g.Status == gate.Approved {
		if err := gate.Apply(ctx, l, g.ID, apply); err != nil {
			return fmt.Errorf("%s is approved, but could not be applied: %w\n'warden approve %[1]s' tries again", g.ID, err)
		}
	}
	return nil
}

// applyRemoteApprovals does here, until ctx ends, what `warden approve` could not do from another machine.
func applyRemoteApprovals(ctx context.Context, l *ledger.Ledger) {
	gate.Watch(ctx, l, func(g gate.Gate) {
		if err := applyGate(ctx, l, &g); err != nil {
			term.Stderr().Warnf("%s", gateText(err.Error(), 600))
		}
	})
}
