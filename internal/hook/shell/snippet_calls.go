package shell

import (
	"cmp"
	"slices"
	"strings"
)

// What the functions of other languages do, by their last name.
const (
	treeDeleters = "rmtree remove_tree rm_rf rm_r remove_dir remove_entry remove_entry_secure rmSync rm removeSync emptyDirSync emptyDir " +
		"rimraf rimrafSync rmdirSync RemoveAll deleteDir deleteRecursively removeDirectoryRecursive send2trash"
	fileDeleters = "unlink unlinkSync rm_f truncateSync"
	fileReaders  = "dotenv_values readFileSync readFile createReadStream readTextFile readTextFileSync file_get_contents readfile read_file " +
		"slurp binread foreach readlines"
	fileWriters = "writeFileSync writeFile createWriteStream writeTextFile writeTextFileSync file_put_contents write_file"
	runners     = "system popen Popen exec execSync execFile execFileSync spawn spawnSync shell_exec passthru proc_open check_output " +
		"check_call getoutput getstatusoutput execvp execv execl execlp spawnl spawnlp create_subprocess_shell create_subprocess_exec " +
		"Command execa execaSync system2 cmd shell sh callCommand"
	libraryDeleters = "drop_all drop_database dropDatabase drop_collection flushall flushdb flushAll delete_bucket delete_table " +
		"delete_db_instance terminate_instances dropAll dropAllSchemas drop_tables delete_cluster delete_stack delete_db_cluster"
)

// A call is one use of a function in a snippet, as in owner.name(inside).
type call struct {
	*snippet
	at          int // of the name
	name, owner string
	system      bool // the owner is the language's own module for files
}

// function follows the call, if it is one, whose name is at an index.
func (s *snippet) function(i int) string {
	bare := Among("perl ruby", s.language) || s.language == "other" && s.kind(i+1) == stringToken
	if s.kind(i+1) != '(' && !bare || Among("def function sub", s.name(i-1)) {
		return ""
	}
	c := call{snippet: s, at: i, name: s.name(i)}
	if s.kind(i-1) == '.' {
		c.owner = s.name(i - 2)
		c.system = Among("os shutil fs File FileUtils IO Deno Bun promises", c.owner)
	}
	if c.name == "directory" && s.name(i-2) == "delete" { // As Lisps spell it.
		c.name = "rmtree"
	}
	switch {
	case c.deletes(), c.usesFile(), c.usesStore():
	case c.runs():
		return c.run()
	case Among("print puts log", c.name):
		c.print()
	}
	return ""
}

// print notes the two things worth knowing of what is printed: a path, which the shell may go on to use, and the loaded secrets.
func (c call) print() {
	inside := tokens(c.inside())
	if Among("environ env", inside.name(len(inside)-1)) && c.imports("dotenv") {
		c.take(".env", false)
	} else if value := c.value(inside); strings.HasPrefix(value, c.Home) && !marked(value) {
		c.printed = value + "\n"
	}
}

// inside returns the tokens of all the arguments.
func (c call) inside() []token {
	if c.kind(c.at+1) == '(' {
		return expression(c.tokens[c.at+2:], true)
	}
	if c.language == "other" { // Its arguments may have no commas between them.
		return c.tokens[c.at+1 : c.at+2]
	}
	return expression(c.tokens[c.at+1:], false)
}

// self returns the expression of which the function is a method, or nil.
func (c call) self() []token {
	if c.kind(c.at-1) != '.' {
		return nil
	}
	return receiver(c.tokens[:c.at-1])
}

func (c call) arg(n int) string {
	if args := arguments(c.inside()); n < len(args) {
		return c.value(args[n])
	}
	return ""
}

// deletes follows the call if it deletes files, and reports whether it does.
func (c call) deletes() bool {
	recursive := func() bool { return mentions(c.inside(), "recursive") }
	switch name := c.name; {
	case name == "rmtree" && len(c.inside()) == 0:
		c.remove(c.value(c.self()))
	case Among(treeDeleters, name), Among("unlink rmdir", name) && recursive(), name == "remove" && (c.owner == "Deno" || c.imports("fs-extra")):
		tree := !Among("rm rmSync rmdirSync remove", name) || c.imports("fs-extra") || recursive()
		c.touch(Effect{Op: Delete, Object: Object{Tree: tree}}, c.arg(0))
	case name == "array_map" && c.arg(0) == "unlink":
		c.touch(Effect{Op: Delete}, c.arg(1))
	case name == "unlink" && c.language == "python" && !c.system:
		c.touch(Effect{Op: Delete}, c.value(c.self()))
	case Among(fileDeleters, name), c.system && Among("remove delete truncate", name):
		c.touch(Effect{Op: Delete}, c.arg(0))
	default:
		return false
	}
	return true
}

