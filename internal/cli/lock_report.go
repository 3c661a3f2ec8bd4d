package cli

import (
	"bufio"
	"bytes"
	"os"

	"github.com/spf13/cobra"

	"warden/internal/cli/term"
	"warden/internal/finding"
	"warden/internal/guard"
	"warden/internal/plain"
)

// A lockReport sends the findings of pin, check and diff where the flags say.
type lockReport struct {
	json  bool
	sarif string
}

func (r *lockReport) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&r.json, "json", false, "print JSON Lines")
	cmd.Flags().StringVar(&r.sarif, "sarif", "", "write a SARIF log to this `file`")
}

func (r *lockReport) wanted() bool { return r.json || r.sarif != "" }

// printer returns where the verdict goes for a person: never among JSON.
func (r *lockReport) printer() *term.Printer {
	if r.json {
		return term.Stderr()
	}
	return term.Stdout()
}

func (r *lockReport) section(server, title string, records []finding.Record) {
	if r.json || len(records) == 0 {
		return
	}
	if server != "" {
		title += ": " + plain.Line(server)
	}
	out, buffered := term.Stdout(), bufio.NewWriter(os.Stdout)
	defer buffered.Flush()
	out.Writer = buffered
	out.Println(out.Cyan(title))
	for _, record := range records {
		out.Finding(record)
	}
	out.Println()
}

func (r *lockReport) write(records []finding.Record) error {
	if r.json {
		var lines bytes.Buffer
		for _, record := range records {
			if err := record.WriteJSON(&lines); err != nil {
				return err
			}
		}
		if _, err := lines.WriteTo(os.Stdout); err != nil {
			return err
		}
	}
	if r.sarif == "" {
		return nil
	}
	var text bytes.Buffer
	log := finding.NewSARIF(&text, guard.Rules())
	for _, record := range records {
		log.Add(record)
	}
	if err := log.Close(); err != nil {
		return err
	}
	return os.WriteFile(r.sarif, text.Bytes(), 0o644) // Not replaced by renaming: it may be /dev/stdout.
}
