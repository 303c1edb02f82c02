package liaisontest

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A repository is a bare git repository. Trees and blobs never change, so they
// are kept: reading every file of a commit takes two git processes in all.
type repository struct {
	fullName, dir string

	mu    sync.Mutex
	trees map[string]*tree // by commit
	blobs map[string][]byte
}

type tree struct {
	entries []entry
	byPath  map[string]entry
	// listingSize is the size of GitHub's own recursive listing.
	listingSize int
}

type entry struct {
	Path string `json:"path"`
	Type string `json:"type"`
	Mode string `json:"mode"`
	SHA  string `json:"sha"`

	size int
}

func newRepository(fullName, dir string) *repository {
	return &repository{fullName: fullName, dir: dir, trees: map[string]*tree{}, blobs: map[string][]byte{}}
}

func (r *repository) git(ctx context.Context, input string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--git-dir", r.dir}, args...)...)
	cmd.Env = []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(out), nil
}

// head returns the commit that a branch is at.
func (r *repository) head(ctx context.Context, branch string) (string, error) {
	out, err := r.git(ctx, "", "show-ref", "--verify", "--hash", "refs/heads/"+branch)
	return strings.TrimSpace(out), err
}

func (r *repository) tree(ctx context.Context, ref string) (*tree, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if t, ok := r.trees[ref]; ok {
		return t, nil
	}
	out, err := r.git(ctx, "", "ls-tree", "-r", "-t", "-l", "-z", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return nil, err
	}
	t := &tree{entries: []entry{}, byPath: map[string]entry{}}
	for line := range strings.FieldsFuncSeq(out, func(c rune) bool { return c == 0 }) {
		about, path, _ := strings.Cut(line, "\t")
		fields := strings.Fields(about)
		e := entry{Path: path, Mode: fields[0], Type: fields[1], SHA: fields[2]}
		e.size, _ = strconv.Atoi(fields[3]) // "-" for all but blobs
		t.entries, t.byPath[path] = append(t.entries, e), e
		t.listingSize += len(encode(e)) + len(fmt.Sprintf(`,"size":%d,"url":%q,`, e.size, r.githubURL(e)))
	}
	if commitPattern.MatchString(ref) {
		r.trees[ref] = t
	}
	return t, nil
}

func (r *repository) githubURL(e entry) string {
	return fmt.Sprintf("https://api.github.com/repos/%s/git/%ss/%s", r.fullName, e.Type, e.SHA)
}

// blob returns a file of the tree. The first to be asked for brings in all the others.
func (r *repository) blob(ctx context.Context, t *tree, sha string) ([]byte, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if data, ok := r.blobs[sha]; ok {
		return data, nil
	}
	var missing []entry
	var input strings.Builder
	for _, e := range t.entries {
		if _, ok := r.blobs[e.SHA]; !ok && e.Type == "blob" {
			missing = append(missing, e)
			input.WriteString(e.SHA + "\n")
		}
	}
	out, err := r.git(ctx, input.String(), "cat-file", "--batch")
	if err != nil {
		return nil, err
	}
	for _, e := range missing {
		rest, found := strings.CutPrefix(out, fmt.Sprintf("%s blob %d\n", e.SHA, e.size))
		if !found {
			return nil, fmt.Errorf("the repository has lost the blob of %s", e.Path)
		}
		r.blobs[e.SHA], out = []byte(rest[:e.size]), rest[e.size+1:]
	}
	return r.blobs[sha], nil
}

// commit makes the plan's commit, and moves the branch to it only if the branch
// is still at the expected head.
func (r *repository) commit(ctx context.Context, p *plan, author string, when time.Time) (string, error) {
	// The import builds on a ref that it then forgets, so that no ref changes before the swap.
	const scratch = "refs/liaisontest/scratch"
	var script strings.Builder
	fmt.Fprintf(&script, "commit %s\nmark :1\ncommitter %s %d +0000\ndata %d\n%s\nfrom %s\n",
		scratch, author, when.Unix(), len(p.message), p.message, p.expectedHead)
	for _, c := range p.changes {
		quoted := `"` + strings.ReplaceAll(c.path, `"`, `\"`) + `"`
		if c.remove {
			fmt.Fprintf(&script, "D %s\n", quoted)
		} else {
			fmt.Fprintf(&script, "M %s inline %s\ndata %d\n%s\n", c.mode, quoted, len(c.contents), c.contents)
		}
	}
	fmt.Fprintf(&script, "\nget-mark :1\nreset %s\n", scratch)
	out, err := r.git(ctx, script.String(), "-c", "core.ignoreCase=false", "fast-import", "--quiet")
	if err != nil {
		return "", err
	}
	commit := strings.TrimSpace(out)
	_, err = r.git(ctx, "", "update-ref", "refs/heads/"+p.branch, commit, p.expectedHead)
	return commit, err
}
