package linux

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// hostRoot is where the host's files are while the new root is built.
const hostRoot = "/.host"

// buildRoot replaces the root with one that holds only s.Mounts.
func (s *Spec) buildRoot() error {
	const plain = unix.MS_NOSUID | unix.MS_NODEV
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return &Unsupported{fmt.Sprintf("a user namespace can be created but not used (mount: %v)", err)}
	}
	// Any folder will do as a foothold: the pivot uncovers it again.
	err := unix.Mount("tmpfs", "/dev", "tmpfs", plain, "mode=755")
	if err == nil {
		err = errors.Join(unix.Mkdir("/dev"+hostRoot, 0o700), unix.PivotRoot("/dev", "/dev"+hostRoot), unix.Chdir("/"))
	}
	if err != nil {
		return &Unsupported{fmt.Sprintf("a new root cannot be set up (%v)", err)}
	}
	// Read-only, because root may write to /proc/sys without any capability.
	if err := mountAt("proc", "/proc", plain|unix.MS_NOEXEC|unix.MS_RDONLY, ""); err != nil {
		return &Unsupported{fmt.Sprintf("a fresh /proc cannot be mounted, as in most containers (%v)", err)}
	}
	_ = mountAt("devpts", "/dev/pts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=666") // Few commands need it.
	for _, m := range s.Mounts {
		if err := s.add(m); errors.Is(err, unix.ENOSYS) {
			return &Unsupported{"this kernel is older than Linux 5.12"}
		} else if err != nil {
			return fmt.Errorf("putting %s into the sandbox: %w", m.Path, err)
		}
	}
	return nil
}

// sealRoot lets go of the host's files, and makes what was built around the grants read-only.
func (s *Spec) sealRoot() error {
	if s.Mode != Namespaces {
		return nil
	}
	err := errors.Join(unix.Unmount(hostRoot, unix.MNT_DETACH), unix.Rmdir(hostRoot))
	for _, m := range append([]Mount{{Kind: Tmp, Path: "/"}}, s.Mounts...) {
		if m.Kind == Tmp && !m.Write || m.Kind == Hide {
			err = errors.Join(err, unix.MountSetattr(unix.AT_FDCWD, m.Path, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}))
		}
	}
	if err != nil {
		return fmt.Errorf("the new root cannot be sealed (%w)", err)
	}
	return nil
}

func (s *Spec) add(m Mount) error {
	const plain = unix.MS_NOSUID | unix.MS_NODEV
	switch m.Kind {
	case Bind, Device:
		attr := uint64(unix.MOUNT_ATTR_NOSUID)
		if m.Kind == Bind {
			attr |= unix.MOUNT_ATTR_NODEV
		}
		// A device can be written through a read-only mount, and its mode cannot.
		if !m.Write || m.Kind == Device {
			attr |= unix.MOUNT_ATTR_RDONLY
		}
		return bind(m.Path, m.Path, attr)
	case Tmp:
		options := "mode=1777"
		if s.ScratchMB > 0 {
			options += fmt.Sprintf(",size=%dm", s.ScratchMB)
		}
		return mountAt("tmpfs", m.Path, plain, options)
	case Hide:
		if info, err := os.Stat(m.Path); err == nil && !info.IsDir() {
			return bind(os.DevNull, m.Path, unix.MOUNT_ATTR_NODEV|unix.MOUNT_ATTR_RDONLY)
		}
		return mountAt("tmpfs", m.Path, plain, "mode=311") // It cannot be listed, and is sealed later.
	}
	if _, err := os.Lstat(m.Path); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if m.Kind == Folder {
		return os.MkdirAll(m.Path, 0o755)
	}
	if err := os.MkdirAll(filepath.Dir(m.Path), 0o755); err != nil {
		return err
	}
	if m.Kind == Symlink {
		return os.Symlink(m.Text, m.Path)
	}
	return os.WriteFile(m.Path, []byte(m.Text), 0o644)
}

func mountAt(kind, path string, flags uintptr, options string) error {
	if err := os.MkdirAll(path, 0o755); err != nil {
		return err
	}
	return unix.Mount(kind, path, kind, flags, options)
}

// bind shows a path of the host, with whatever is mounted under it, at target.
func bind(source, target string, attr uint64) error {
	fd, err := openReal(hostRoot + source)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return err
	}
	if stat.Mode&unix.S_IFMT == unix.S_IFDIR {
		err = os.MkdirAll(target, 0o755)
	} else if _, missing := os.Lstat(target); missing != nil {
		err = errors.Join(os.MkdirAll(filepath.Dir(target), 0o755), unix.Mknod(target, unix.S_IFREG, 0))
	}
	if err != nil {
		return err
	}
	tree, err := unix.OpenTree(fd, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE|unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC)
	if err != nil {
		return err
	}
	defer unix.Close(tree)
	if err := unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: attr}); err != nil {
		return err
	}
	return unix.MoveMount(tree, "", unix.AT_FDCWD, target, unix.MOVE_MOUNT_F_EMPTY_PATH)
}

// openReal opens a path without following any link, in case one has appeared since the path was checked.
func openReal(path string) (int, error) {
	return unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
}
