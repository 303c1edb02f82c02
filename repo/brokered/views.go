package brokered

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/lode-agent/lode/policy/liaison"
	"github.com/lode-agent/lode/policy/retry"
	"github.com/lode-agent/lode/repo"
)

// A hosted is one repository, as the broker shows it.
type hosted struct {
	*remote
	identity liaison.Identity
	selector []string // its owner and name
	branch   string
	throttle *throttle
}

func (r *remote) open(ctx context.Context, m *repo.Mirror) (*hosted, error) {
	identity, err := r.route.Identity(ctx)
	if err != nil {
		return nil, err
	}
	selector, err := locate(m.Source(), identity)
	return &hosted{r, identity, selector, m.Source().Branch, newThrottle(r.opts)}, err
}

func (h *hosted) String() string { return strings.Join(h.selector, "/") }

// at returns the selector of a path in the repository.
func (h *hosted) at(path string) []string {
	if path == "" {
		return h.selector
	}
	return slices.Concat(h.selector, strings.Split(path, "/"))
}

// A view is the payload of a read. Without a Name it reads a file.
type view struct {
	Name   string `json:"view,omitempty"`
	Ref    string `json:"ref,omitempty"`
	Branch string `json:"branch,omitempty"`
}

// A hostError is a reply of the git host that is not a success.
type hostError struct{ *liaison.Reply }

func (e hostError) Error() string {
	return fmt.Sprintf("the host answered HTTP %d: %.300s", e.Status, strings.Join(strings.Fields(string(e.Body)), " "))
}

// call makes one attempt, and decodes its success into out.
func (h *hosted) call(ctx context.Context, call liaison.Call, out any) error {
	reply, err := h.route.Do(ctx, call)
	if err != nil {
		return err
	}
	if reply.Status/100 != 2 {
		return hostError{reply}
	}
	if err := json.Unmarshal(reply.Body, out); err != nil {
		return fmt.Errorf("%w that can be read: %w", liaison.ErrNoReply, err)
	}
	return nil
}

// view makes one request for a view.
func (h *hosted) view(ctx context.Context, path string, v view, out any) error {
	payload, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return h.call(ctx, liaison.Call{Operation: liaison.Read, Selector: h.at(path), Payload: payload}, out)
}

// read asks for a view until it comes, or cannot be expected to.
func (h *hosted) read(ctx context.Context, path string, v view, out any) error {
	for attempt := 1; ; attempt++ {
		limited, err := h.attempt(ctx, path, v, out)
		for limited {
			limited, err = h.attempt(ctx, path, v, out)
		}
		if errors.Is(err, errGaveUp) {
			return err
		}
		asked, transient := mayPass(err, attempt)
		wait, again := h.opts.Retry.Next(attempt, asked)
		if !transient || !again {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(wait):
		}
	}
}

// mayPass reports whether a read is worth repeating, and after what pause if
// the host asked for one.
func mayPass(err error, attempt int) (asked time.Duration, ok bool) {
	if failure, ok := errors.AsType[hostError](err); ok {
		return retry.After(failure.Header), retry.Status(failure.Status, failure.Header)
	}
	if refusal, ok := errors.AsType[*liaison.Refusal](err); ok {
		// A host's 429 or 5xx within a read of several steps arrives as a denial.
		return 0, refusal.Temporary() || refusal.Code == "resource_denied" && attempt <= 2
	}
	return 0, errors.Is(err, liaison.ErrNoReply) && retry.Network(err)
}

func refused(err error, code string) bool {
	refusal, ok := errors.AsType[*liaison.Refusal](err)
	return ok && refusal.Code == code
}

func (h *hosted) defaultBranch(ctx context.Context) (string, error) {
	var metadata struct {
		Branch string `json:"default_branch"`
	}
	if err := h.read(ctx, "", view{Name: "metadata"}, &metadata); err != nil {
		return "", fmt.Errorf("name a branch, as the default one of %v could not be read: %w", h, err)
	}
	return metadata.Branch, checkBranch(metadata.Branch)
}

