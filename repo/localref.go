package repo

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// isUnmoved reports, with no process, that the branch of a repository on this
// machine is where the checkout has it. Sync is called before every run, and
// a fetch costs several processes. False means only that git has to be asked.
func (c *Checkout) isUnmoved() bool {
	dir, local := c.mirror.source.LocalDir()
	if _, plain := c.remote.(gitRemote); !plain || !local || c.lacksSubmodules() {
		return false
	}
	if clone := filepath.Join(dir, ".git"); exists(clone) {
		dir = clone
	}
	s := c.State()
	head, err := readBranch(dir, s.Branch)
	waiting, waitingErr := readBranch(dir, c.mirror.fallback)
	return err == nil && waitingErr == nil && head == s.RemoteHead && waiting == ""
}

// readBranch returns what the files of a git directory say of a branch, or nothing if they lack it.
func readBranch(gitDir, branch string) (string, error) {
	name := "refs/heads/" + branch
	loose, err := os.ReadFile(filepath.Join(gitDir, filepath.FromSlash(name)))
	if !errors.Is(err, fs.ErrNotExist) {
		return strings.TrimSpace(string(loose)), err
	}
	packed, err := os.ReadFile(filepath.Join(gitDir, packedRefs))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	for line := range strings.Lines(string(packed)) {
		if commit, ok := strings.CutSuffix(line, " "+name+"\n"); ok {
			return commit, nil
		}
	}
	return "", err
}