// usesFile is [call.deletes] for all else that is done with files.
func (c call) usesFile() bool {
	switch name := c.name; {
	case Among("read_text read_bytes", name):
		c.take(c.value(c.self()), false)
	case Among("write_text write_bytes", name):
		c.write(Write, c.value(c.self()), cmp.Or(c.arg(0), opaque)+opaque)
	case Among(fileReaders, name), c.system && Among("read file", name):
		if file := c.arg(0); strings.Contains(file, "://") {
			c.data.WriteString(c.download())
		} else {
			c.take(file, false)
		}
	case Among(fileWriters, name), c.system && name == "write":
		c.write(Write, c.arg(0), c.arg(1))
	case Among("appendFileSync appendFile", name):
		c.write(Edit, c.arg(0), c.arg(1))
	case Among("open fopen openSync", name):
		c.open()
	case c.system && Among("copy copy2 copyfile copytree copyFileSync cpSync cp cp_r", name):
		c.call([]string{"cp", "-r", c.arg(0), c.arg(1)}, "")
	case c.system && Among("move rename renameSync replace mv", name):
		c.call([]string{"mv", c.arg(0), c.arg(1)}, "")
	case c.system && Among("chmod chmodSync", name):
		c.touch(Effect{Op: Chmod, Content: Unknown}, c.arg(0))
	case Among("read load make_archive upload_file add read_csv", name): // Common names, which count only with a hidden file of the user's.
		for _, arg := range arguments(c.inside()) {
			if file := c.value(arg); c.hidden(file) {
				c.take(file, true)
			}
		}
	case name == "config" && c.imports("dotenv") && c.uses("parsed"):
		c.take(".env", false)
	case name == "urlretrieve":
		c.write(Write, c.arg(1), c.download())
	case name == "chdir":
		c.dir = c.abs(c.arg(0))
	default:
		return false
	}
	return true
}

func (c call) open() {
	args := arguments(c.inside())
	file, mode := c.value(args[0]), ""
	if len(args) > 1 {
		mode = firstString(args[1])
	}
	switch self := c.self(); {
	case c.language == "perl" && len(args) > 2:
		file = c.value(args[2])
	case c.language == "perl" && len(args) == 2:
		file = strings.TrimLeft(c.value(args[1]), "<> ")
		mode = strings.TrimSuffix(c.value(args[1]), file)
	case c.language == "python" && self != nil && !c.system && !mentions(self, "io codecs gzip"):
		file, mode = c.value(self), firstString(args[0])
	}
	if !strings.ContainsAny(mode, "a+w>x") {
		c.take(file, false)
		return
	}
	// The content is not followed, but the strings of the code hint at it.
	hints := []string{opaque}
	for _, t := range c.tokens[:min(len(c.tokens), maxExpression)] {
		if t.kind == stringToken && !marked(t.text) {
			hints = append(hints, t.text)
		}
	}
	c.write(writing(strings.Contains(mode, ">>") || strings.ContainsAny(mode, "a+")), file, strings.Join(hints, " "))
}

// usesStore is [call.deletes] for databases and hosted services.
func (c call) usesStore() bool {
	switch name := c.name; {
	case Among(libraryDeleters, name),
		name == "delete" && c.snippet.name(c.at-4) == "all",
		Among("deleteMany delete_many", name) && len(c.inside()) <= 2,
		name == "sync" && mentions(c.inside(), "force"):
		c.imply("library", name)
	case Among("execute executescript exec_driver_sql query $executeRawUnsafe", name) && c.owner != "os":
		if !c.scratch {
			c.imply("sql", c.spell(c.interpolate(firstString(c.inside()))))
		}
	default:
		return false
	}
	return true
}

// runs reports whether the call starts a program.
func (c call) runs() bool {
	switch {
	case c.name == "exec": // In Python it runs code, and as a method it is usually that of a regular expression.
		return c.language != "python" && (c.kind(c.at-1) != '.' || c.imports("child_process"))
	case Among("run call execute", c.name):
		return Among("subprocess sp os", c.owner) || c.owner == "" && c.uses("subprocess")
	}
	return Among(runners, c.name)
}

// run follows a program that is given as a line or as a list of words.
func (c call) run() string {
	var argv []string
	for _, arg := range arguments(c.inside()) {
		arg = arg[len(until(arg, func(t token) bool { return t.kind != '\n' })):]
		if len(arg) == 1 && arg[0].kind == nameToken && c.lists[arg[0].text] != nil {
			arg = c.lists[arg[0].text]
		}
		if len(arg) > 3 && arg[0].kind == '{' && arg[1].text == "args" { // Deno's options.
			arg = arg[3:]
		}
		switch {
		case len(arg) == 0, arg[0].kind == '{', len(arg) > 1 && (arg[1].kind == '=' || arg[1].kind == ':'): // Options.
		case len(argv) > 0 && arg[0].kind == '(': // A callback.
		case arg[0].kind == '[':
			for _, word := range arguments(expression(arg[1:], true)) {
				argv = append(argv, c.value(word))
			}
		default:
			argv = append(argv, c.value(arg))
		}
	}
	if len(argv) > 0 && (len(argv) == 1 || strings.Contains(argv[0], " ")) {
		return c.childShell(argv[0], "")
	}
	return c.child(argv, "")
}

func firstString(tokens []token) string {
	if at := slices.IndexFunc(tokens, isString); at >= 0 {
		return tokens[at].text
	}
	return ""
}
