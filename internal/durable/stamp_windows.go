package durable

import "io/fs"

// The number would take opening the file; NTFS has a finer clock instead.
func fileNumber(fs.FileInfo) uint64 { return 0 }

// Owned reports whether path is there: on Windows, even the temporary folder is the user's own.
func Owned(path string) bool { return Taken(path) }
