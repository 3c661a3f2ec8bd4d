package lock

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"warden/internal/config"
	"warden/internal/guard/digest"
	"warden/internal/mcp"
	"warden/internal/skill"
)

const (
	maxFolderFiles = 20_000
	maxFolderBytes = 1 << 30
)

// A Folder is the content of a skill, or of a folder of skills.
type Folder struct {
	Path  string            `json:"path"`
	Files map[string]string `json:"files"` // digests, by path with slashes
	Texts map[string]string `json:"texts"` // each SKILL.md in full, for the diff
}

// ReadFolder digests every file in and under dir, following links, but for what
// git, Python, the Finder and Claude Code's plugin cache leave there.
// Line endings in SKILL.md do not count.
func ReadFolder(dir string) (Folder, error) {
	r := folderReader{Folder: Folder{filepath.ToSlash(dir), map[string]string{}, map[string]string{}}, root: dir}
	return r.Folder, r.read("", nil)
}

type folderReader struct {
	Folder
	root    string
	entries int
	bytes   int64
	texts   int // the bytes of Texts
}

func (r *folderReader) read(dir string, above []os.FileInfo) error {
	entries, err := os.ReadDir(filepath.Join(r.root, dir))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if slices.Contains([]string{".git", ".DS_Store", "__pycache__"}, entry.Name()) ||
			dir == "" && slices.Contains([]string{".in_use", ".orphaned_at"}, entry.Name()) {
			continue
		}
		name := path.Join(dir, entry.Name())
		file := filepath.Join(r.root, name)
		info, err := os.Stat(file)
		if err == nil && info.Mode().IsRegular() {
			r.bytes += info.Size()
		}
		if r.entries++; r.entries > maxFolderFiles || r.bytes > maxFolderBytes {
			return fmt.Errorf("%s holds more than the limit of %d files or %d GiB", r.root, maxFolderFiles, maxFolderBytes>>30)
		}
		switch {
		case err != nil:
			r.Files[name], err = "a broken link", nil
		case info.IsDir() && slices.ContainsFunc(above, func(parent os.FileInfo) bool { return os.SameFile(parent, info) }):
			r.Files[name] = "a link to a folder above"
		case info.IsDir():
			err = r.read(name, append(above, info))
		case !info.Mode().IsRegular(): // Opening a pipe would wait for ever.
			r.Files[name] = "not a regular file"
		case entry.Name() == skill.FileName:
			err = r.text(name, file)
		default:
			r.Files[name], err = fileDigest(file)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *folderReader) text(name, file string) error {
	data, err := config.ReadText(file)
	if r.texts += len(data); r.texts > config.MaxFile {
		return tooLarge()
	}
	text := strings.ReplaceAll(string(data), "\r\n", "\n")
	sum := sha256.Sum256([]byte(text))
	r.Texts[name], r.Files[name] = text, digest.Format(sum[:])
	return err
}

func fileDigest(file string) (string, error) {
	f, err := os.Open(file)
	if err != nil {
		return "", err
	}
	defer f.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, io.LimitReader(f, maxFolderBytes))
	return digest.Format(hash.Sum(nil)), err
}

// Digest identifies the folder's content, wherever it is.
func (f Folder) Digest() string { return digest.Of(f.Files) }

// Diff returns the one change from f to now, under now's path, or nothing.
func (f Folder) Diff(now Folder) Changes {
	if f.Path = now.Path; f.Digest() == now.Digest() {
		return nil
	}
	return Changes{{ID{Folders, now.Path}, Changed, f.definition(), now.definition()}}
}

func (f Folder) definition() jsontext.Value {
	data, _ := json.Marshal(f, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) // Strings cannot fail.
	return data
}

// FolderPaths returns where the pinned folders are, relative to the lock's own.
func (l *Lock) FolderPaths() (paths []string) {
	if l.Full() {
		for _, def := range l.Block.Folders {
			paths = append(paths, mcp.GetString(def, "path"))
		}
	}
	return paths
}
