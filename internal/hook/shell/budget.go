package shell

// Limits, far above real use, that keep a hostile command from outlasting the hook's time.
const (
	maxCommand  = 1 << 20
	maxDepth    = 100
	maxSteps    = 20_000
	maxWords    = 20_000 // of one program
	maxEffects  = 50_000
	maxText     = 64 << 20 // bytes handled in all
	entrySize   = 64       // what a word or a variable counts for, beside its text
	maxScript   = 64 << 10 // of a script on disk
	scriptSteps = 1000     // of the same, after which the rest is taken on trust
)

// A budget is what following a command has cost so far. Past a limit, all work winds up.
type budget struct {
	steps, depth, size int
	exceeded           bool
}

func (a *analysis) exceed(limit string) {
	if !a.exceeded {
		a.exceeded = true
		a.emit(Effect{Op: Exceed, Content: limit})
	}
}

// enter counts one more step and level. If it reports that work may go on, the caller has to leave.
func (a *analysis) enter() bool {
	if a.steps++; a.steps > maxSteps {
		a.exceed("it has more than 20,000 steps")
	} else if a.depth >= maxDepth {
		a.exceed(tooDeep)
	}
	if !a.exceeded {
		a.depth++
	}
	return !a.exceeded
}

const tooDeep = "it is nested too deeply"

func (a *analysis) leave() { a.depth-- }

// spend counts bytes against the limit, and reports whether work may go on.
func (a *analysis) spend(bytes int) bool {
	if a.size += bytes; a.size > maxText {
		a.exceed("it expands to more than 64 MiB")
	}
	return !a.exceeded
}

// affords reports whether one program may have so many words.
func (a *analysis) affords(words []string) bool {
	if len(words) > maxWords {
		a.exceed("a program in it has more than 20,000 arguments")
	}
	return !a.exceeded
}
