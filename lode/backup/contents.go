package backup

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// contentsName is a file at the top of a backup, by which a restore tells that a copy is whole. It has a
// line for each file, directory and link: what it is, and its quoted path.
const contentsName = "contents.txt"

func writeContents(dir string) error {
	var list bytes.Buffer
	err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == dir {
			return err
		}
		name, err := filepath.Rel(dir, path)
		fmt.Fprintln(&list, describe(info), strconv.Quote(name))
		return err
	})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, contentsName), list.Bytes(), 0o600)
}

func describe(info fs.FileInfo) string {
	switch {
	case info.IsDir():
		return "directory"
	case info.Mode().IsRegular():
		return fmt.Sprintf("file of %d bytes", info.Size())
	}
	return "link"
}

// checkContents fails unless dir has all that the backup lists. What else it has does no harm.
func checkContents(backup Info, dir string) error {
	list, err := os.ReadFile(filepath.Join(backup.Dir, contentsName))
	if err != nil {
		return err
	}
	files := 0
	for line := range strings.Lines(string(list)) {
		was, quoted, _ := strings.Cut(strings.TrimSpace(line), ` "`)
		name, err := strconv.Unquote(`"` + quoted)
		if err != nil {
			return fmt.Errorf("its %s is damaged", contentsName)
		}
		if info, err := os.Lstat(filepath.Join(dir, name)); err != nil {
			return fmt.Errorf("%q is missing, or cannot be read", name)
		} else if is := describe(info); is != was {
			return fmt.Errorf("%q was a %s, and is a %s", name, was, is)
		} else if info.Mode().IsRegular() {
			files++
		}
	}
	if files < backup.Files {
		return fmt.Errorf("its %s lists %d of %d files", contentsName, files, backup.Files)
	}
	return nil
}
