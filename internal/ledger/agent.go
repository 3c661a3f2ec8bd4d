package ledger

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"sync"
)

// processName goes by Claude Code's session, so that it survives a reconnect, or else is random.
var processName = sync.OnceValue(func() string {
	return sessionName(cmp.Or(os.Getenv("CLAUDE_CODE_SESSION_ID"), rand.Text()))
})

func sessionName(session string) string {
	sum := sha256.Sum256([]byte(session))
	return "session-" + hex.EncodeToString(sum[:6])
}

// SessionAgent returns WARDEN_AGENT, or else a name that no other assistant session has.
func SessionAgent() string { return cmp.Or(os.Getenv("WARDEN_AGENT"), processName()) }

// InSession returns the ledger under the name of a session that the assistant,
// not its model, has identified. An agent that was given a name keeps it.
func (l *Ledger) InSession(session string) *Ledger {
	if session == "" || l.Agent != processName() {
		return l
	}
	return l.As(sessionName(session))
}

// As returns the same ledger under another agent's name.
func (l *Ledger) As(agent string) *Ledger {
	view := *l
	view.Agent = agent
	return &view
}
