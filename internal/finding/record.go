package finding

import (
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/plain"
)

// DriftPrefix starts the id of every rule about a change since approval.
const DriftPrefix = "WRD-DRIFT-"

// A Record is a finding with the circumstances that a report gives.
type Record struct {
	Finding
	File   string // the file to point at, if any
	Line   int    // its line, from 1; 0 if unknown
	Server string // set when one report covers several servers
	Waiver string // why a person accepted the finding

	Detail string // of drift: the change, in a few words
	Diff   string // of drift: the changed words, hidden characters spelled out

	Traffic *Traffic // set for a finding in a message
}

// Traffic places a finding in an MCP conversation.
type Traffic struct {
	SubRule        string
	Tier           string         // block, monitor or note
	Action         string         // blocked, modified, shadowed, passed or reported
	Direction      string         // c2s or s2c
	RPCID          jsontext.Value // as sent
	Tool           string
	BlockIndex     int // of the content block; -1 outside one
	MatchedPhrases []string
}

// DriftClass returns the kind of change, such as tool-added, or "" if f is not drift.
func (f Finding) DriftClass() string {
	if class, ok := strings.CutPrefix(f.RuleID, DriftPrefix); ok {
		return strings.ToLower(class)
	}
	return ""
}

// WriteJSON writes r as one line of JSON, of the kind finding, drift or result-finding.
func (r Record) WriteJSON(w io.Writer) error {
	type (
		static struct {
			Snippet string `json:"snippet"`
		}
		drift struct {
			Class  string  `json:"drift_class"`
			Detail *string `json:"detail"`
			Diff   string  `json:"diff,omitempty"`
		}
		traffic struct {
			SubRule        *string        `json:"sub_rule"`
			Tier           string         `json:"tier"`
			Action         string         `json:"action"`
			Direction      string         `json:"direction"`
			RPCID          jsontext.Value `json:"rpc_id"`
			Tool           string         `json:"tool"`
			BlockIndex     int            `json:"block_index"`
			MatchedPhrases []string       `json:"matched_phrases"`
		}
	)
	line := struct {
		Kind     string   `json:"kind"`
		RuleID   string   `json:"rule_id"`
		Severity Severity `json:"severity"`
		Level    string   `json:"level"`
		Server   string   `json:"server,omitempty"`
		Target   string   `json:"target,omitempty"`
		Message  string   `json:"message"`
		Static   *static  `json:",embed"`
		Drift    *drift   `json:",embed"`
		Traffic  *traffic `json:",embed"`
		Waiver   string   `json:"waiver,omitempty"`
	}{
		Kind: "finding", RuleID: r.RuleID, Severity: r.Severity, Level: r.Severity.Level(),
		Server: r.Server, Target: r.Target, Message: r.Message, Static: &static{r.Snippet}, Waiver: r.Waiver,
	}
	if t := r.Traffic; t != nil {
		line.Kind = "result-finding"
		line.Traffic = &traffic{orNull(t.SubRule), t.Tier, t.Action, t.Direction, t.RPCID, t.Tool, t.BlockIndex, t.MatchedPhrases}
	} else if class := r.DriftClass(); class != "" {
		line.Kind, line.Static, line.Drift = "drift", nil, &drift{class, orNull(r.Detail), r.Diff}
	}
	return WriteLine(w, line)
}

// WriteLine writes any value as one line of JSON that is safe to show on a terminal.
func WriteLine(w io.Writer, v any) error {
	data, err := json.Marshal(v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	_, err = w.Write(append(plain.JSON(data), '\n'))
	return err
}

func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
