package history

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"warden/internal/ledger"
	"warden/internal/plain"
)

// Describe says in one short, safe line what an event is about.
func Describe(e ledger.Event) string {
	get := func(paths ...string) string {
		var words []string
		for _, path := range paths {
			if value := gjson.GetBytes(e.Data, path).String(); value != "" {
				words = append(words, value)
			}
		}
		return strings.Join(words, ": ")
	}
	var text string
	switch e.Type {
	case ledger.Created:
		text = get("origin")
	case ledger.Restarted:
		text = "archived as " + get("archive.name", "reason")
	case ledger.TornLine:
		text = fmt.Sprintf("%s bytes of an unfinished write were moved to %s", get("bytes"), get("file"))
	case ledger.CheckpointRebuilt:
		text = "the checkpoint was missing, so a cut just before this event would not have shown"
	case ledger.TaskReserved:
		text = get("title")
	case ledger.Envelope:
		text = get("type", "payload")
	case ledger.Violation:
		text = get("code", "message")
	case ledger.Refused:
		text = get("source", "rule", "target")
	case ledger.GateOpened:
		text = get("summary")
	case ledger.GateDecided:
		text = get("verdict", "reason")
	case ledger.ApproverAdded, ledger.ApproverRemoved:
		text = get("name", "key")
	}
	return plain.Line(plain.Reveal(plain.Clip(text, 160)))
}

// Indent spreads JSON over lines. That multiplies its size by its depth, so what is
// larger or deeper than any envelope, as a line written by hand can be, stays as it is.
func Indent(data jsontext.Value) string {
	const largest, deepest = 512 << 10, 70
	for dec := jsontext.NewDecoder(bytes.NewReader(data)); len(data) <= largest && dec.StackDepth() <= deepest; {
		if _, err := dec.ReadToken(); errors.Is(err, io.EOF) {
			data = data.Clone()
			_ = data.Indent(jsontext.WithIndent("  ")) // It has just been read.
			break
		} else if err != nil {
			break
		}
	}
	return string(data)
}
