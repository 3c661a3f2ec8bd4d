package term

import (
	"os"

	"golang.org/x/sys/windows"
)

// enableEscapes asks the console to interpret escape sequences, which it does not by default.
func enableEscapes(f *os.File) bool {
	var mode uint32
	console := windows.Handle(f.Fd())
	return windows.GetConsoleMode(console, &mode) == nil &&
		windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}

const ttyIn, ttyOut = "CONIN$", "CONOUT$"

func awaitInput(*os.File) {}

// cancelRead ends a read from the console, which closing it does not.
func cancelRead(f *os.File) { _ = windows.CancelIoEx(windows.Handle(f.Fd()), nil) }

// A console echoes only while it is being read.
func echoOff(int) {}
