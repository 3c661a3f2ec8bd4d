package durable

import "os"

// A Stamp changes when its file does. It costs one system call, so a running
// process can look before each use. A missing file has the zero Stamp.
type Stamp struct {
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"`
	File     uint64 `json:"file"` // tells apart two replacements within one tick of the clock
}

// StampOf returns the stamp of path.
func StampOf(path string) Stamp {
	info, err := os.Stat(path)
	if err != nil {
		return Stamp{}
	}
	return Stamp{Size: info.Size(), Modified: info.ModTime().UnixNano(), File: fileNumber(info)}
}

// Exists reports whether path leads to a file or a folder.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Taken reports whether anything has the name path, even a link that leads nowhere.
func Taken(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
