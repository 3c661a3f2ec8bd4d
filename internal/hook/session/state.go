// Package session follows an assistant's work and says, rarely, when it is off track.
//
// A [State] is the fold of a session's steps, of bounded size, and every signal
// and score is a pure function of it. It holds masked prompts, commands and
// paths, and only digests of what tools printed, so no tool's output can come
// back as context. It only advises: a lost or damaged state starts afresh.
package session

import "time"

const version = 1

// A State keeps no more than this of each list.
const (
	maxRecent   = 20
	maxFiles    = 30
	maxChanges  = 6
	maxFailures = 6
	maxWords    = 80
	maxTokens   = 12
)

// A Kind is what happened in a [Step].
type Kind string

// The kinds of step.
const (
	Prompt    Kind = "prompt"
	Read      Kind = "read" // searches and listings too
	Edit      Kind = "edit"
	Check     Kind = "check" // a test, build or lint
	Run       Kind = "run"   // any other call
	Denied    Kind = "denied"
	Advised   Kind = "advised"
	Compacted Kind = "compacted"
)

// A Step is one event of a session.
type Step struct {
	Kind    Kind   `json:"kind"`
	Subject string `json:"subject,omitzero"` // a prompt, path, command, tool or signal
	Agent   string `json:"agent,omitzero"`
	Failed  bool   `json:"failed,omitzero"`

	Key      string   `json:"-"` // digest of the whole call
	Error    string   `json:"-"` // digest of what went wrong
	Specific bool     `json:"-"` // the error says enough to be known again under another command
	Installs bool     `json:"-"`
	Commits  bool     `json:"-"` // a commit's hooks may run the checks, and advice would come too late
	Words    []string `json:"-"` // of a prompt
	Change   Change   `json:"-"`
	Denial   *Denial  `json:"-"`
	Usage    Usage    `json:"-"`
	Saved    int      `json:"-"` // characters that the model was spared
}

// A Change is an edit, as digests of the text before and after it.
type Change struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// A Denial is a call that Warden stopped or asked about.
type Denial struct {
	Call    string `json:"call"`
	Rule    string `json:"rule"`
	Message string `json:"message"`
	Remedy  string `json:"remedy,omitzero"`
}

// A File is one of the files in play.
type File struct {
	Path    string   `json:"path"`
	Reads   int      `json:"reads,omitzero"`
	Edits   int      `json:"edits,omitzero"`
	Changes []Change `json:"changes,omitzero"`
}

// A Failure is a call that failed and has not passed since.
type Failure struct {
	Subject  string   `json:"subject"`
	Kind     Kind     `json:"kind"`
	Agent    string   `json:"agent,omitzero"`
	Key      string   `json:"key"`
	Error    string   `json:"error"`
	Specific bool     `json:"specific,omitzero"`
	Repeats  int      `json:"repeats"` // of this same error, since the last prompt
	Last     int      `json:"last"`    // the call at which it last came
	Edited   []string `json:"edited,omitzero"`
	Ran      string   `json:"ran,omitzero"` // an install since then
	Retried  bool     `json:"retried,omitzero"`
	Before   string   `json:"before,omitzero"` // the error that this one replaced
	Swings   int      `json:"swings,omitzero"` // how often in a row the error before last has come back
}

// A Debt is one agent's edits to code since anything was last checked.
type Debt struct {
	Agent string   `json:"agent,omitzero"`
	Edits int      `json:"edits"`
	Files []string `json:"files"`
	Told  bool     `json:"told,omitzero"`
}

// Counts are a session's totals.
type Counts struct {
	Turn        int `json:"turn"`
	Calls       int `json:"calls"`
	Edits       int `json:"edits"`
	Failures    int `json:"failures"`
	Resolved    int `json:"resolved"`
	Milestones  int `json:"milestones"`
	Repeats     int `json:"repeats"`
	Denials     int `json:"denials"`
	Advice      int `json:"advice"`
	Compactions int `json:"compactions"`
	Saved       int `json:"characters_saved"`
}

// A State is all that is known of one session.
type State struct {
	Version int       `json:"version"`
	ID      string    `json:"id"`
	Host    string    `json:"host"`
	Project string    `json:"project"`
	Top     string    `json:"top"` // of the work tree, as the assistant spells it
	Started time.Time `json:"started"`
	Updated time.Time `json:"updated"`
	Ended   bool      `json:"ended,omitzero"`
	Counts  Counts    `json:"counts"`

	Phase Phase `json:"phase"`
	Next  Phase `json:"next,omitzero"` // the phase that the last call pointed to
	Goal  Goal  `json:"goal,omitzero"`

	Recent []Step    `json:"recent,omitzero"`
	Files  []File    `json:"files,omitzero"` // the latest last
	Open   []Failure `json:"open,omitzero"`
	Debts  []Debt    `json:"debts,omitzero"`
	Denial *Denial   `json:"denial,omitzero"`
	Tokens []int     `json:"tokens,omitzero"` // the size of the context at the latest calls
	Limit  int       `json:"limit,omitzero"`  // the size at which it is compacted

	LastEdit      int `json:"last_edit,omitzero"` // each of these is a number of calls
	LastMilestone int `json:"last_milestone,omitzero"`

	Spent         int            `json:"spent,omitzero"`      // advice since the budget was renewed
	Renewed       int            `json:"renewed,omitzero"`    // the call at which it was
	Told          map[string]int `json:"told,omitzero"`       // how often each signal has spoken
	Forewarned    bool           `json:"forewarned,omitzero"` // of the coming compaction
	fixed         []Failure      // those that the last step resolved
	justCompacted bool
}
