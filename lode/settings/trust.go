package settings

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
)

// Requests returns the parts of the file that need trust, each as a line for the
// user: all that widens what a session may do, starts a program, or chooses where code is sent.
func (f *File) Requests() (lines []string) {
	d := &f.document
	for _, v := range textKeys {
		if text := v.in(d); text != nil {
			lines = append(lines, fmt.Sprintf("%s = %q (%s)", v.key, *text, v.effect))
		}
	}
	if len(d.Hosts.Allow) > 0 {
		lines = append(lines, fmt.Sprintf("hosts.allow = %q (commands may reach these)", d.Hosts.Allow))
	}
	if len(d.Secrets.Allow) > 0 {
		lines = append(lines, fmt.Sprintf("secrets.allow = %q (the model may read these files)", d.Secrets.Allow))
	}
	for _, name := range slices.Sorted(maps.Keys(d.MCP)) {
		switch s := d.MCP[name]; {
		case s.Disabled:
		case s.URL != "":
			lines = append(lines, fmt.Sprintf("mcp.%s = %q%s (a server that gets the model's calls)", printable(name), s.URL, pairs("headers", s.Headers)))
		default:
			lines = append(lines, fmt.Sprintf("mcp.%s = %q%s (a program that runs outside the sandbox)",
				printable(name), append([]string{s.Command}, s.Args...), pairs("env", s.Env)))
		}
	}
	return lines
}

func pairs(what string, values map[string]string) string {
	if len(values) == 0 {
		return ""
	}
	var list []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		list = append(list, name+"="+values[name])
	}
	return fmt.Sprintf(" with the %s %q", what, list)
}

// Trust records in stateDir that the file counts in full, for as long as it
// stays at its path with the content that was read.
func (f *File) Trust(stateDir string) error {
	record := trustRecord(stateDir, f.Project)
	if err := os.MkdirAll(filepath.Dir(record), 0o700); err != nil {
		return err
	}
	if err := renameio.WriteFile(record, []byte(f.trustText()), 0o600); err != nil {
		return err
	}
	f.Trusted, f.Changed = true, false
	return nil
}

// Revoke ends the trust in the files that [ProjectFiles] would return, even if
// they are now gone or cannot be read. It returns the paths of those that had it.
func Revoke(dir, stateDir string) (paths []string, err error) {
	dirs, err := ProjectDirs(dir)
	if err != nil {
		return nil, err
	}
	for _, project := range dirs {
		if err := os.Remove(trustRecord(stateDir, project)); err == nil {
			paths = append(paths, filepath.Join(project, projectFile))
		} else if !errors.Is(err, fs.ErrNotExist) {
			return paths, err
		}
	}
	return paths, nil
}

func (f *File) readTrust(stateDir string) error {
	record, err := os.ReadFile(trustRecord(stateDir, f.Project))
	if err != nil && len(f.Requests()) > 0 && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("find out whether %s is trusted: %w", f.Path, err)
	}
	f.Trusted = string(record) == f.trustText()
	f.Changed = err == nil && !f.Trusted
	return nil
}

// trustRecord gives each project a file, so that two processes never undo each other's records.
func trustRecord(stateDir, project string) string {
	return filepath.Join(stateDir, "trust", fmt.Sprintf("%x", sha256.Sum256([]byte(project))))
}

func (f *File) trustText() string {
	return fmt.Sprintf("1 sha256:%x %q\n", sha256.Sum256(f.text), f.Project)
}

// notice tells the user what of the file is ignored, if anything is.
func (f *File) notice() string {
	requests := f.Requests()
	if f.Trusted || len(requests) == 0 {
		return ""
	}
	why := "is not trusted"
	if f.Changed {
		why = "has changed since you trusted it"
	}
	return fmt.Sprintf("%s %s, so this is ignored: %s. To accept it, run lode-cli trust in %s",
		printable(f.Path), why, strings.Join(requests, "; "), printable(f.Project))
}
