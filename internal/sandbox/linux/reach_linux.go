package linux

import (
	"slices"

	"golang.org/x/sys/unix"
)

// reach lets a call aim at a process, or a group, only if that is in the sandbox.
func (p *Process) reach(n *notification) error {
	target := n.int(0)
	if target <= 0 {
		// The command has a session of its own, so a group with one member inside has none outside.
		inGroup := func(pid int) bool {
			group, err := unix.Getpgid(pid)
			return err == nil && group == -target
		}
		if target == 0 || target < -1 && slices.ContainsFunc(descendants(p.keeper), inGroup) {
			return errProceed
		}
		return unix.ESRCH
	}
	if unix.Kill(target, 0) == unix.ESRCH {
		return unix.ESRCH
	}
	for pid := parentOf(target); pid > 0; pid = parentOf(pid) {
		if pid == p.keeper {
			return errProceed
		}
	}
	return unix.EPERM
}

// signalCalls and steeringCalls take a process as their first argument.
func signalCalls() []uint32 {
	return []uint32{unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO}
}

func steeringCalls() []uint32 {
	return []uint32{unix.SYS_PRLIMIT64, unix.SYS_SCHED_SETAFFINITY, unix.SYS_SCHED_SETSCHEDULER, unix.SYS_SCHED_SETPARAM, unix.SYS_SCHED_SETATTR}
}
