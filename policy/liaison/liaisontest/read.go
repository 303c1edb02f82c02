package liaisontest

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
)

const (
	maxTreeEntries = 10_000
	// githubLookupCap bounds the listing in which the broker looks up each file on GitHub.
	githubLookupCap = 64 << 10
)

var (
	commitPattern = regexp.MustCompile(`^[0-9a-f]{40}$`)
	branchPattern = regexp.MustCompile(`^[A-Za-z0-9._/-]{1,255}$`)
)

func isHost(provider string) bool { return provider == "github" || provider == "gitlab" }

func aCommit(n node) { n.matching(commitPattern) }

func aBranch(n node) {
	name := n.matching(branchPattern)
	bad := strings.HasPrefix(name, "-") || strings.HasSuffix(name, ".") || strings.Contains(name, "..")
	for part := range strings.SplitSeq(name, "/") {
		bad = bad || part == "" || part[0] == '.' || strings.HasSuffix(part, ".lock")
	}
	n.must(!bad, "is %q, which is not a branch name", name)
}

// A hosted is a repository as one call sees it.
type hosted struct {
	*repository // nil if the host has none of that name
	github      bool
	path        []string // the selector, after the owner and the name
	payload     node
}

func (b *Broker) hostedFor(e *envelope) (hosted, *refusal) {
	if len(e.selector) < 2 {
		return hosted{}, refuse(capabilityDenied, "the selector %q does not start with an owner and a repository", e.selector)
	}
	if e.session != "" {
		return hosted{}, refuse(capabilityDenied, "only %s takes a context", opGenerate)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	found := b.repositories[strings.ToLower(e.selector[0]+"/"+e.selector[1])]
	return hosted{found, e.provider == "github", e.selector[2:], e.body}, nil
}

func (b *Broker) prepareRead(e *envelope, a *authority) (exchange, *refusal) {
	h, r := b.hostedFor(e)
	if r != nil {
		return exchange{}, r
	}
	var x exchange
	var keys shape
	view := e.view()
	switch view {
	case "branch":
		x.run, keys = h.branchView, shape{"view": anything, "ref": aBranch}
	case "tree":
		x, keys = exchange{h.treeView, true}, shape{"view": anything, "ref": aCommit}
		e.body.check(a.covers(opRead, e.selector, true))
	case "ancestry":
		x.run, keys = h.ancestryView, shape{"view": anything, "ref": aCommit, "branch": aBranch}
	case "metadata":
		x.run, keys = h.metadataView, shape{"view": anything}
	default:
		x, keys = exchange{h.fileView, h.github}, shape{"ref": aString}
	}
	keys.check(e.body)
	e.body.must((view == "file") == (len(h.path) > 0), "asks for a %s, which the selector %q does not name", view, e.selector)
	if h.repository == nil {
		x.run = func(context.Context) (*answer, *refusal) { return h.notFound("Project", x.severalSteps) }
	}
	return x, refuseIf(e.body.err(), capabilityDenied)
}

func (h hosted) notFound(what string, severalSteps bool) (*answer, *refusal) {
	switch {
	case severalSteps:
		return nil, refuse(resourceDenied, "the host has no such %s", strings.ToLower(what))
	case !h.github:
		return jsonAnswer(http.StatusNotFound, object{"message": "404 " + what + " Not Found"}), nil
	case what == "Branch":
		return jsonAnswer(http.StatusNotFound, object{"message": "Branch not found", "status": "404"}), nil
	}
	return jsonAnswer(http.StatusNotFound, object{"message": "Not Found", "status": "404"}), nil
}

// either answers in the shape of the host that was asked.
func (h hosted) either(github, gitlab object) (*answer, *refusal) {
	if h.github {
		return jsonAnswer(http.StatusOK, github), nil
	}
	return jsonAnswer(http.StatusOK, gitlab), nil
}

func (h hosted) branchView(ctx context.Context) (*answer, *refusal) {
	name := h.payload.get("ref").text()
	head, err := h.head(ctx, name)
	if err != nil {
		return h.notFound("Branch", false)
	}
	out, err := h.git(ctx, "", "log", "-1", "--format=%P", head)
	if err != nil {
		return nil, refuseIf(err, upstreamFailed)
	}
	ids, parents := strings.Fields(out), []object{}
	for _, id := range ids {
		parents = append(parents, object{"sha": id})
	}
	return h.either(
		object{"name": name, "protected": false, "commit": object{"sha": head, "parents": parents}},
		object{"name": name, "protected": false, "commit": object{"id": head, "short_id": head[:8], "parent_ids": ids}})
}

func (h hosted) metadataView(ctx context.Context) (*answer, *refusal) {
	out, err := h.git(ctx, "", "symbolic-ref", "--short", "HEAD")
	if err != nil {
		return nil, refuseIf(err, upstreamFailed)
	}
	name, branch := path.Base(h.fullName), strings.TrimSpace(out)
	return h.either(
		object{"name": name, "full_name": h.fullName, "default_branch": branch, "private": true},
		object{"name": name, "path_with_namespace": h.fullName, "default_branch": branch, "visibility": "private"})
}

func (h hosted) ancestryView(ctx context.Context) (*answer, *refusal) {
	commit := h.payload.get("ref").text()
	head, err := h.head(ctx, h.payload.get("branch").text())
	if err != nil {
		return h.notFound("Branch", false)
	}
	if _, err := h.tree(ctx, commit); err != nil {
		return h.notFound("Commit", false)
	}
	if _, err := h.git(ctx, "", "merge-base", "--is-ancestor", commit, head); err != nil {
		return nil, refuse(resourceDenied, "commit %s is not on the branch", commit)
	}
	status := "behind"
	if commit == head {
		status = "identical"
	}
	return h.either(object{"status": status}, object{"id": commit})
}

func (h hosted) treeView(ctx context.Context) (*answer, *refusal) {
	t, err := h.supportedTree(ctx, h.payload.get("ref").text())
	if err != nil {
		return nil, refuseIf(err, resourceDenied)
	}
	return jsonAnswer(http.StatusOK, object{"truncated": false, "tree": t.entries}), nil
}

// supportedTree returns the tree of a commit, unless any entry of it breaks a rule.
func (h hosted) supportedTree(ctx context.Context, commit string) (*tree, error) {
	t, err := h.tree(ctx, commit)
	if err != nil {
		return nil, err
	}
	if len(t.entries) > maxTreeEntries {
		return nil, fmt.Errorf("the tree has %d entries, more than %d", len(t.entries), maxTreeEntries)
	}
	seen := map[string]string{}
	for _, e := range t.entries {
		if e.Type != "tree" && !e.isFile() {
			return nil, fmt.Errorf("%s has the unsupported mode %s", e.Path, e.Mode)
		}
		if err := checkPath(strings.Split(e.Path, "/")); err != nil {
			return nil, err
		}
		if other, ok := seen[lowerASCII(e.Path)]; ok {
			return nil, fmt.Errorf("%s and %s differ only in case", other, e.Path)
		}
		seen[lowerASCII(e.Path)] = e.Path
	}
	return t, nil
}

func (e entry) isFile() bool { return e.Mode == "100644" || e.Mode == "100755" }

func checkPath(components []string) error {
	for _, c := range components {
		if lower := lowerASCII(c); lower == ".git" || lower == ".lake" {
			return fmt.Errorf("%q cannot be part of a path", c)
		}
	}
	return checkSelector(components)
}

func lowerASCII(s string) string {
	return strings.Map(func(c rune) rune {
		if 'A' <= c && c <= 'Z' {
			return c + 'a' - 'A'
		}
		return c
	}, s)
}

func (h hosted) fileView(ctx context.Context) (*answer, *refusal) {
	ref := h.payload.get("ref").text()
	t, err := h.tree(ctx, ref)
	if err != nil {
		return h.notFound("Commit", h.github)
	}
	if h.github && t.listingSize > githubLookupCap {
		return nil, refuse(capabilityDenied, "GitHub's listing of %d entries is larger than the 64 KiB that a file lookup reads", len(t.entries))
	}
	e := t.byPath[strings.Join(h.path, "/")]
	if e.Type != "blob" || h.github && !e.isFile() {
		return h.notFound("File", h.github)
	}
	data, err := h.blob(ctx, t, e.SHA)
	if err != nil {
		return nil, refuseIf(err, upstreamFailed)
	}
	content := base64.StdEncoding.EncodeToString(data)
	return h.either(
		object{"sha": e.SHA, "size": e.size, "url": h.githubURL(e), "encoding": "base64", "content": wrapped(content)},
		object{"blob_id": e.SHA, "size": e.size, "file_name": path.Base(e.Path), "file_path": e.Path, "ref": ref, "encoding": "base64", "content": content})
}

// wrapped breaks base64 into lines, as GitHub does.
func wrapped(content string) string {
	var lines []byte
	for line := range slices.Chunk([]byte(content), 60) {
		lines = append(append(lines, line...), '\n')
	}
	return string(lines)
}
