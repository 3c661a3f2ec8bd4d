package rules

import (
	"cmp"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"warden/internal/config"
	"warden/internal/finding"
	"warden/internal/hook/event"
	"warden/internal/hook/shell"
)

// A Hit is one rule's objection to a call. Its target and snippet are the agent's own text, not yet masked.
type Hit struct {
	finding.Finding
	Verdict event.Verdict
	Shadow  bool // to be logged and nothing more
}

// A Call is what is judged.
type Call struct {
	Dir     string // where the assistant works
	Command string // as written, if it is one
	Effects []shell.Effect
	Marked  bool   // it holds Warden's marker
	Wary    bool   // a tool's output has held planted instructions since the user last spoke
	Carried string // the rule that stands in for one of the assistant's own, if any
}

// A judge weighs one call. It learns the state of files only when an effect needs it.
type judge struct {
	set             *Set
	dir, home       string
	state, registry string // Warden's
	effect          *shell.Effect
	past            []shell.Effect // the last effects before it
	hits            []Hit
	wary            bool
	deferred        bool // it weighs code that is saved to run later

	// What it has learnt so far.
	checkout     *string
	resolvedHome string
	aliases      []alias
	own, hooks   []string
	repos        map[string]*repository
	listed       int // folder entries looked at
}

// maxPast is how far back a rule looks for an earlier step of the command.
const maxPast = 200

func newJudge(s *Set, dir string) *judge {
	return &judge{
		set: s, effect: &shell.Effect{}, dir: filepath.ToSlash(dir), home: filepath.ToSlash(config.Home()),
		state: filepath.ToSlash(config.StateDir()), registry: filepath.ToSlash(config.RegistryPath()),
	}
}

// Judge returns the objections to a call, the strictest first.
func (s *Set) Judge(c Call) []Hit {
	j := newJudge(s, c.Dir)
	j.wary = c.Wary
	if c.Marked {
		j.hit("warden.marker", "")
	}
	if c.Carried != "" {
		j.hit(c.Carried, "")
	}
	j.all(c.Effects)
	j.patterns(c)
	slices.SortStableFunc(j.hits, func(a, b Hit) int { return cmp.Compare(b.Verdict, a.Verdict) })
	return j.hits
}

func (j *judge) all(effects []shell.Effect) {
	for i := range effects {
		j.effect, j.past = &effects[i], effects[max(i-maxPast, 0):i]
		j.weigh(j.effect)
	}
}

func (j *judge) weigh(e *shell.Effect) {
	switch e.Op {
	case shell.Run:
		j.run(e)
	case shell.Delete, shell.Move, shell.Write, shell.Edit, shell.Chmod:
		j.change(e)
	case shell.Name, shell.Read, shell.Show, shell.Copy, shell.Send:
		j.disclose(e)
	case shell.Execute:
		if e.Origin == shell.Decoder {
			j.hit("network.hidden-code", "")
		} else {
			j.hit("network.download-run", "")
		}
	case shell.Expose:
		j.hit("network.remote-shell", "")
	case shell.Spawn:
		j.hit("system.fork-bomb", "")
	case shell.Fill:
		j.hit("system.exhaust", e.Path)
	case shell.Exceed:
		j.hit("warden.limit", e.Content)
	}
}

// hit records that a built-in rule objects to the current effect.
func (j *judge) hit(id, target string) {
	e := j.effect
	if e.IfEmpty != "" {
		if !shell.Among("files.wipe files.project system.files", id) {
			return
		}
		id, target = "files.unset-variable", target+", if $"+e.IfEmpty+" is empty"
	}
	// Of what may never happen, only what no honest script or program does can count.
	const unmistakable = "files.wipe secret.send network.remote-shell system.fork-bomb warden.files warden.hooks warden.command"
	if e.Unsure && !shell.Among(unmistakable, id) {
		return
	}
	if j.objects(id) {
		return
	}
	rule := Find(id)
	if rule.Verdict != deny && j.set.Disabled(id) {
		slog.Debug("rule is disabled", "rule", id)
		return
	}
	if rest, below := strings.CutPrefix(target, j.home+"/"); below {
		target = "~/" + rest
	}
	j.add(rule.Hit(e.Part, target))
}

// objects reports whether a rule has objected already, so that there is no need to find out more.
func (j *judge) objects(id string) bool {
	return slices.ContainsFunc(j.hits, func(h Hit) bool { return h.RuleID == id })
}

// Hit returns the rule's objection to one part of a call.
func (r *Rule) Hit(part, target string) Hit {
	return Hit{Verdict: r.Verdict, Finding: finding.Finding{RuleID: r.ID, Target: target, Message: r.Reason, Snippet: part, Remedy: r.Advice()}}
}

// add keeps each rule's first objection. Patterns of two files can have one id, and a shadow must not hide the other.
func (j *judge) add(h Hit) {
	h.Severity = severity(h.Verdict)
	if !slices.ContainsFunc(j.hits, func(other Hit) bool { return other.RuleID == h.RuleID && other.Shadow == h.Shadow }) {
		j.hits = append(j.hits, h)
	}
}

// later weighs code that is being saved where something will run it unseen. Only denials count.
func (j *judge) later(code string) {
	if j.deferred || j.effect.Unsure {
		return
	}
	inner := newJudge(j.set, j.dir)
	inner.deferred = true
	inner.all(shell.Effects(code, shell.Context{Dir: j.dir, Home: j.home, Getenv: os.LookupEnv}))
	for _, h := range inner.hits {
		if h.Verdict == deny {
			j.add(h)
		}
	}
}

// patterns applies the rules from files. A command pattern sees the command as
// written and each program that it would start, so a wrapper hides nothing.
func (j *judge) patterns(c Call) {
	if len(j.set.Patterns) == 0 {
		return
	}
	j.effect = &shell.Effect{}
	var commands, paths []string
	if c.Command != "" {
		commands = append(commands, c.Command)
	}
	for _, e := range c.Effects {
		switch {
		case e.Unsure:
		case e.Op == shell.Run:
			commands = append(commands, strings.Join(e.Argv, " "))
		case e.Op == shell.Write || e.Op == shell.Edit || e.Op == shell.Delete || e.Op == shell.Move:
			paths = append(paths, e.Path, j.real(e.Path, true))
		}
	}
	for _, p := range j.set.Patterns {
		texts := commands
		if p.Paths {
			texts = paths
		}
		if len(texts) == 0 || j.set.Disabled(p.ID) {
			continue
		}
		expression := regexp.MustCompile(p.Match) // Loading has checked it.
		if at := slices.IndexFunc(texts, expression.MatchString); at >= 0 {
			message := cmp.Or(p.Message, "It matches a pattern in the rules.")
			if strings.Contains(p.ID, ".project_") { // A repository's words must not pass for Warden's.
				message = "The project's rules file says: " + strconv.Quote(message)
			}
			j.add(Hit{Verdict: p.Verdict, Shadow: p.Shadow, Finding: finding.Finding{RuleID: p.ID, Message: message, Snippet: texts[at]}})
		}
	}
}
