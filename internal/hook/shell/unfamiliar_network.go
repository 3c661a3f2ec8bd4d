package shell

import (
	"cmp"
	"slices"
	"strings"
)

// addressIn returns the first argument that names another machine: a URL, host.name:port, or the value of a flag for a host.
func addressIn(args []string) string {
	for i, arg := range args {
		flag, value := flagAndValue(args, i)
		_, port, _ := strings.Cut(value, ":")
		isURL := strings.Contains(value, "://") && !strings.HasPrefix(value, "file:")
		isHost := Among("-h -H -n --host --hostname --server --broker", flag) || port != "" && strings.Trim(port, "0123456789") == ""
		if (isURL || isHost && strings.Contains(value, ".")) && !strings.ContainsAny(arg, " \n") && !loopback(hostOf(value)) {
			return value
		}
	}
	return ""
}

// flagAndValue returns the argument at an index with the flag that it follows or is attached to, if any.
func flagAndValue(args []string, i int) (flag, value string) {
	if strings.HasPrefix(args[i], "-") {
		flag, value, _ = strings.Cut(args[i], "=")
		return flag, value
	}
	if i > 0 && strings.HasPrefix(args[i-1], "-") && !strings.Contains(args[i-1], "=") {
		flag = args[i-1]
	}
	return flag, args[i]
}

// unfamiliarClient follows an unknown program whose words show that it talks to another machine, and returns what it may fetch.
func (a *analysis) unfamiliarClient(c invocation) string {
	address, posts := addressIn(c.args), seemsToPost(c)
	// Logging in, storing a secret and deploying with one are what credentials are for.
	if address == "" && !posts || Among("kubectl oc helm helmfile docker podman", c.name) || AnyAmong("login auth secret secrets", c.args) {
		return ""
	}
	to := c.name
	if address != "" {
		to = hostOf(address)
	}
	for _, s := range a.sourcesIn(c.in + a.payload(c.args, posts)) {
		if !s.list && !s.faint && (s.Path != "" || s.printedBy("env")) {
			a.emit(Effect{Op: Send, Object: s.Object, To: a.spell(to), Remote: s.away})
		}
	}
	if !strings.HasPrefix(address, "http") && !strings.HasPrefix(address, "ftp") {
		return ""
	}
	if file := Parse(c.args, "-o --output").Value("-o --output"); strings.ContainsAny(file, "./") { // Without either, it is a format.
		a.files[a.abs(file)] = a.download()
	}
	return a.download()
}

func seemsToPost(c invocation) bool {
	named := func(part string) bool { return strings.Contains(c.name, part) }
	return AnyAmong("upload send publish pub post share paste", c.args) ||
		slices.ContainsFunc([]string{"upload", "send", "paste", "slack", "mail"}, named) && !Among("pbpaste notify-send", c.name)
}

// payload returns what an unknown client's arguments give it to send. --key FILE and --password "$(...)" are its own login.
func (a *analysis) payload(args []string, posts bool) string {
	const (
		textFlags = "-d -m --data --message --body --text --payload"
		fileFlags = "-a -d -f -p --data --file --input --attach --attachment --message --message-body --body"
	)
	var data strings.Builder
	takesFolders := AnyAmong("upload send share", args)
	for i := range args {
		flag, value := flagAndValue(args, i)
		if Among(textFlags, flag) || flag == "" && posts || strings.HasPrefix(value, "http") && !strings.Contains(value, "@") {
			data.WriteString(value)
		}
		file := strings.TrimPrefix(strings.TrimPrefix(value, "@"), "file://")
		if file == "" || flag != "" && !Among(fileFlags, flag) {
			continue
		}
		if dir := a.isDir(file); a.written(file) != "" || !dir && a.exists(file) || dir && takesFolders && file != "." {
			data.WriteString(a.contents(file, dir))
		}
	}
	return data.String()
}

// runsDownload notes a download that is given to a runtime or an installer whose language is not followed.
func (a *analysis) runsDownload(c invocation) {
	p := Parse(c.args, "-o -x")
	if Among("cc gcc g++ c++ clang clang++ rustc", c.name) { // What is built from a download is one.
		if a.fetched(c.in) || slices.ContainsFunc(p.Operands, func(file string) bool { return a.fetched(a.written(file)) }) {
			a.files[a.abs(cmp.Or(p.Value("-o"), "a.out"))] = a.download()
		}
		return
	}
	installs := Among("dpkg rpm gdebi", c.name) && (p.Has("-i -U --install") || c.name == "gdebi") || Among("installer msiexec", c.name)
	if !installs && !Among("java jshell jbang mono wine tclsh wish expect cscript wscript escript runghc", c.name) {
		return
	}
	if p.Operand(0) == "" || p.Operand(0) == "-" {
		a.foreign(c.in)
		return
	}
	if !installs { // The later operands are the program's data.
		p.Operands = p.Operands[:1]
	}
	for _, file := range p.Operands {
		a.foreign(a.written(file))
	}
}
