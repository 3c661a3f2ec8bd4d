// Package inspect applies the guard's result scan to a recording of MCP traffic.
//
// It streams, so memory depends on the longest line and not on the size of the
// trace. It judges replies only: neither the lock nor the argument policy is replayed.
package inspect

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"runtime"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"warden/internal/config"
	"warden/internal/finding"
	"warden/internal/mcp"
	"warden/internal/plain"
	"warden/internal/scan"
)

// maxOpen bounds the requests remembered while they wait for a reply. Forgetting
// one loses only its name, since every reply is scanned.
const maxOpen = 1 << 16

// An Inspector scans traces.
type Inspector struct {
	Scanner     *scan.Scanner
	Inspections map[string]jsontext.Value // the lock's blocks, by tool
	Found       func(finding.Record)

	// Totals so far.
	Inspected, Blocking, Warnings, Notes int

	open  map[idKey]request
	queue []*job // in the order of the trace
	work  chan *job
}

type request struct{ tool, target string }

// unknown stands for a request that is not in the trace.
var unknown = request{target: "messages"}

// Read scans a trace: JSON Lines, each a message or {"direction": "c2s" or "s2c", "frame": MESSAGE}.
func (in *Inspector) Read(name string, trace io.Reader) error {
	in.open = make(map[idKey]request)
	workers := min(runtime.GOMAXPROCS(0), 8)
	in.work = make(chan *job, 2*workers)
	defer close(in.work)
	defer in.drain(name, 0)
	for range workers {
		go in.serve(in.work)
	}
	lines := bufio.NewScanner(utf8Text(trace))
	lines.Buffer(make([]byte, 256<<10), mcp.MaxMessage+1<<10)
	number := 0
	for lines.Scan() {
		number++
		if err := in.line(bytes.TrimSpace(lines.Bytes()), number); err != nil {
			return &config.InputError{File: name, Line: number, Err: err}
		}
		in.drain(name, 2*workers)
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return &config.InputError{File: name, Line: number + 1, Err: &mcp.TooLargeError{Limit: mcp.MaxMessage}}
	}
	return lines.Err()
}

// utf8Text follows a byte order mark, such as PowerShell's redirection writes.
func utf8Text(r io.Reader) io.Reader {
	buffered := bufio.NewReader(r)
	if head, _ := buffered.Peek(1); len(head) == 0 || head[0] < 0xef {
		return buffered // The transformer would copy every byte once more.
	}
	return transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))
}

func (in *Inspector) line(line []byte, number int) error {
	direction, messages, err := parse(line)
	for _, m := range messages {
		switch {
		case m.Fault != nil:
			// The guard would have refused it, and what it holds may still matter.
			in.reply(line, unknown, m, number)
			return nil
		case m.Method != "" && m.ID != nil && direction != "s2c":
			in.remember(m)
		case m.Method == "" && direction != "c2s":
			in.answer(m, number)
		}
	}
	return err
}

// answer queues a response, unless it is to a request whose answers are not results.
func (in *Inspector) answer(m *mcp.Message, line int) {
	key := keyOf(m.ID)
	r, known := in.open[key]
	delete(in.open, key)
	if !known {
		r = unknown
	}
	switch {
	case r.target == "":
	case m.Result != nil:
		in.reply(m.Result, r, m, line)
	default:
		in.reply(m.Error, r, m, line)
	}
}

// parse returns the messages of a line, and their direction if the line gives one.
func parse(line []byte) (direction string, messages []*mcp.Message, err error) {
	if len(line) == 0 {
		return "", nil, nil
	}
	// In its usual spellings the envelope is cut off, so that a large message is parsed only once.
	frame := line
	for _, head := range []string{`{"direction":"s2c","frame":`, `{"direction": "s2c", "frame": `} {
		if rest, ok := bytes.CutPrefix(line, []byte(head)); ok && bytes.HasSuffix(rest, []byte("}")) {
			direction, frame = "s2c", rest[:len(rest)-1]
		}
	}
	if direction != "" || !bytes.HasPrefix(line, []byte(`{"direction"`)) {
		if m := mcp.Parse(frame); m.Fault == nil {
			return direction, []*mcp.Message{m}, nil
		}
	}
	if !jsontext.Value(line).IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) {
		return "", nil, errors.New("not valid JSON; a trace has one message on each line")
	}
	if line[0] != '{' && !bytes.HasPrefix(line, []byte("[{")) {
		return "", nil, errors.New("not a JSON object")
	}
	if frame = mcp.Get(line, "frame"); frame == nil {
		frame = line
	}
	if direction = mcp.GetString(line, "direction"); direction != "c2s" && direction != "s2c" && direction != "" {
		return "", nil, errors.New(`direction must be "c2s" or "s2c"`)
	}
	return direction, mcp.ParseAll(frame), nil
}

// An idKey is equal for two spellings of one id, and small however long that is.
type idKey [sha256.Size]byte

func keyOf(id jsontext.Value) idKey {
	value := gjson.ParseBytes(id)
	return sha256.Sum256([]byte(value.Type.String() + value.String()))
}

// remember notes what the reply to m will be about. Replies that do not reach a model as results get no target.
func (in *Inspector) remember(m *mcp.Message) {
	if len(in.open) >= maxOpen {
		clear(in.open)
	}
	name := func(member string) string { return plain.Clip(scan.Mask(mcp.GetString(m.Params, member)), 256) }
	var r request
	switch m.Method {
	case "tools/call":
		r.tool = name("name")
		r.target = "tools/" + r.tool
	case "prompts/get":
		r.target = "prompts/" + name("name")
	case "resources/read":
		r.target = "resources/" + name("uri")
	case "tasks/result", "tasks/get":
		r.target = "tasks/" + name("taskId")
	}
	// A client that reuses an open id must not hide the first reply.
	if key := keyOf(m.ID); r.target != "" || in.open[key].target == "" {
		in.open[key] = r
	}
}
