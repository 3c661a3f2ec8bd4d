package hook

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"warden/internal/hook/event"
)

// canAsk reports whether an assistant would put a question to a person. Codex
// runs the call instead, and Gemini without a terminal waits for ever.
func canAsk(e *event.Event) bool {
	return e.Host == event.Claude || e.Host == event.Gemini && os.Getenv("CI") == "" && interactiveGemini("/proc", os.Getppid())
}

// interactiveGemini looks for the Gemini among a process's ancestors, since its
// events do not say how it runs. Without /proc, or in any doubt, the answer is no.
func interactiveGemini(proc string, pid int) bool {
	for range 4 { // Only the shell that started the hook lies between.
		dir := proc + "/" + strconv.Itoa(pid)
		line, err := os.ReadFile(dir + "/cmdline")
		if err != nil {
			return false
		}
		argv := strings.Split(strings.TrimRight(string(line), "\x00"), "\x00")
		if at := slices.IndexFunc(argv, isGemini); at >= 0 {
			return onTerminal(dir+"/fd/0") && onTerminal(dir+"/fd/1") && interactiveFlags(argv[at+1:])
		}
		status, _ := os.ReadFile(dir + "/status")
		_, parent, _ := strings.Cut(string(status), "\nPPid:\t")
		parent, _, _ = strings.Cut(parent, "\n")
		if pid, err = strconv.Atoi(parent); err != nil {
			return false
		}
	}
	return false
}

func isGemini(word string) bool {
	named := strings.HasSuffix(word, "/gemini") || strings.HasSuffix(word, "/gemini.js") || strings.Contains(word, "/gemini-cli/")
	return named && !strings.Contains(word, " hook ") // That is the shell's line, which starts Warden.
}

func onTerminal(descriptor string) bool {
	target, _ := os.Readlink(descriptor)
	return strings.HasPrefix(target, "/dev/pts/") || strings.HasPrefix(target, "/dev/tty")
}

// interactiveFlags reports whether Gemini's arguments are all known to leave it interactive.
func interactiveFlags(args []string) bool {
	for i := 0; i < len(args); i++ {
		switch name, _, attached := strings.Cut(args[i], "="); name {
		case "-y", "--yolo", "-d", "--debug", "--skip-trust", "--screen-reader":
		case "-m", "--model", "-i", "--prompt-interactive", "--approval-mode", "-r", "--resume", "--include-directories":
			if !attached && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") {
				i++
			}
		default:
			return false
		}
	}
	return true
}
