package scan

import (
	"bufio"
	"cmp"
	"errors"
	"os"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/config"
	"warden/internal/finding"
)

// Record places f in the reply with the given id to a call of tool.
func (f Finding) Record(tool string, id jsontext.Value) finding.Record {
	f.Target = cmp.Or(f.Target, "tools/"+tool)
	return finding.Record{Finding: f.Finding, Traffic: &finding.Traffic{
		SubRule: f.SubRule, Tier: string(f.Tier), Action: string(f.Action), Direction: "s2c",
		RPCID: id, Tool: tool, BlockIndex: f.Block, MatchedPhrases: f.Phrases,
	}}
}

// A Log writes findings on traffic as JSON Lines, as SARIF, or both. It is safe for concurrent use.
type Log struct {
	mu       sync.Mutex
	files    []*os.File
	lines    *bufio.Writer
	sarif    *finding.SARIF
	injected int
}

// CreateLog creates the files of a log. Either path may be "". Rules describe the findings in SARIF.
func CreateLog(jsonPath, sarifPath string, rules []finding.Rule) (*Log, error) {
	l := new(Log)
	create := func(path string) (*os.File, error) {
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		if err != nil {
			return nil, &config.InputError{Err: errors.Join(err, l.Close(0))}
		}
		l.files = append(l.files, f)
		return f, nil
	}
	if jsonPath != "" {
		f, err := create(jsonPath)
		if err != nil {
			return nil, err
		}
		l.lines = bufio.NewWriterSize(f, 64<<10)
	}
	if sarifPath != "" {
		f, err := create(sarifPath)
		if err != nil {
			return nil, err
		}
		l.sarif = finding.NewSARIF(f, rules)
	}
	return l, nil
}

// Add writes one finding. An error is kept for Close.
func (l *Log) Add(r finding.Record) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if strings.HasPrefix(r.RuleID, "WRD-RES-INJECT") {
		l.injected++
	}
	if l.lines != nil {
		_ = r.WriteJSON(l.lines)
	}
	if l.sarif != nil {
		l.sarif.Add(r)
	}
}

// Flush puts the JSON Lines so far in their file, for a process that may be killed.
func (l *Log) Flush() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lines != nil {
		_ = l.lines.Flush()
	}
}

// Close writes the summary of a run that inspected so many results. Later findings are dropped.
func (l *Log) Close(inspected int) (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lines != nil {
		err = errors.Join(finding.WriteLine(l.lines, struct {
			Kind      string `json:"kind"`
			Inspected int    `json:"frames_inspected"`
			Injected  int    `json:"inject_phrase_findings"`
		}{"run-summary", inspected, l.injected}), l.lines.Flush())
	}
	if l.sarif != nil {
		l.sarif.FramesInspected = &inspected
		err = errors.Join(err, l.sarif.Close())
	}
	for _, f := range l.files {
		err = errors.Join(err, f.Close())
	}
	l.files, l.lines, l.sarif = nil, nil, nil
	return err
}
