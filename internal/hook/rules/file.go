package rules

import (
	"bytes"
	"errors"
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"warden/internal/config"
	"warden/internal/hook/shell"
)

// file is a rules.toml.
type file struct {
	Version     int    `toml:"version"`
	GitReadonly bool   `toml:"git_readonly"`
	SessionMode string `toml:"session_mode"`

	Safety                table `toml:"safety"`
	Destructive           table `toml:"destructive"`
	Substitutions         table `toml:"substitutions"`
	Advisories            table `toml:"advisories"`
	Hallucination         table `toml:"hallucination"`
	HallucinationAdvisory table `toml:"hallucination_advisory"`
	SensitivePathsDeny    table `toml:"sensitive_paths_deny"`
	SensitivePathsWarn    table `toml:"sensitive_paths_warn"`

	AutoAllow struct {
		Replace  bool     `toml:"replace"`
		Patterns []string `toml:"patterns"`
	} `toml:"auto_allow"`
	Restrictions struct {
		Disable  []string `toml:"disable"`
		Disabled []string `toml:"disabled"`
	} `toml:"restrictions"`
	Tools      map[string]bool `toml:"tools"`
	Filters    []Filter        `toml:"command_filters"`
	Thresholds Thresholds      `toml:"thresholds"`
}

type table struct {
	Replace  bool `toml:"replace"`
	Patterns []struct {
		Match  string `toml:"match"`
		Msg    string `toml:"msg"`
		Shadow bool   `toml:"shadow"`
	} `toml:"patterns"`
}

// A Filter is one entry of command_filters. Its regular expressions are known to compile.
type Filter struct {
	Match           string   `toml:"match"`
	Strategy        string   `toml:"strategy"` // "" means strip_matching
	KeepPatterns    []string `toml:"keep_patterns"`
	StripPatterns   []string `toml:"strip_patterns"`
	KeepFirst       *int     `toml:"keep_first"` // nil where the file does not say
	KeepLast        *int     `toml:"keep_last"`
	MaxLines        *int     `toml:"max_lines"`
	SummaryTemplate string   `toml:"summary_template"`
}

// Thresholds tune advice and compression. They never affect what is stopped.
type Thresholds struct {
	MaxReadSizeKB               int     `toml:"max_read_size_kb"`
	MaxMCPOutputKB              int     `toml:"max_mcp_output_kb"`
	MaxStringLen                int     `toml:"max_string_len"`
	MaxArrayLen                 int     `toml:"max_array_len"`
	DoomLoop                    int     `toml:"doom_loop_threshold"`
	OffloadKB                   int     `toml:"offload_threshold_kb"`
	TokenBudgetAdvisoryK        int     `toml:"token_budget_advisory_k"`
	ProgressiveReadAdvisoryTurn int     `toml:"progressive_read_advisory_turn"`
	ProgressiveReadDenyTurn     int     `toml:"progressive_read_deny_turn"`
	RulesReinjectInterval       int     `toml:"rules_reinject_interval"`
	Drift                       int     `toml:"drift_threshold"`
	ErrorSlope                  float64 `toml:"error_slope_threshold"`
	StaleMilestoneTurns         int     `toml:"stale_milestone_turns"`
	TokenBurnK                  int     `toml:"token_burn_threshold_k"`
	StagnationTurns             int     `toml:"stagnation_turns"`
}

// DefaultThresholds returns the values that hold where no file sets one.
func DefaultThresholds() Thresholds {
	return Thresholds{
		MaxReadSizeKB: 50, MaxMCPOutputKB: 15, MaxStringLen: 2000, MaxArrayLen: 30, DoomLoop: 3, OffloadKB: 8,
		TokenBudgetAdvisoryK: 700, ProgressiveReadAdvisoryTurn: 50, ProgressiveReadDenyTurn: 80,
		RulesReinjectInterval: 30, Drift: 3, ErrorSlope: 0.5, StaleMilestoneTurns: 10, TokenBurnK: 15, StagnationTurns: 3,
	}
}

// parse reads one file over the thresholds in force. Unknown keys come back as
// notes: they may be a misspelt rule, but they are no reason to drop the others.
func parse(path string, data []byte, thresholds Thresholds) (f *file, notes []error, err error) {
	f = &file{Thresholds: thresholds}
	decoder := toml.NewDecoder(bytes.NewReader(data))
	// The library reads the whole file again for each key that it does not know.
	if keys := bytes.Count(data, []byte("=")) + bytes.Count(data, []byte("[")); keys*len(data) <= 64<<20 {
		decoder.DisallowUnknownFields()
	} else {
		notes = append(notes, &config.InputError{File: path, Err: errors.New("the file is too long to be checked for unknown keys")})
	}
	err = decoder.Decode(f)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		for _, e := range unknown.Errors {
			if line, _ := e.Position(); !foreignTable(e.Key()[0]) {
				key := strings.Join(e.Key(), ".")
				notes = append(notes, &config.InputError{File: path, Line: line, Err: fmt.Errorf("unknown key %s has no effect", key)})
			}
		}
	} else if wrong, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := wrong.Position()
		return nil, nil, &config.InputError{File: path, Line: line, Err: errors.New(strings.TrimPrefix(wrong.Error(), "toml: "))}
	} else if err != nil {
		return nil, nil, &config.InputError{File: path, Err: err}
	}
	if near, err := f.check(); err != nil {
		return nil, nil, &config.InputError{File: path, Line: lineOf(data, near), Err: err}
	}
	return f, notes, nil
}

// foreignTable reports whether a table belongs to the format but sets nothing here.
func foreignTable(name string) bool {
	return shell.Among("loopbreaker compass focus dream bridge just zero_trace assistant telemetry", name)
}

// check finds what TOML itself accepts but cannot work, and the text to look for in the file.
func (f *file) check() (near string, err error) {
	if f.Version > 1 {
		return "version", fmt.Errorf("version %d needs a newer Warden", f.Version)
	}
	if !slices.Contains([]string{"", "diagnose", "implement", "refactor", "release"}, f.SessionMode) {
		return "session_mode", errors.New("session_mode must be diagnose, implement, refactor or release")
	}
	expressions := slices.Clone(f.AutoAllow.Patterns)
	for _, c := range f.categories() {
		for i, p := range c.table.Patterns {
			if p.Match == "" { // It would match every command.
				return "[" + c.name, fmt.Errorf("pattern %d of %s has no match", i+1, c.name)
			}
			expressions = append(expressions, p.Match)
		}
	}
	for _, filter := range f.Filters {
		if !slices.Contains([]string{"", "strip_matching", "keep_matching", "dedup", "head_tail", "passthrough"}, filter.Strategy) {
			return filter.Strategy, errors.New("strategy must be strip_matching, keep_matching, dedup, head_tail or passthrough")
		}
		expressions = slices.Concat(expressions, []string{filter.Match}, filter.KeepPatterns, filter.StripPatterns)
	}
	for _, expression := range expressions {
		if _, err := syntax.Parse(expression, syntax.Perl); err != nil {
			return expression, err
		}
	}
	return "", nil
}

// lineOf returns the line on which a value is written, in either kind of TOML string, or 0.
func lineOf(data []byte, value string) int {
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value)
	for _, spelling := range []string{"'" + value + "'", `"` + escaped + `"`, value} {
		if before, _, found := bytes.Cut(data, []byte(spelling)); found {
			return 1 + bytes.Count(before, []byte("\n"))
		}
	}
	return 0
}
