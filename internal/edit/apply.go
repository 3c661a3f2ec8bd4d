package edit

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"warden/internal/durable"
)

// Apply carries out the plan, or none of it. An empty plan has no manifest.
func (p *Plan) Apply() (*Manifest, error) {
	if p.err != nil || p.Empty() {
		return nil, p.err
	}
	unlock, err := durable.Lock(manifestDir())
	if err != nil {
		return nil, err
	}
	defer unlock()
	earlier, err := Manifests()
	if err != nil {
		return nil, err
	}
	m := &Manifest{
		Version: manifestVersion, ID: p.ID(), Order: 1, Created: time.Now().UTC().Truncate(time.Second),
		Kind: p.Kind, Subject: p.Subject, Summary: p.Summary, Data: p.Data, Files: p.Files(),
	}
	if len(earlier) > 0 {
		m.Order += earlier[len(earlier)-1].Order
	}
	if err := m.save(); err != nil { // So that whatever a kill leaves behind has an owner.
		return nil, err
	}
	for i, f := range m.Files {
		if err := m.apply(i, f); err != nil {
			_, undoErr := m.undo()
			return nil, errors.Join(err, undoErr)
		}
	}
	m.Complete = true
	return m, m.save()
}

func (m *Manifest) apply(i int, f *File) error {
	if f.MoveTo != "" {
		f.Begun, f.Folders = true, missingFolders(f.MoveTo)
		if err := m.save(); err != nil {
			return err
		}
		return move(f.Path, f.MoveTo)
	}
	f.Folders = missingFolders(f.Path)
	redone := false
	return rewrite(f.Path, f.perm, func(d *Doc) ([]byte, error) {
		result := f.doc
		// If the file is no longer as it was shown, the changes are made again in what it is now.
		if !f.Whole && (redone || !bytes.Equal(d.raw, f.doc.raw)) {
			result, redone = d, true
			for _, c := range f.Changes {
				if err := c.apply(d); err != nil {
					return nil, err
				}
			}
		}
		data, err := result.Bytes()
		if err != nil {
			return nil, err
		}
		f.Begun, f.Written, f.Backup = true, digest(data), ""
		if d.found {
			f.Backup = filepath.Join(m.backupDir(), fmt.Sprintf("%d-%s", i, filepath.Base(f.Path)))
			if err := durable.WriteFile(f.Backup, d.raw, 0o600); err != nil {
				return nil, err
			}
		}
		return data, m.save()
	})
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func missingFolders(path string) (missing []string) {
	for dir := filepath.Dir(path); !durable.Taken(dir) && !slices.Contains(missing, dir); dir = filepath.Dir(dir) {
		missing = append(missing, dir)
	}
	return missing
}
