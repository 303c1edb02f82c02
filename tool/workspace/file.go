package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"
)

const (
	errRoot     = problem("may not be written: it is the root of the workspace")
	errReserved = problem("may not be written: it is in .git or .lake")
)

// openRegular opens a regular file for reading and returns its size.
func openRegular(root *os.Root, name string) (*os.File, int64, error) {
	// Without O_NONBLOCK, opening a FIFO would wait for a writer.
	return regular(root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0))
}

// regular takes the result of an open, and refuses all but a regular file.
func regular(f *os.File, err error) (*os.File, int64, error) {
	if err != nil {
		return nil, 0, err
	}
	info, err := f.Stat()
	if err == nil {
		err = checkRegular(info)
	}
	if err != nil {
		f.Close()
		return nil, 0, err
	}
	return f, info.Size(), nil
}

func checkRegular(info fs.FileInfo) error {
	switch {
	case info.IsDir():
		return errDirectory
	case !info.Mode().IsRegular():
		return errSpecial
	}
	return nil
}

func (p place) checkWritable() error {
	switch {
	case p.real == ".":
		return errRoot
	case reserved(p.name), reserved(p.real):
		return errReserved
	}
	if err := p.ws.Guard.CheckWrite(p.real); err != nil {
		return err
	}
	for _, s := range p.ws.Submodules() {
		if strings.HasPrefix(p.real, s.Path+"/") {
			return problem("may not be written: it is in the submodule " + show(p.ws, s.Path) +
				", another repository, which publish cannot change. Make the change outside it, or tell the user what it needs")
		}
	}
	if info, err := p.root.Lstat(p.real); err == nil {
		return checkRegular(info)
	}
	return nil
}

// replace gives the file its new content entirely or not at all. It keeps the
// file's permissions and, since it acts on the real path, any link to it.
func (p place) replace(content string) error {
	if err := p.ws.Box.CheckRoom(int64(len(content))); err != nil {
		return problem("was not written: " + err.Error())
	}
	defer p.ws.Wrote(p.real)
	parent := filepath.Dir(p.real)
	if err := p.root.MkdirAll(parent, 0o777); err != nil {
		return err
	}
	// renameio puts its temporary file at the top of the root it is given.
	dir, err := p.root.OpenRoot(parent)
	if err != nil {
		return err
	}
	defer dir.Close()
	return renameio.WriteFile(filepath.Base(p.real), []byte(content), 0o666, renameio.WithRoot(dir))
}
