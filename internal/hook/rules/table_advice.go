package rules

// A rule here is heard once in a session, and only where the tool that it names is installed.
var adviceRules = []Rule{
	{
		ID: "substitution.grep", Verdict: advise,
		Reason:  "rg is installed here. It is faster than grep -r and skips ignored files.",
		Remedy:  "It descends by itself, and its -r means replace.",
		Instead: "rg -n TODO src",
		Stops:   []string{"grep -rn TODO src"},
		runs:    []string{"grep|egrep +-r|-R|--recursive"},
	},
	{
		ID: "substitution.find", Verdict: advise,
		Reason:  "fd is installed here. It is faster than find and skips ignored files.",
		Remedy:  "Use it to look for files by name.",
		Instead: "fd -e go",
		Stops:   []string{"find . -name '*.md'"},
		runs:    []string{"find +-name|-iname !-delete|-exec"},
	},
	{
		ID: "substitution.curl", Verdict: advise,
		Reason:  "xh is installed here. It builds JSON requests with less quoting than curl.",
		Remedy:  "Give fields as name=value.",
		Instead: "xh :3000/users name=a",
		Stops:   []string{`curl --json '{"name":"a"}' localhost:3000/users`},
		runs:    []string{"curl +--json|*application/json"},
	},
}
