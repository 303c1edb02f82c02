package gocache

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
)

// entryLink, in a session's build cache, leads to the entry that it uses. The links
// to outputs go through it. It is set last, and so says that they are all there.
//
// Outputs can be links, since the go command never writes one that it has. It ignores a
// failure to touch one, and trims one by removing the link. It does rewrite the records
// of actions, and locks the small files of modules, so those are the session's own.
const entryLink = "shared"

func isLinked(home string) bool {
	_, err := os.Readlink(filepath.Join(home, buildCache, entryLink))
	return err == nil
}

// link makes the caches in home use e or, if that is none, nothing that is shared.
// Commands write there, so nothing in it is opened for writing, or followed out of it.
func (s store) link(e entry, home string) error {
	if current, _ := os.Readlink(filepath.Join(home, buildCache, entryLink)); current == e.dir {
		return nil
	}
	var m manifest
	if e.dir != "" {
		var err error
		if m, err = e.manifest(); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(home, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(home)
	if err != nil {
		return err
	}
	defer root.Close()
	cache, err := makeDir(root, buildCache)
	if err != nil {
		return err
	}
	defer cache.Close()

	if err := unlinkOutputs(cache, m); err != nil {
		return err
	} else if e.dir == "" {
		return cache.Remove(entryLink)
	}
	if err := errors.Join(s.linkModules(root, m), linkOutputs(cache, m, home)); err != nil {
		return err
	}
	const next = entryLink + ".next"
	_ = cache.Remove(next) // a crash may have left it
	return cmp.Or(cache.Symlink(e.dir, next), cache.Rename(next, entryLink))
}

// makeDir opens a directory, and does not wait if a FIFO has taken its place.
func makeDir(root *os.Root, name string) (*os.Root, error) {
	if err := root.MkdirAll(name, 0o700); err != nil {
		return nil, err
	}
	return root.OpenRoot(name + "/.")
}

func outputTarget(output id) string { return path.Join("..", entryLink, outputName(output)) }

// unlinkOutputs removes the links to outputs that m lacks. The go command could not replace them.
func unlinkOutputs(cache *os.Root, m manifest) error {
	kept := map[string]bool{}
	for _, a := range m.Actions {
		kept[outputTarget(a.Output)] = true
	}
	for _, dir := range namesIn(cache, ".", fs.ModeDir) {
		for _, link := range namesIn(cache, dir, fs.ModeSymlink) {
			if target, _ := cache.Readlink(link); strings.HasPrefix(target, "../"+entryLink+"/") && !kept[target] {
				if err := cache.Remove(link); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// namesIn returns the paths of the files of one type in dir.
func namesIn(root *os.Root, dir string, kind fs.FileMode) (names []string) {
	f, err := root.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil
	}
	defer f.Close()
	entries, _ := f.ReadDir(-1) // what the host cannot list, go cannot use
	for _, e := range entries {
		if e.Type() == kind {
			names = append(names, path.Join(dir, e.Name()))
		}
	}
	return names
}

func linkOutputs(cache *os.Root, m manifest, home string) error {
	moved := relocate(m.Actions, m.Home, home)
	for _, a := range m.Actions {
		if a.Output == (id{}) {
			continue
		}
		err := cmp.Or(addLink(cache, cacheFile(a.Output, "d"), outputTarget(a.Output)),
			addFile(cache, cacheFile(moved[a.ID], "a"), formatRecord(moved[a.ID], a.Output, a.Size)))
		if err != nil {
			return err
		}
	}
	return nil
}

// linkModules gives the session each module as if it had downloaded it. It unpacks
// those that it needs: go mod verify refuses a link in place of a module's directory.
func (s store) linkModules(home *os.Root, m manifest) error {
	if len(m.Modules) == 0 {
		return nil
	}
	shared, err := os.OpenRoot(filepath.Join(s.home(), downloads))
	if err != nil {
		return err
	}
	defer shared.Close()
	for _, module := range m.Modules {
		for _, name := range []string{module + ".mod", module + ".info", module + ".ziphash"} {
			if content, err := shared.ReadFile(name); err == nil { // or else the session fetches it
				if err := addFile(home, path.Join(downloads, name), content); err != nil {
					return err
				}
			}
		}
		if err := addLink(home, path.Join(downloads, module+".zip"), filepath.Join(shared.Name(), module+".zip")); err != nil {
			return err
		}
	}
	return nil
}

func addLink(root *os.Root, name, target string) error {
	return add(root, name, func() error { return root.Symlink(target, name) })
}

// addFile may be cut short, and an empty file is then filled at the next attempt.
func addFile(root *os.Root, name string, content []byte) error {
	if info, err := root.Lstat(name); err == nil && info.Size() == 0 {
		_ = root.Remove(name) // or it stays as it is
	}
	return add(root, name, func() error {
		f, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		if _, err = f.Write(content); err != nil {
			_ = root.Remove(name) // the first error says more
		}
		return errors.Join(err, f.Close())
	})
}

// add makes a file, and its directory. What the session has there already stays.
func add(root *os.Root, name string, create func() error) error {
	err := create()
	if errors.Is(err, fs.ErrNotExist) {
		err = cmp.Or(root.MkdirAll(path.Dir(name), 0o700), create())
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}
