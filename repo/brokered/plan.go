package brokered

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lode-agent/lode/repo"
)

// A plan is the payload of a commit.
type plan struct {
	View         string   `json:"view"`
	Branch       string   `json:"branch"`
	ExpectedHead string   `json:"expectedHead"`
	Message      string   `json:"message"`
	Changes      []change `json:"changes"`

	written, removed []string // paths from the repository's root
	payload          []byte
}

type change struct {
	Resource []string `json:"resource"` // from the project directory
	Contents *string  `json:"contents"`
	Mode     string   `json:"mode"`
	Delete   bool     `json:"delete"`
}

// newPlan describes how commit differs from onto, or names the rule of the
// broker's that it breaks.
func newPlan(ctx context.Context, m *repo.Mirror, onto repo.Head, commit string, limit int) (*plan, error) {
	before, _, err := listTree(ctx, m, onto.Local)
	if err != nil {
		return nil, err
	}
	after, sizes, err := listTree(ctx, m, commit)
	if err != nil {
		return nil, err
	}
	object, err := git(ctx, m, nil, "cat-file", "commit", commit)
	if err != nil {
		return nil, err
	}
	_, message, _ := strings.Cut(object, "\n\n")
	p := &plan{
		View: "commit", Branch: onto.Branch, ExpectedHead: onto.Commit, Message: strings.TrimSpace(message),
		written: slices.DeleteFunc(after.paths(), func(path string) bool { return after[path] == before[path] }),
		removed: slices.DeleteFunc(before.paths(), func(path string) bool { return after[path] != file{} }),
	}
	if err := cmp.Or(after.check(), p.checkShape(before, after), p.checkSize(sizes, 0, limit)); err != nil {
		return nil, err
	}
	contents, err := readBlobs(ctx, m, after, sizes, p.written)
	if err != nil {
		return nil, err
	}
	if err := p.encode(m.Source().Path, after, contents); err != nil {
		return nil, err
	}
	return p, p.checkSize(sizes, len(p.payload), limit)
}

func (p *plan) checkShape(before, after tree) error {
	switch n := len(p.written) + len(p.removed); {
	case n == 0: // the broker would make an empty commit
		return repo.ErrNothingToPublish
	case n > maxChanges:
		return fmt.Errorf("it changes %d files, and the limit is %d: publish them in parts", n, maxChanges)
	case len(p.Message) > maxMessage:
		return fmt.Errorf("its message has %d bytes, and the limit is %d: shorten it", len(p.Message), maxMessage)
	}
	were, are := before.directories(), after.directories()
	for _, path := range slices.Concat(p.removed, p.written) {
		if were[path] || are[path] {
			return fmt.Errorf("%q changes between a file and a directory, which takes two commits: publish the removal first", path)
		}
	}
	return nil
}

// checkSize is asked before the files are read, and again once they are encoded.
func (p *plan) checkSize(sizes map[string]int64, encoded, limit int) error {
	var (
		total   int64
		largest string
	)
	for _, path := range p.written {
		if total += sizes[path]; sizes[path] >= sizes[largest] {
			largest = path
		}
	}
	if total = max(total, int64(encoded)); total > int64(limit) {
		return fmt.Errorf("it takes %d bytes, as changed files are sent whole, and the limit is %s: publish it in parts (the largest file is %q)",
			total, size(int64(limit)), largest)
	}
	return nil
}

func (p *plan) encode(project string, after tree, contents map[string]string) error {
	for _, path := range slices.Concat(p.written, p.removed) {
		relative, inside := strings.CutPrefix(path, project+"/")
		if !inside && project != "" {
			return fmt.Errorf("%q is outside the project directory", path)
		}
		c := change{Resource: strings.Split(relative, "/"), Mode: "000000", Delete: true}
		if text, written := contents[path]; written {
			if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
				return fmt.Errorf("%q is binary, or not UTF-8: remove it, or list it in .gitignore", path)
			}
			c.Contents, c.Mode, c.Delete = &text, after[path].mode, false
		}
		p.Changes = append(p.Changes, c)
	}
	var payload bytes.Buffer
	encoder := json.NewEncoder(&payload)
	encoder.SetEscapeHTML(false) // each escape would count against the limit
	err := encoder.Encode(p)
	p.payload = bytes.TrimSpace(payload.Bytes())
	return err
}
