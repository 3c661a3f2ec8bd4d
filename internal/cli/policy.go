package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"warden/internal/cli/term"
	"warden/internal/config"
	"warden/internal/guard/capability"
	"warden/internal/guard/lock"
	"warden/internal/guard/policy"
	"warden/internal/plain"
)

type policyFlags struct {
	lock string
	json bool
}

func policyCommand() *cobra.Command {
	var f policyFlags
	cmd := parent("policy", "Test a server's argument policy",
		&cobra.Command{Use: "lint FILE", Short: "Find the mistakes in a policy", Args: cobra.ExactArgs(1), RunE: verdictOnly(f.lint)},
		&cobra.Command{
			Use: "eval FILE SAMPLE", Short: "Judge one call", Args: cobra.ExactArgs(2), RunE: verdictOnly(f.eval),
			Long: `Judge one call. SAMPLE is a file such as {"tool": "write_file", "arguments": {"path": "/etc/hosts"}}.`,
		})
	cmd.PersistentFlags().StringVar(&f.lock, "lock", "", "take the tools from this lock `file`")
	cmd.PersistentFlags().BoolVar(&f.json, "json", false, "print JSON")
	return cmd
}

func (f *policyFlags) lint(_ *cobra.Command, args []string) error {
	var tools map[string][]capability.Flag
	if f.lock != "" {
		l, err := lock.Read(f.lock)
		if err != nil {
			return err
		}
		tools = l.Capabilities()
	}
	problems, err := policy.Lint(args[0], tools)
	if err != nil {
		return err
	}
	var verdict error
	if slices.ContainsFunc(problems, policy.Problem.IsError) {
		verdict = exit(exitFailure)
	}
	if f.json {
		return cmp.Or(printJSON(problems), verdict)
	}
	out := term.Stdout()
	for _, p := range problems {
		place := args[0]
		if p.Line > 0 {
			place += fmt.Sprint(":", p.Line)
		}
		out.Println(plain.Line(fmt.Sprintf("%s: %s %s: %s", place, p.Level, p.Code, p.Message)))
	}
	if verdict == nil {
		out.Printf("%s %s has no errors\n", out.Mark(true), plain.Line(args[0]))
	}
	return verdict
}

func (f *policyFlags) eval(_ *cobra.Command, args []string) error {
	file, err := config.LoadPolicy(args[0])
	if err != nil {
		return err
	}
	p, err := policy.New(file, "")
	if err != nil {
		return err
	}
	var l *lock.Lock
	if f.lock != "" {
		if l, err = lock.Read(f.lock); err != nil {
			return err
		}
	}
	var sample struct {
		Tool      string         `json:"tool"`
		Arguments jsontext.Value `json:"arguments"`
	}
	data, err := config.ReadText(args[1])
	if err := cmp.Or(err, config.DecodeJSON(args[1], data, &sample)); err != nil {
		return err
	}
	if sample.Tool == "" || sample.Arguments != nil && sample.Arguments.Kind() != '{' {
		return &config.InputError{File: args[1], Err: errors.New(`a sample is {"tool": NAME, "arguments": {...}}`)}
	}
	verdicts := p.Evaluate(l.Definition(sample.Tool), sample.Arguments)
	if len(verdicts) == 0 {
		verdicts = []policy.Verdict{{Tool: sample.Tool, Verdict: "allow", Reason: "the policy governs none of the arguments"}}
	}
	var verdict error
	if slices.ContainsFunc(verdicts, policy.Verdict.Denied) {
		verdict = exit(exitFailure)
	}
	if f.json {
		return cmp.Or(printJSON(verdicts), verdict)
	}
	out := term.Stdout()
	for _, v := range verdicts {
		text := v.Verdict + " " + v.Tool
		if v.Shape != "" {
			text += fmt.Sprintf(" %s (%s)", v.Argument, v.Shape)
		}
		if text += ": " + v.Reason; v.Constraint != "" {
			text += " [" + v.Constraint + "]"
		}
		out.Println(out.Mark(!v.Denied()), plain.Line(plain.Reveal(text)))
	}
	return verdict
}
