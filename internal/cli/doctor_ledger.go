package cli

import (
	"context"
	"fmt"

	"warden/internal/ledger"
	"warden/internal/ledger/gate"
	"warden/internal/ledger/history"
)

func examineLedger(ctx context.Context) []doctorCheck {
	l, err := ledger.Open(".")
	if err != nil {
		return []doctorCheck{{"ledger", checkFail, err.Error(), "correct WARDEN_LEDGER, or \"ledger\" in the registry"}}
	}
	defer l.Close()
	v, err := history.Verify(ctx, l, ledger.Check{})
	switch {
	case err != nil:
		return []doctorCheck{{"ledger", checkFail, err.Error(), "nothing can be approved until it can be read"}}
	case v.Break != nil:
		return []doctorCheck{{"ledger", checkFail, v.Break.Error(), "restore it, or run: warden ledger restart"}}
	}
	checks := []doctorCheck{{"ledger", checkOK, fmt.Sprintf("%s, events verified: %d", l, v.Events), ""}}
	if !v.Valid {
		checks[0] = doctorCheck{"ledger", checkFail, fmt.Sprintf("line %d is forged", v.Forgeries[0].Line), "warden replay"}
	}
	for _, warning := range v.Warnings {
		checks = append(checks, doctorCheck{"history", checkWarn, warning, ""})
	}
	if n := len(v.Roster.Current()); n == 0 {
		checks = append(checks, doctorCheck{"approvers", checkWarn, "none, so no gate can be approved", "warden approvers create"})
	} else {
		checks = append(checks, doctorCheck{"approvers", checkOK, fmt.Sprintf("%d enrolled", n), ""})
	}
	switch gates, err := gate.Summaries(ctx, l); {
	case err != nil:
		return append(checks, doctorCheck{"gates", checkFail, err.Error(), ""})
	case len(gates) > 0:
		return append(checks, doctorCheck{"gates", checkWarn, fmt.Sprintf("%d waiting for a person", len(gates)), "warden gates"})
	}
	return append(checks, doctorCheck{"gates", checkOK, "none waiting", ""})
}
