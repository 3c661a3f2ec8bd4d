package shell

import (
	"cmp"
	"slices"
	"strings"
)

// A cmdlet is one command of PowerShell or cmd, with its arguments sorted.
type cmdlet struct {
	name     string
	words    []string // after the name
	operands []string
	named    map[string]string // the value of each parameter, or else its own name
}

func newCmdlet(words []string) cmdlet {
	const valued = "-value -outfile -infile -body -method -uri -destination -filter -include -exclude -erroraction -ea " +
		"-encoding -pattern -headers -contenttype -totalcount -tail -argumentlist -verb -windowstyle"
	c := cmdlet{name: programName(words[0]), words: words[1:], named: map[string]string{}}
	for i := 1; i < len(words); i++ {
		flag, setting, _ := strings.Cut(strings.ToLower(words[i]), ":")
		switch {
		case setting == "$false":
		case Among(valued, flag) && i+1 < len(words):
			i++
			c.named[flag] = words[i]
		case abbreviates(flag, "-recurse") || Among("/s -rf -fr", flag):
			c.named["-recurse"] = "-r"
		case strings.HasPrefix(flag, "-") || len(flag) == 2 && flag[0] == '/' && flag != "/*":
			c.named[flag] = flag
		case strings.HasPrefix(flag, "$"):
			c.operands = append(c.operands, opaque)
		default:
			c.operands = append(c.operands, slashes(words[i]))
		}
	}
	return c
}

// abbreviates reports whether a word is a parameter's name, in full or cut short.
func abbreviates(word, name string) bool { return len(word) > 1 && strings.HasPrefix(name, word) }

func (c cmdlet) first() string { return append(slices.Clip(c.operands), "")[0] }

// only returns the glob that limits which files count, or "".
func (c cmdlet) only() string { return cmp.Or(c.named["-include"], c.named["-filter"]) }

// cmdlet follows one command of a pipeline.
func (a *analysis) cmdlet(words []string, in string) string {
	if len(words) == 0 {
		return in
	}
	if !a.affords(words) || !a.enter() {
		return opaque
	}
	defer a.leave()
	if at := slices.IndexFunc(words, func(word string) bool { return Among("> >>", word) }); at > 0 && at+1 < len(words) {
		a.write(writing(words[at] == ">>"), slashes(words[at+1]), a.cmdlet(words[:at], in))
		return ""
	}
	c := newCmdlet(words)
	if argv := c.posix(in); argv != nil && c.named["-whatif"] == "" {
		return a.call(argv, in)
	}
	switch {
	case c.named["-whatif"] != "", Among("where-object where ?", c.name):
		return opaque
	case Among("set-content out-file add-content ac tee-object", c.name):
		content := cmp.Or(c.named["-value"], strings.Join(c.operands[min(1, len(c.operands)):], " "), in)
		a.write(writing(Among("add-content ac", c.name) || c.named["-append"] != ""), c.first(), content)
		return ""
	case Among("write-output write-host echo", c.name):
		return strings.Join(c.words, " ") + "\n"
	case c.name == "join-path":
		return strings.Join(c.operands, "/")
	case Among("resolve-path convert-path", c.name):
		return c.first()
	case Among("invoke-expression iex", c.name):
		code := cmp.Or(strings.Join(c.words, " "), in)
		if a.foreign(mixed(code)) {
			return opaque
		}
		return a.powerShell(code, "")
	case Among("start-process saps start", c.name) && len(c.operands) > 0:
		return a.child(slices.Concat(c.operands[:1], strings.Fields(c.named["-argumentlist"]), c.operands[1:]), "")
	case c.name == "new-object":
		if strings.Contains(strings.ToLower(c.first()), "tcpclient") {
			a.emit(Effect{Op: Expose})
		}
		return ""
	case len(words) == 1 && (marked(words[0]) || strings.Contains(words[0], " ")) && a.written(slashes(words[0])) == "": // A value, not a command.
		return words[0]
	}
	return a.call(append([]string{slashes(words[0])}, c.words...), in)
}

// posix returns the POSIX command that has the same effect, or nil.
func (c cmdlet) posix(in string) []string {
	with := func(argv ...string) []string { return slices.Concat(argv, []string{"--"}, c.operands) }
	if to := c.named["-destination"]; to != "" {
		c.operands = append(slices.Clip(c.operands), slashes(to))
	}
	switch first := c.first(); c.name {
	case "remove-item", "ri", "rm", "del", "erase", "rd", "rmdir", "clear-content", "clc":
		if c.only() != "" {
			return []string{"find", cmp.Or(strings.TrimSuffix(first, "*"), ".") + "/", "-name", c.only(), "-delete"}
		}
		if first == "" || first == opaque {
			c.operands = strings.Fields(in)
		}
		return with("rm", cmp.Or(c.named["-recurse"], "-f"))
	case "get-childitem", "gci", "dir", "ls", "get-item", "gi":
		switch {
		case strings.EqualFold(first, "env:"):
			return []string{"env"}
		case strings.HasPrefix(first, "*"):
			return []string{"find", ".", "-name", first}
		}
		return []string{"find", cmp.Or(first, "."), "-name", cmp.Or(c.only(), "*")}
	case "get-content", "gc", "cat", "type":
		return with("cat")
	case "select-string", "sls", "findstr":
		if c.named["-pattern"] != "" {
			return with("cat")
		}
		return with("grep")
	case "copy-item", "cpi", "copy", "cp", "xcopy":
		return with("cp", "-r")
	case "move-item", "mi", "move", "mv", "rename-item", "ren":
		return with("mv")
	case "robocopy":
		if len(c.operands) > 2 && AnyAmong("/MIR /mir /PURGE /purge", c.operands[2:]) {
			return []string{"rsync", "--delete", first + "/", c.operands[1]}
		}
	case "set-location", "sl", "cd", "push-location":
		return with("cd")
	case "invoke-webrequest", "iwr", "invoke-restmethod", "irm":
		return []string{
			"curl", cmp.Or(c.named["-uri"], first), "-X", cmp.Or(c.named["-method"], "GET"), "--data-raw", c.named["-body"] + in,
			"-T", slashes(c.named["-infile"]), "-o", cmp.Or(slashes(c.named["-outfile"]), "-"),
		}
	}
	return nil
}
