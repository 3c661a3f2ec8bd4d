package inspect

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/mcp"
	"warden/internal/scan"
)

// batchSize is how many bytes of replies make it worth waking a worker.
const batchSize = 256 << 10

// A job is some replies, which one worker scans while the trace is read on.
type job struct {
	replies []reply
	size    int
	done    chan struct{} // nil until a worker has been given the job
}

type reply struct {
	request
	id       jsontext.Value
	body     []byte
	line     int
	findings []scan.Finding
}

// reply queues body, a part of m, to be scanned.
func (in *Inspector) reply(body []byte, to request, m *mcp.Message, line int) {
	r := reply{request: to, id: m.ID.Clone(), body: bytes.Clone(body), line: line}
	if m.Fault != nil {
		r.findings = []scan.Finding{scan.FrameError(m.Fault)}
	}
	if n := len(in.queue); n == 0 || in.queue[n-1].done != nil {
		in.queue = append(in.queue, new(job))
	}
	j := in.queue[len(in.queue)-1]
	j.replies = append(j.replies, r)
	j.size += len(body) + len(m.ID) + 256
	if j.size >= batchSize {
		in.start(j)
	}
}

func (in *Inspector) start(j *job) {
	j.done = make(chan struct{})
	in.work <- j
}

func (in *Inspector) serve(work <-chan *job) {
	for j := range work {
		for i := range j.replies {
			r := &j.replies[i]
			_, report := in.Scanner.JSON(r.body, scan.ParseInspection(in.Inspections[r.tool]))
			r.body, r.findings = nil, append(r.findings, report.Findings...)
		}
		close(j.done)
	}
}

// drain reports the oldest jobs until only keep are left. Huge replies are not left to pile up.
func (in *Inspector) drain(file string, keep int) {
	for len(in.queue) > keep || len(in.queue) > 1 && in.queue[len(in.queue)-1].size > 16*batchSize {
		j := in.queue[0]
		if j.done == nil {
			in.start(j)
		}
		<-j.done
		in.queue[0], in.queue = nil, in.queue[1:]
		for i := range j.replies {
			in.report(&j.replies[i], file)
		}
	}
}

func (in *Inspector) report(r *reply, file string) {
	in.Inspected++
	for _, f := range r.findings {
		switch f.Tier {
		case scan.Block:
			in.Blocking++
		case scan.Monitor:
			in.Warnings++
		default:
			in.Notes++
		}
		f.Target, f.Action = r.target, scan.Reported
		record := f.Record(r.tool, r.id)
		record.File, record.Line = file, r.line
		in.Found(record)
	}
}
