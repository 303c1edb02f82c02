package briefing

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lode-agent/lode/repo"
)

// maxChars bounds what the model is told of one file.
const maxChars = 20000

// readText returns the start of a file of ws, named from its root. It returns "" for
// anything but regular text inside the root, for a secret, and for a file of git's.
func readText(ws *repo.Workspace, name string) string {
	resolved, err := filepath.EvalSymlinks(filepath.Join(ws.Root, name))
	if err != nil {
		return ""
	}
	inside, _ := filepath.Rel(ws.Root, resolved) // both are absolute
	ofGit := slices.ContainsFunc(strings.Split(inside, "/"), func(part string) bool { return strings.EqualFold(part, ".git") })
	if ofGit || inside != name && repo.IsSecretName(inside) || ws.Guard.CheckRead(inside) != nil {
		return ""
	}
	root, err := os.OpenRoot(ws.Root)
	if err != nil {
		return ""
	}
	defer root.Close()
	f, err := root.OpenFile(inside, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a FIFO would block
	if err != nil {
		return ""
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(unicode.UTF8.NewDecoder())), 5*maxChars))
	if err != nil || slices.Contains(data, 0) {
		return ""
	}
	text := []rune(strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))))
	if len(text) > maxChars {
		return string(text[:maxChars]) + "\n\n(cut here; read the file for the rest)"
	}
	return string(text)
}

// downTo returns "." and each directory below it that leads to dir, which is last.
func downTo(dir string) []string {
	dirs := []string{"."}
	for dir = path.Clean(dir); dir != "." && dir != "/"; dir = path.Dir(dir) {
		dirs = slices.Insert(dirs, 1, dir)
	}
	return dirs
}
