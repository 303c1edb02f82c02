package backup

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	manifestName = "backup.json"
	format       = 1
)

// A manifest is the file that makes a directory a backup.
type manifest struct {
	Format int `json:"format"`
	// Series is the same for all that a schedule has made of one state directory, and empty for others.
	Series string `json:"series,omitempty"`
	Info
}

func (m manifest) write(dir string) error {
	m.Format = format
	data, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, manifestName), append(data, '\n'), 0o600)
}

func readManifest(dir string) (m manifest, err error) {
	data, err := os.ReadFile(filepath.Join(dir, manifestName))
	if err == nil {
		err = json.Unmarshal(data, &m)
	}
	switch {
	case err != nil:
		return m, fmt.Errorf("%s is not a backup: %w", dir, err)
	case m.Format < 1:
		return m, fmt.Errorf("%s is not a backup: its %s names no format", dir, manifestName)
	case m.Format > format:
		return m, fmt.Errorf("the backup %s has format %d, and this lode knows only %d: upgrade lode", dir, m.Format, format)
	}
	m.Dir = dir
	return m, nil
}

func count(dir string) (files int, bytes int64, err error) {
	err = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			files, bytes = files+1, bytes+info.Size()
		}
		return err
	})
	return files, bytes, err
}
