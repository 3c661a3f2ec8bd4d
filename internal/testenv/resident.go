package testenv

import (
	"fmt"
	"os"
	"strings"
)

// ResidentMB returns the memory that a process holds, or 0 where there is no /proc.
func ResidentMB(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmRSS:")
	var kb float64
	_, _ = fmt.Sscan(rest, &kb)
	return kb / 1024
}
