package hook

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"warden/internal/clients"
	"warden/internal/config"
	"warden/internal/durable"
	"warden/internal/hook/event"
)

// Gemini shows a replaced output as an error. For a call that succeeded, it is
// instead sent on to read a file that holds the short text.

// handoverDir returns a folder in which Gemini reads without asking, or "".
func handoverDir(e *event.Event) string {
	chats := filepath.Dir(e.Transcript)
	if e.Host != event.Gemini || filepath.Base(chats) != "chats" || !filepath.IsAbs(chats) {
		return ""
	}
	return filepath.Join(filepath.Dir(chats), "warden")
}

// isHandover reports whether a call is that read, which the model did not make.
func isHandover(e *event.Event) bool {
	return e.Call.Tool == event.Read && len(e.Call.Paths) == 1 && filepath.Dir(e.Call.Paths[0]) == handoverDir(e)
}

// canHandOver reports whether read_file would give text back whole. If the user
// has restricted that tool, the model could be left with no output at all.
func canHandOver(e *event.Event, text string) bool {
	const longest = 1900 // lines, and characters in one, with room for advice
	lines := strings.Split(text, "\n")
	if handoverDir(e) == "" || len(lines) > longest || slices.ContainsFunc(lines, func(line string) bool { return len(line) > longest }) {
		return false
	}
	gemini, _ := clients.Find(clients.Gemini)
	policies, _ := filepath.Glob(gemini.Path(filepath.Join("policies", "*.toml")))
	return !slices.ContainsFunc(append(policies, gemini.Path("settings.json"), filepath.Join(e.Dir, ".gemini", "settings.json")), func(file string) bool {
		text := readSettings(file)
		return filepath.Base(file) != "warden.toml" &&
			(strings.Contains(text, "read_file") || strings.Contains(text, `toolName = "*"`) || gjson.Get(text, "tools.core").Exists())
	})
}

// handOver writes the file. Advice goes into it, since only the read's result reaches the model.
func handOver(e *event.Event, answer *event.Answer, text string) {
	dir := handoverDir(e)
	path := filepath.Join(dir, fmt.Sprintf("output-%d.txt", os.Getpid()))
	if durable.WriteCache(path, []byte(text+answer.Context)) == nil {
		answer.OutputFile, answer.Context = path, ""
		durable.Prune(dir, time.Hour, 50, 16<<20)
	}
}

// readSettings returns an assistant's file, or "" if it cannot be read.
func readSettings(path string) string {
	data, _ := config.ReadRegular(path, config.MaxFile)
	return string(config.Text(data))
}
