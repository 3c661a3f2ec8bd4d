package setup

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/clients"
	"warden/internal/config"
	"warden/internal/edit"
	"warden/internal/guard"
	"warden/internal/setup/packs"
)

// A Loan records a server that a plan took from a client into the registry. A
// plan's Data is its list of loans.
type Loan struct {
	Client string   `json:"client"`
	Path   string   `json:"path"`
	Key    []string `json:"key"`
	Dir    string   `json:"dir,omitempty"`
	// As is how it was registered, which may be at a frozen version or in a prepared runtime.
	As config.Entry `json:"as"`
}

// NewLoan returns the record of e becoming the registered server as.
func NewLoan(e clients.Entry, as config.Entry) Loan {
	return Loan{e.Source.Client.ID, e.Source.Path, e.Key(), e.Source.Dir, as}
}

// loansOf returns those of a manifest.
func loansOf(m *edit.Manifest) []Loan {
	if m.Kind != "setup" && m.Kind != "migrate" {
		return nil
	}
	return decode[[]Loan](m.Data)
}

// HandBack undoes a plan so that each server goes back as it now is, with any
// token that has changed in the registry. One that another client still starts
// through Warden stays registered.
func HandBack(m *edit.Manifest) (notes []string, err error) {
	h := handover{Manifest: m, docs: map[string]*edit.Doc{}}
	if h.registry, err = config.Load(); err != nil {
		return nil, err
	}
	if h.all, err = edit.Manifests(); err != nil {
		return nil, err
	}
	for _, loan := range loansOf(m) {
		if now, registered := h.registry.In(loan.As.Scope)[loan.As.Name]; registered {
			if err := h.toClient(loan, packs.Before(now, loan.As.Server)); err != nil {
				return h.notes, err
			}
			h.fromRegistry(loan.As)
		}
	}
	kept, err := m.Undo()
	if err == nil {
		for _, e := range h.gone {
			guard.Forget(e)
		}
	}
	return append(h.notes, kept...), err
}

// A handover amends a manifest, so that undoing it gives back today's servers.
type handover struct {
	*edit.Manifest
	all      []*edit.Manifest
	registry *config.Registry
	docs     map[string]*edit.Doc // by path; nil if it cannot be read, which Undo reports

	notes []string
	gone  []config.Entry // from the registry, once it is undone
}

// current returns the value at key in a file, or nil.
func (h *handover) current(path string, key []string) jsontext.Value {
	doc, read := h.docs[path]
	if !read {
		doc, _ = edit.Read(path)
		h.docs[path] = doc
	}
	if doc == nil {
		return nil
	}
	return edit.Value(doc.Get(key...))
}

// toClient sees to it that the client gets the server as it is now, and its data.
func (h *handover) toClient(l Loan, now config.Server) error {
	c := h.Change(l.Path, l.Key)
	if c == nil {
		return nil
	}
	note, err := packs.ReturnData(now, l.entry(c.Old).Server, l.As.Scope)
	if err != nil {
		return err
	} else if note != "" {
		h.notes = append(h.notes, note)
	}
	h.followEdits(l, c)
	if !edit.Same(c.Old, c.New) && !sameServer(now, l.As.Server) {
		if updated := l.updated(c.Old, now); updated != nil {
			h.Amend(l.Path, l.Key, updated, c.New)
			h.notes = append(h.notes, l.Key[len(l.Key)-1]+" goes back with the changes made to it in Warden")
		}
	}
	return nil
}

// fromRegistry sees to it that a server leaves the registry however it has changed there, unless a later plan relies on it.
func (h *handover) fromRegistry(e config.Entry) {
	path, key := config.RegistryPath(), RegistryKey(e.Scope, e.Name)
	relies := func(other *edit.Manifest) bool {
		return other.Order > h.Order && slices.ContainsFunc(loansOf(other), func(l Loan) bool { return l.As.Name == e.Name && l.As.Scope == e.Scope })
	}
	switch c, now := h.Change(path, key), h.current(path, key); {
	case c == nil:
	case slices.ContainsFunc(h.all, relies): // With its limits, too.
		h.Amend(path, key, now, now)
	case c.Old == nil:
		if h.gone = append(h.gone, e); !edit.Same(now, c.New) {
			h.Amend(path, key, nil, now)
		}
	}
}

// followEdits adapts c to an entry whose command line the user has edited, since
// half of theirs with half of the old one would start nothing.
func (h *handover) followEdits(l Loan, c *edit.Change) {
	if c.New == nil || h.current(l.Path, l.Key) == nil {
		return
	}
	now, written := l.entry(h.current(l.Path, l.Key)), l.entry(c.New)
	switch {
	case slices.Equal(now.Argv(), written.Argv()):
	case now.Protected() == written.Protected():
		h.Amend(l.Path, l.Key, c.Old, written.Launching(now.Argv()))
	default: // It is their own server again.
		h.Amend(l.Path, l.Key, now.Raw, now.Raw)
	}
}

// entry interprets the client's entry as it was at some time.
func (l Loan) entry(raw jsontext.Value) clients.Entry {
	c, _ := clients.Find(l.Client)
	return clients.Source{Client: c, Dir: l.Dir}.Entry(l.Key[len(l.Key)-1], raw)
}

// updated returns the client's old entry with what has changed in the registry
// since, or nil if that entry only started Warden.
func (l Loan) updated(old jsontext.Value, now config.Server) jsontext.Value {
	e := l.entry(old)
	if e.Protected() != "" {
		return nil
	}
	// What Warden did to the entry is taken back, and what the user did is kept.
	merged, _ := edit.Merge(edit.Value(reach(l.As.Server)), edit.Value(reach(e.Server)), edit.Value(reach(now)))
	s := decode[config.Server](merged)
	if now.Command != l.As.Command || !slices.Equal(now.Args, l.As.Args) { // These two only work together.
		s.Command, s.Args = now.Command, now.Args
	}
	// Members that did not change keep the user's own spelling.
	if raw, clean := edit.Merge(e.Reaching(e.Server), e.Reaching(s), e.Raw); clean {
		return raw
	}
	return e.Reaching(s)
}
