package ledger

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The types of event.
const (
	Created           = "LEDGER_CREATED"
	Restarted         = "LEDGER_RESTARTED"
	TornLine          = "TORN_LINE"
	CheckpointRebuilt = "CHECKPOINT_REBUILT"
	TaskReserved      = "TASK_RESERVED"
	Envelope          = "ENVELOPE"
	Violation         = "VIOLATION"
	Refused           = "REFUSAL"
	GateOpened        = "GATE_OPENED"
	GateDecided       = "GATE_DECIDED"
	GateUsed          = "GATE_USED"
	GateWithdrawn     = "GATE_WITHDRAWN"
	ApproverAdded     = "APPROVER_ADDED"
	ApproverRemoved   = "APPROVER_REMOVED"
)

// maxLine bounds one event, and so the memory of every reader.
const maxLine = 4 << 20

// An Entry is an event that has no place in the chain yet.
type Entry struct {
	Type           string
	TaskID, GateID string
	Project, Agent string
	Data           any // encodes as a JSON object, and holds no secret
}

// An Event is one line of the ledger.
type Event struct {
	Seq            int64 // its line number
	Time           time.Time
	Type           string
	TaskID, GateID string
	Project, Agent string
	Data           jsontext.Value
	Line           []byte // the stored bytes, without the newline
}

// Mark returns the event's place and hash.
func (e Event) Mark() Mark { return Mark{e.Seq, sha256.Sum256(e.Line)} }

// Hash returns what the next event holds as "prev".
func (e Event) Hash() string { return fmt.Sprintf("%x", e.Mark().Sum) }

// Decode reads the event's data into v.
func (e Event) Decode(v any) error {
	if err := json.Unmarshal(e.Data, v); err != nil {
		return fmt.Errorf("ledger line %d: %w", e.Seq, err)
	}
	return nil
}

const (
	lineStart  = `{"v":1,"seq":`
	timeLayout = "2006-01-02T15:04:05.000000000Z"
	// maxName keeps the type and both ids within the part of a line that queries search.
	maxName = 24
)

// encode writes the members in the one order that [split] reads.
func (e Entry) encode(seq int64, prev Sum, now time.Time) ([]byte, error) {
	line := strconv.AppendInt(append(make([]byte, 0, 512), lineStart...), seq, 10)
	line = hex.AppendEncode(append(line, `,"prev":"`...), prev[:])
	line = now.UTC().AppendFormat(append(line, `","time":"`...), timeLayout)
	line = append(line, '"')
	for i, value := range [...]string{e.Type, e.TaskID, e.GateID, e.Project, e.Agent} {
		if value != "" {
			line, _ = jsontext.AppendQuote(append(line, memberKeys[memberType+i]...), value) // Invalid UTF-8 is replaced.
		}
	}
	data := []byte("{}")
	if e.Data != nil {
		var err error
		if data, err = json.Marshal(e.Data, jsontext.AllowInvalidUTF8(true)); err != nil {
			return nil, err
		}
	}
	return append(append(append(line, `,"data":`...), data...), '}'), nil
}

const (
	memberPrev = iota
	memberTime
	memberType
	memberTask
	memberGate
	memberProject
	memberAgent
)

var memberKeys = [...]string{`,"prev":`, `,"time":`, `,"type":`, `,"taskId":`, `,"gateId":`, `,"project":`, `,"agent":`}

// parts are the pieces of a line, not copied.
type parts struct {
	seq     int64
	members [len(memberKeys)][]byte
	data    []byte
}

var errNotEvent = errors.New("it is not an event")

// split accepts one spelling of an event, so that no two readers can disagree about what it says.
func split(line []byte) (p parts, err error) {
	seq, rest, ok := cutSeq(line)
	if !ok {
		if bytes.HasPrefix(line, []byte(`{"v":`)) && !bytes.HasPrefix(line, []byte(`{"v":1,`)) {
			return p, errors.New("it is not in format 1, the only one that this Warden reads")
		}
		return p, errNotEvent
	}
	p.seq = seq
	for i, key := range memberKeys {
		if value, found := bytes.CutPrefix(rest, []byte(key)); found {
			if p.members[i], rest, ok = cutString(value); !ok || !searchable(i, value[1:len(value)-len(rest)-1]) {
				return p, errNotEvent
			}
		} else if i <= memberType {
			return p, errNotEvent
		}
	}
	if !bytes.HasPrefix(rest, []byte(`,"data":{`)) || !bytes.HasSuffix(rest, []byte("}}")) {
		return p, errNotEvent
	}
	p.data = rest[len(`,"data":`) : len(rest)-1]
	// A row of a table could hold a newline, which a file could not.
	if len(line) > maxLine || bytes.IndexByte(p.data, '\n') >= 0 || !jsontext.Value(p.data).IsValid() {
		return p, errNotEvent
	}
	return p, nil
}

// searchable reports whether a member, as it is written, lets queries find the event.
// One that they missed would be shown as history and never be checked for a signature.
func searchable(member int, written []byte) bool {
	switch member {
	case memberPrev:
		return len(written) == 2*sha256.Size
	case memberTime:
		return len(written) == len(timeLayout)
	case memberType, memberTask, memberGate:
		return len(written) <= maxName && bytes.IndexByte(written, '\\') < 0
	}
	return true
}

func cutSeq(line []byte) (seq int64, rest []byte, ok bool) {
	rest, ok = bytes.CutPrefix(line, []byte(lineStart))
	digits := 0
	for ; ok && digits < min(len(rest), 12) && '0' <= rest[digits] && rest[digits] <= '9'; digits++ {
		seq = seq*10 + int64(rest[digits]-'0')
	}
	return seq, rest[digits:], digits > 0 && rest[0] != '0'
}

// cutString returns the value of the JSON string at the start of text.
func cutString(text []byte) (value, rest []byte, ok bool) {
	if len(text) == 0 || text[0] != '"' {
		return nil, nil, false
	}
	simple := true
	for i := 1; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"' && simple:
			return text[1:i], text[i+1:], true
		case c == '"':
			value, err := jsontext.AppendUnquote(nil, text[:i+1])
			return value, text[i+1:], err == nil
		case c == '\\':
			simple = false
			i++
		case c < ' ' || c > '~':
			simple = false
		}
	}
	return nil, nil, false
}

// Parse reads one line. The event refers to line, and does not copy it.
func Parse(line []byte) (Event, error) {
	p, err := split(line)
	if err != nil {
		return Event{}, err
	}
	return p.event(line), nil
}

func (p *parts) event(line []byte) Event {
	e := Event{
		Seq: p.seq, Type: string(p.members[memberType]),
		TaskID: string(p.members[memberTask]), GateID: string(p.members[memberGate]),
		Project: string(p.members[memberProject]), Agent: string(p.members[memberAgent]),
		Data: p.data, Line: line,
	}
	_ = e.Time.UnmarshalText(p.members[memberTime]) // A time is only its writer's claim; a bad one reads as zero.
	return e
}
