package ledger

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"warden/internal/config"
)

// OpenAt returns the ledger in a file, or at a PostgreSQL URL.
func OpenAt(location string) (*Ledger, error) {
	if strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://") {
		return openPostgres(location)
	} else if isURL(location) || connectionLike(location) {
		return nil, config.Invalid("a ledger is a file, or a URL that starts with postgres://")
	}
	path := followLinks(config.Absolute(location)) // Two names for one file must share one lock.
	return &Ledger{store: newFileStore(path), name: path, local: path}, nil
}

// followLinks also follows a link to a file that is not there yet.
func followLinks(path string) string {
	for range 8 {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			dir, _ := filepath.EvalSymlinks(filepath.Dir(path))
			target = filepath.Join(dir, target)
		}
		path = target
	}
	return path
}

// Location returns the file or URL that the user chose, or the default file.
func Location() (string, error) {
	if location := os.Getenv("WARDEN_LEDGER"); location != "" {
		return location, nil
	}
	registry, err := config.ReadText(config.RegistryPath())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	// A hook has no time to decode every server in the registry.
	switch location := gjson.GetBytes(registry, "ledger").Str; {
	case location == "":
		return filepath.Join(config.StateDir(), "ledger.jsonl"), nil
	case isURL(location) || connectionLike(location) || filepath.IsAbs(location) || strings.HasPrefix(location, "~"):
		return location, nil
	default:
		return filepath.Join(filepath.Dir(config.RegistryPath()), location), nil
	}
}

// connectionLike spots libpq's keyword form and a mistyped URL, whose password must not become a file's name.
func connectionLike(location string) bool {
	return slices.ContainsFunc([]string{"password=", "dbname=", "postgres:", "postgresql:", "postgres//", "postgresql//"}, func(part string) bool {
		return strings.Contains(strings.ToLower(location), part)
	})
}

func isURL(location string) bool { return strings.Contains(location, "://") }
