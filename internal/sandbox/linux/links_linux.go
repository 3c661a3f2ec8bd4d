package linux

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"warden/internal/sandbox/trace"
)

// worthListing is the number of accesses in a row to one folder from which listing it is cheaper than trying each.
const worthListing = 32

// markDirect finds out which accesses lead through no symbolic link.
func markDirect(accesses []trace.Access) {
	for len(accesses) > 0 {
		dir, _ := path.Split(accesses[0].Path)
		count := slices.IndexFunc(accesses, func(a trace.Access) bool {
			other, _ := path.Split(a.Path)
			return other != dir
		})
		if count < 0 {
			count = len(accesses)
		}
		all := count >= worthListing && holdsNoLinks(dir, 4*count)
		for i, a := range accesses[:count] {
			accesses[i].Direct = all || !hasLinks(a.Path)
		}
		accesses = accesses[count:]
	}
}

// holdsNoLinks reports whether a folder has fewer than most entries, and no link among them or on the way to it.
func holdsNoLinks(dir string, most int) bool {
	fd, err := openFolder(dir, unix.O_RDONLY)
	if err != nil {
		return false
	}
	f := os.NewFile(uintptr(fd), dir)
	defer f.Close()
	entries, err := f.ReadDir(most)
	return err == nil && len(entries) < most && !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Type() == fs.ModeSymlink })
}

func hasLinks(name string) bool {
	fd, err := openFolder(name, unix.O_PATH) // Asking for a folder leaves nothing to close after a file.
	if err == nil {
		_ = unix.Close(fd)
	}
	return errors.Is(err, unix.ELOOP)
}

func openFolder(name string, flags uint64) (int, error) {
	return unix.Openat2(unix.AT_FDCWD, name, &unix.OpenHow{Flags: flags | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
}
