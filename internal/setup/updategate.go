package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/config"
	"warden/internal/edit"
	"warden/internal/guard"
	"warden/internal/ledger"
	"warden/internal/ledger/gate"
	"warden/internal/setup/packs"
)

// UpdateGate is the kind of gate that moves servers to new versions.
const UpdateGate = "update"

// ProposeUpdates opens one gate for all of the updates. An earlier one that still waits is withdrawn.
func ProposeUpdates(ctx context.Context, l *ledger.Ledger, updates []Update) (gate.Gate, error) {
	var names []string
	for _, u := range updates {
		names = append(names, u.Name+" ("+u.State+")")
	}
	subject := edit.Value(updates)
	detail, err := DescribeUpdates(subject)
	if err != nil {
		return gate.Gate{}, err
	}
	return gate.Open(ctx, l, gate.Request{Kind: UpdateGate, Topic: gate.Digest(UpdateGate), Summary: "Update " + strings.Join(names, ", "), Detail: detail, Subject: subject})
}

// readUpdates refuses a subject that a person could not review in full, whoever made it.
func readUpdates(subject []byte) (updates []Update, err error) {
	err = json.Unmarshal(subject, &updates, jsontext.AllowInvalidUTF8(true))
	for _, u := range updates {
		if err = cmp.Or(err, config.ValidName(u.Name), u.reviewable()); len(u.To) == 0 {
			err = errors.New("an update has no command")
		}
	}
	return updates, err
}

// reviewable fails if masking could hide a part of what the update brings in. The arguments at the
// end that stay as they are, such as a password, are the user's own: [Update.apply] checks that.
func (u Update) reviewable() error {
	from, to := u.From, u.To
	for len(from) > 0 && len(to) > 0 && from[len(from)-1] == to[len(to)-1] {
		from, to = from[:len(from)-1], to[:len(to)-1]
	}
	return cmp.Or(gate.Reviewable(to), gate.Reviewable(u.assignments()))
}

// DescribeUpdates says what [ApplyUpdates] would do.
func DescribeUpdates(subject []byte) (string, error) {
	updates, err := readUpdates(subject)
	var texts []string
	for _, u := range updates {
		texts = append(texts, u.Text())
	}
	return strings.Join(texts, "\n"), err
}

// ApplyUpdates is the effect of an approved [UpdateGate]. A server that has been removed since is left out.
func ApplyUpdates(_ context.Context, g gate.Gate, subject []byte) error {
	updates, err := readUpdates(subject)
	if err != nil {
		return err
	}
	var failures []error
	err = config.Update(func(r *config.Registry) error {
		for _, u := range updates {
			if e, found := r.Find(u.Scope, u.Name); found && e.Scope == u.Scope {
				if err := u.apply(g, &e); err != nil {
					failures = append(failures, fmt.Errorf("%s: %w", u.Label(), err))
				} else {
					r.In(e.Scope)[e.Name] = e.Server
				}
			}
		}
		return nil
	})
	return errors.Join(append(failures, err)...)
}

func (u Update) apply(g gate.Gate, e *config.Entry) error {
	if now := e.Argv(); !slices.Equal(now, u.From) && !slices.Equal(now, u.To) {
		return errors.New("its command has changed since; run `warden update` again")
	}
	if l, known := packs.Parse(e.Server); known && len(u.Env) > 0 { // It may have stored more while the gate waited.
		if _, err := l.KeepData(e.Scope); err != nil {
			return err
		}
	}
	if e.Server = e.Launching(u.To).WithEnv(u.Env); len(u.Changes) == 0 {
		return nil
	}
	return guard.Accept(g, config.LockPath(e.Scope, e.Name), u.Changes)
}
