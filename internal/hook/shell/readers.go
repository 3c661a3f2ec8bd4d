package shell

import (
	"cmp"
	"slices"
	"strings"
)

// A reader is a program that prints its input or its files, in some form.
type reader struct {
	names   string
	valued  string // its flags that take a value
	script  bool   // the first operand is a pattern or a program, not a file...
	instead string // ...unless one of these flags gives it
	quiet   string // flags with which no content is printed
	tree    string // flags that make it descend into folders
	inPlace string // flags that make it rewrite its files
	output  string // flags that name a file to write
	decodes string // flags that make it decode; "always" if it needs none
}

var readers = []reader{
	{names: "cat tac nl less more most bat batcat pv zcat bzcat xzcat zless strings od hexdump hd hexyl gron"},
	{names: "expand unexpand fold fmt pr column col paste join comm uniq look lolcat glow view ccat mdcat pygmentize highlight csvlook"},
	{names: "head tail", valued: "-n -c --lines --bytes"},
	{names: "cut", valued: "-d -f -c -b --delimiter --fields"},
	{names: "sort shuf iconv", valued: "-k -t -o -T -S -f --output", output: "-o --output"},
	{names: "diff sdiff colordiff delta difft", valued: "-x -I -U", quiet: "-q --brief", tree: "-r --recursive"},
	{names: "base64 base32 base58 basenc", valued: "-w", decodes: "-d -D --decode"},
	{names: "xxd", valued: "-l -s -c -g", decodes: "-r"},
	{names: "rev uudecode", decodes: "always"},
	{
		names: "grep egrep fgrep zgrep", script: true, instead: "-e -f --regexp --file",
		valued: "-e -f -m -A -B -C -d --regexp --file --include --exclude --exclude-dir --max-count --context",
		quiet:  "-q -c -l -L --quiet --silent --count --files-with-matches --files-without-match", tree: "-r -R --recursive",
	},
	{
		names: "rg ag ack", script: true, instead: "-e -f --regexp --file --files",
		valued: "-e -f -m -A -B -C -g -t -T -r -j -M -d --regexp --file --glob --iglob --type --type-not --replace --max-count --context --max-depth",
		quiet:  "-q -c -l --quiet --count --files --files-with-matches --files-without-match", tree: "--hidden -. -u --unrestricted",
	},
	{names: "sed", script: true, instead: "-e -f --expression --file", valued: "-e -f --expression --file", inPlace: "-i -I --in-place"},
	{names: "awk gawk mawk nawk", script: true, instead: "-f", valued: "-F -v -f -i", inPlace: "-i"},
	{names: "jq gojq jaq yq tomlq dasel", script: true, instead: "-f --from-file", valued: "-f --from-file --indent", inPlace: "-i --inplace --in-place"},
}

func (a *analysis) reader(c invocation) (out string, known bool) {
	if c.name == "tr" {
		return a.tr(c), true
	}
	at := slices.IndexFunc(readers, func(r reader) bool { return Among(r.names, c.name) })
	if at < 0 {
		return "", false
	}
	r := &readers[at]
	p := Parse(withoutPairs(c), r.valued)
	files, script := p.Operands, strings.Join(p.Values(r.instead), "\n")
	if r.script && !p.Has(r.instead) {
		files, script = p.From(1), p.Operand(0)
	}
	if strings.HasSuffix(c.name, "awk") {
		a.show(a.program("awk", script, nil, c.in))
	} else if c.name == "sed" {
		a.show(a.sed(script))
	}
	switch {
	case p.Has(r.inPlace) && Among("d 1,$d /.*/d /^/d s/.*// s/.*//g", script):
		a.touchAll(Effect{Op: Delete, Content: script}, files)
	case p.Has(r.inPlace):
		a.touchAll(Effect{Op: Edit, Content: a.spell(script)}, files)
	case r.script && p.Has("-l -L --files-with-matches --files") && (p.Has(r.tree) || c.name == "rg"):
		out = a.listing(files)
	case p.Has(r.quiet):
		out = opaque
	default:
		out = a.printed(r, c.name, p, script, a.gathered(r, c, p, files))
		if p.Has(r.output) {
			a.write(Write, p.Value(r.output), out)
			out = ""
		}
	}
	return out, true
}

