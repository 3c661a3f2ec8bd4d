// Package shell works out what a command would do, without running it.
//
// It follows wrappers, nested shells, substitutions, pipes, variables and
// interpreter one-liners down to effects: what is deleted, written, read, sent
// or run. It judges nothing. Every branch counts as taken, and what a compiled
// program does inside is beyond it.
//
// The shell's grammar is walked from [analysis.script] down, and each program is
// followed from [analysis.call]. Programs that are alike share a table: [wrappers],
// [readers], [changers], [interpreters], [clients] and [carriers]. Teaching the
// package one more is usually one row.
package shell

import "strings"

// An Op is a kind of effect.
type Op uint8

// The kinds of effect.
const (
	Run     Op = iota // a program starts
	Delete            // a file is removed or emptied
	Write             // a file's content is replaced
	Edit              // a file is appended to, or changed in place
	Move              // a file leaves its place for To
	Chmod             // a file's mode or owner becomes Content
	Name              // a file is handed to a program that is not known
	Read              // a file is opened for reading
	Show              // data reaches the command's output, and so the model
	Copy              // data lands in the file To
	Send              // data leaves the machine for To; without an object, whatever the arguments say
	Execute           // data is run as code
	Expose            // a shell is connected to the network
	Spawn             // processes multiply without end
	Fill              // a file grows without end
	Exceed            // the command is past a limit, named in Content, and was not followed to its end
)

func (op Op) String() string {
	return [...]string{
		"run", "delete", "write", "edit", "move", "chmod", "name", "read", "show", "copy", "send", "execute", "expose", "spawn", "fill", "exceed",
	}[op]
}

// An Origin says where data came from when that is not a file.
type Origin string

// The origins that make data unfit to run.
const (
	Network Origin = "downloaded data"
	Decoder Origin = "decoded text"
)

// Unknown stands in a path for a part that only running the command would tell.
// A path with an unknown beginning starts with a slash and then Unknown.
const Unknown = "…"

// Where data goes when that is not one host.
const (
	Anyone     = "anyone" // who connects to a port
	NameServer = "a name server"
)

// An Object is what an effect acts on: files, a program or its output, a variable, or foreign data.
type Object struct {
	Path  string   // absolute, with slashes; it may be a glob
	Tree  bool     // with all that is below it
	Names []string // of a tree: only the entries that match one of these globs
	Some  bool     // of a tree: only the entries that pass some other test

	Argv     []string
	Variable string
	Origin   Origin
}

// An Effect is one thing that a command would do.
type Effect struct {
	Op Op
	Object
	Part string // the piece of the command that has this effect

	To      string
	Content string   // what is written, or a program's input
	Exact   bool     // Content is known in full
	Before  *string  // of a change by an assistant's file tool: the text that Content replaces
	Dir     string   // where a program runs
	Env     []string // those of a few telling variables that the command sets for the program
	IfEmpty string   // it happens only if this variable is empty
	Remote  bool     // on another machine or in a container, where local files say nothing
	Unsure  bool     // it may not happen: it comes from a script on disk, or is a guess about an unknown program

	Unfamiliar bool // of a program: nothing is known of it but its words
	Fetched    bool // Content was downloaded
	Unlabelled bool // of a variable that is sent: not as the key, token or password that a service would ask for
}

func (o Object) String() string {
	switch {
	case o.Origin != "":
		return string(o.Origin)
	case o.Variable != "":
		return "$" + o.Variable
	case o.Argv != nil:
		return strings.Join(o.Argv, " ")
	case o.Names != nil:
		return strings.Join(o.Names, ", ") + " under " + o.Path
	case o.Some:
		return "some files under " + o.Path
	case o.Tree:
		return o.Path + " and all below it"
	}
	return o.Path
}

// String says what the effect acts on.
func (e Effect) String() string {
	text := e.Object.String()
	switch {
	case e.Op == Exceed:
		text = e.Content
	case e.Op != Run && e.Argv != nil:
		text = "the output of " + text
	case e.Op == Send && text == "":
		text = "a request"
	}
	if e.To != "" {
		text += " to " + e.To
	}
	if e.IfEmpty != "" {
		text += ", if $" + e.IfEmpty + " is empty"
	}
	if e.Remote {
		text += " (not on this machine)"
	}
	if e.Unsure {
		text += " (perhaps)"
	}
	return text
}

// A Context is where a command would run.
type Context struct {
	Dir, Home  string
	PowerShell bool
	Getenv     func(name string) (string, bool)
}

// Effects returns what a command would do, in order.
func Effects(command string, c Context) []Effect {
	if len(command) > maxCommand {
		return []Effect{{Op: Exceed, Content: "it is longer than 1 MiB", Part: command}}
	}
	command = unmarked(command)
	return follow(c, func(a *analysis) {
		a.part = command
		if c.PowerShell || startsWithCmdlet(command) {
			a.show(a.powerShell(command, ""))
		} else {
			a.show(a.script(command, ""))
		}
	})
}
