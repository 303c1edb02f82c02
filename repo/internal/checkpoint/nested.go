package checkpoint

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// isNestedClone reports whether git would take dir, which ends in a slash, for another repository.
func (s *scanner) isNestedClone(dir string) bool {
	if project := s.cfg.Project; dir == "" || strings.HasPrefix(project+"/", dir) && s.exists(project+"/.git") {
		return false
	}
	_, _, ok := s.repository(dir)
	return ok
}

// hasTracked reports whether anything of the base is left in the directory e.
func (s *scanner) hasTracked(e *entry, in scope) bool {
	for i := range e.children {
		c := &e.children[i]
		var st unix.Stat_t
		if !c.base.exists() || in.lstat(c.name, &st) != nil {
			continue
		}
		below := scope{path: in.path + c.name + "/"}
		if c.base.mode != modeDir {
			if c.base.mode == modeGitlink || st.Mode&unix.S_IFMT != unix.S_IFDIR || s.hasCommit(below.path) {
				return true
			}
		} else if dir, err := in.open(c.name, unix.O_DIRECTORY); err == nil {
			below.fd = int(dir.Fd())
			found := s.hasTracked(c, below)
			if dir.Close(); found {
				return true
			}
		}
	}
	return false
}

// hasCommit reports whether dir is a repository with a commit checked out.
func (s *scanner) hasCommit(dir string) bool {
	gitDir, head, ok := s.repository(dir)
	branch, symbolic := strings.CutPrefix(head, "ref: ")
	return ok && (!symbolic || s.exists(gitDir+"/"+branch) || s.exists(gitDir+"/packed-refs") || s.exists(gitDir+"/commondir"))
}

// repository returns the git directory of dir and its HEAD. One outside the
// working tree is not looked at, and is taken to be sound.
func (s *scanner) repository(dir string) (gitDir, head string, ok bool) {
	gitDir = dir + ".git"
	if target, isPointer := strings.CutPrefix(s.firstLine(gitDir), "gitdir: "); isPointer {
		if gitDir = path.Join(dir, target); path.IsAbs(target) {
			gitDir = strings.TrimPrefix(target, s.cfg.Root+"/")
		}
		if !filepath.IsLocal(gitDir) {
			return "", "", true
		}
	}
	head = s.firstLine(gitDir + "/HEAD")
	_, detached := parseID(head)
	return gitDir, head, (detached || strings.HasPrefix(head, "ref: refs/")) &&
		(s.exists(gitDir+"/commondir") || s.exists(gitDir+"/objects") && s.exists(gitDir+"/refs"))
}

func (s *scanner) exists(name string) bool {
	_, err := s.root.Stat(name)
	return err == nil
}

// firstLine returns nothing unless name is a regular file.
func (s *scanner) firstLine(name string) string {
	f, err := s.root.OpenFile(name, os.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY, 0)
	if err != nil {
		return ""
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	text, _ := io.ReadAll(io.LimitReader(f, maxPath))
	line, _, _ := strings.Cut(string(text), "\n")
	return strings.TrimSpace(line)
}