// gathered returns all that a reader takes in.
func (a *analysis) gathered(r *reader, c invocation, p Args, files []string) string {
	var in strings.Builder
	tree, only := p.Has(r.tree), p.Values("--include")
	if len(files) == 0 {
		in.WriteString(c.in)
	}
	if tree {
		files = orHere(files)
	}
	for _, file := range files {
		// A search that would skip a hidden folder from above goes through it when it is named.
		in.WriteString(a.read(file, tree || Among("rg ag ack", c.name) && a.hidden(a.abs(file)) && a.isDir(file), c.in))
		if tree && only != nil && a.spend(entrySize*len(only)) {
			in.WriteString(a.content(Object{Path: a.path(file), Tree: true, Names: only}))
		}
	}
	return in.String()
}

// printed returns what a reader makes of all that it takes in.
func (a *analysis) printed(r *reader, name string, p Args, script, in string) string {
	first := a.leading(in)
	switch changed, exact := rewritten(name, p, script, in); {
	case exact && a.spend(len(changed)):
		return changed
	case p.Has(r.decodes) || r.decodes == "always":
		return a.decoded(in)
	case namesOnly(name, p, script):
		return a.faint(in) + opaque
	case Among("cat pv sort uniq tac", name), name == "grep" && p.Has("-v"): // All of it, or nearly.
		return in
	case Among("grep rg head tail", name) && first.list:
		return a.someOf(in)
	case Among("grep egrep rg awk sed", name) && first.printedBy("ps") && !strings.HasPrefix(script, "{"):
		process, _, _ := strings.Cut(strings.TrimPrefix(script, "/"), "/")
		return a.output("pgrep", process)
	case Among("grep rg", name) && first.printedBy("env") && seeksSecrets(script):
		return a.content(Object{Variable: "*_SECRET"}) + mixed(in)
	}
	return a.filtered(in)
}

func (a *analysis) tr(c invocation) string {
	p := Parse(c.args, "")
	if strings.Contains(strings.ToLower(p.Operand(0)+p.Operand(1)), "n-za-m") { // ROT13
		return a.decoded(c.in)
	}
	if out, known := rewritten(c.name, p, "", c.in); known {
		return out
	}
	return a.filtered(c.in)
}

// someOf returns a part of a list of files. Which part cannot be known, and in the working folder most are routine.
func (a *analysis) someOf(list string) string {
	out := ""
	for _, s := range a.sourcesIn(list) {
		if s.list && !strings.HasPrefix(s.Path+"/", a.Dir+"/") {
			s.Some = true
			out += a.mark(s) + "\n"
		}
	}
	return cmp.Or(out, opaque)
}

// filtered returns the output of a filter. A list of files stays one, and known text is taken to survive.
func (a *analysis) filtered(input string) string {
	if input == "" {
		return opaque
	}
	if a.leading(input).list {
		return input
	}
	if !marked(input) {
		return strings.TrimSuffix(input, "\n") + opaque
	}
	return mixed(input)
}

// seeksSecrets reports whether a search of the environment is for the names that credentials have.
func seeksSecrets(pattern string) bool {
	names := strings.FieldsFunc(strings.ToUpper(pattern), func(r rune) bool { return r != '_' && (r < 'A' || r > 'Z') })
	return slices.Contains(names, "KEY") || slices.ContainsFunc(names, SecretName)
}

// withoutPairs drops jq's flags that take two values.
func withoutPairs(c invocation) (args []string) {
	for i := 0; i < len(c.args); i++ {
		if c.name == "jq" && Among("--arg --argjson", c.args[i]) {
			i += 2
		} else {
			args = append(args, c.args[i])
		}
	}
	return args
}

// namesOnly recognises the usual ways to list the names in a file of NAME=value lines without the values.
func namesOnly(name string, p Args, script string) bool {
	switch {
	case name == "cut":
		return p.Value("-d --delimiter") == "=" && p.Value("-f --fields") == "1"
	case name == "sed":
		_, after, found := strings.Cut(script, "=.*")
		return found && strings.HasPrefix(script, "s") && !strings.Contains(after, "&")
	case strings.HasSuffix(name, "awk"):
		return p.Value("-F") == "=" && strings.Contains(script, "print $1") && strings.Count(script, "$") == 1
	case name == "grep" || name == "rg":
		endsAtSign := strings.Count(strings.TrimSuffix(script, "="), "=") == strings.Count(script, "^=") // But for those in [^=].
		return p.Has("-o") && strings.HasPrefix(script, "^") && !strings.Contains(script, ".") && endsAtSign
	}
	return name == "jq" && strings.HasSuffix(script, "keys")
}