// head returns the newest commit of a branch, and its parents if the host lists them.
func (h *hosted) head(ctx context.Context, branch string) (commit string, parents []string, err error) {
	var answer struct {
		Commit struct {
			SHA     string // GitHub
			Parents []struct{ SHA string }

			ID        string   // GitLab
			ParentIDs []string `json:"parent_ids"`
		}
	}
	err = h.read(ctx, "", view{Name: "branch", Ref: branch}, &answer)
	if failure, ok := errors.AsType[hostError](err); ok && failure.Status == http.StatusNotFound {
		return "", nil, fmt.Errorf("%v: %w %q: check its name and the repository's, and that the connection may read it", h, repo.ErrNoBranch, branch)
	} else if err != nil {
		return "", nil, fmt.Errorf("read the branch %s of %v: %w", branch, h, err)
	}
	commit, parents = cmp.Or(answer.Commit.SHA, answer.Commit.ID), answer.Commit.ParentIDs
	for _, parent := range answer.Commit.Parents {
		parents = append(parents, parent.SHA)
	}
	if !objectID.MatchString(commit) {
		return "", nil, fmt.Errorf("read the branch %s of %v: the answer names no SHA-1 commit", branch, h)
	}
	return commit, parents, nil
}

func (h *hosted) tree(ctx context.Context, commit string) (tree, error) {
	var answer struct {
		Truncated bool
		Tree      []struct{ Path, Type, Mode, SHA string }
	}
	switch err := h.read(ctx, "", view{Name: "tree", Ref: commit}, &answer); {
	case refused(err, "resource_denied"):
		return nil, fmt.Errorf("list the files of %v: %w. It refuses any repository with a symbolic link, a submodule, a .lake directory, "+
			`%% or \ in a name, names that differ only in case, or over %d entries. Otherwise the host is failing, or limiting requests`, h, err, maxEntries)
	case refused(err, "capability_denied"):
		return nil, fmt.Errorf("list the files of %v: %w. The grant must cover reading the whole repository", h, err)
	case err != nil:
		return nil, fmt.Errorf("list the files of %v: %w", h, err)
	case answer.Truncated || answer.Tree == nil:
		return nil, fmt.Errorf("list the files of %v: the list is incomplete", h)
	}
	files := tree{}
	for _, entry := range answer.Tree {
		if !objectID.MatchString(entry.SHA) {
			return nil, fmt.Errorf("list the files of %v: %q has no SHA-1 id", h, entry.Path)
		}
		if entry.Type != "tree" {
			files[entry.Path] = file{entry.Mode, entry.SHA}
		}
	}
	if err := files.check(); err != nil {
		return nil, fmt.Errorf("list the files of %v: %w", h, err)
	}
	return files, nil
}

// blob returns a file of the commit, which must have the given id.
func (h *hosted) blob(ctx context.Context, commit, path, id string) ([]byte, error) {
	var answer struct{ Content []byte } // base64, whose line breaks encoding/json skips
	err := h.read(ctx, path, view{Ref: commit}, &answer)
	switch {
	case refused(err, "capability_denied") && h.identity.Provider == "github":
		return nil, fmt.Errorf("read %q: %w. As the files could be listed, the likely cause is size: the broker reads no file of a GitHub repository "+
			"whose listing exceeds 64 KiB (about 250 files and directories), nor a file over about 12 MiB. Use a smaller repository, or GitLab", path, err)
	case refused(err, "capability_denied"):
		return nil, fmt.Errorf("read %q: %w. It also refuses a file over about 12 MiB", path, err)
	case err != nil:
		return nil, fmt.Errorf("read %q: %w", path, err)
	case blobID(answer.Content) != id:
		return nil, fmt.Errorf("read %q: the content does not match its id, %s", path, id)
	}
	return answer.Content, nil
}
