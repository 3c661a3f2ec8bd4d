//go:build !windows

package durable

import (
	"io/fs"
	"os"
	"syscall"
)

// Owned reports whether path is there and belongs to this user.
func Owned(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Getuid()
}

func fileNumber(info fs.FileInfo) uint64 { return info.Sys().(*syscall.Stat_t).Ino }
