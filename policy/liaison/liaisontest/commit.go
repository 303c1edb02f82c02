package liaisontest

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"path"
	"slices"
	"strings"
)

// A plan is one commit that a client asks for.
type plan struct {
	branch, expectedHead, message string
	changes                       []change
}

type change struct {
	path           string // from the top of the repository
	contents, mode string
	remove         bool
}

func (b *Broker) prepareCommit(e *envelope, a *authority) (exchange, *refusal) {
	h, r := b.hostedFor(e)
	if r != nil {
		return exchange{}, r
	}
	p := readPlan(e, a)
	e.body.must(a.branch != "", "is a commit, but the warrant has no publication binding")
	e.body.get("branch").must(p.branch == a.branch, "is %q, but the warrant is bound to %q", p.branch, a.branch)
	e.body.must(hasPrefix(h.path, a.publishRoot), "commits to %q, outside the bound root %q", h.path, a.publishRoot)
	run := func(ctx context.Context) (*answer, *refusal) {
		if err := h.checkPlan(ctx, p, e.selector); err != nil {
			return nil, refuseIf(err, resourceDenied)
		}
		commit, err := h.commit(ctx, p, h.author(e.account), b.Now())
		if err != nil {
			return nil, refuseIf(err, resourceDenied)
		}
		return jsonAnswer(http.StatusOK, object{"commit": commit}), nil
	}
	return exchange{run, true}, refuseIf(e.body.err(), capabilityDenied)
}

func readPlan(e *envelope, a *authority) *plan {
	n := e.body
	shape{"view": oneOf("commit"), "branch": aBranch, "expectedHead": aCommit, "message": aString, "changes": anything}.check(n)
	p := &plan{branch: n.get("branch").text(), expectedHead: n.get("expectedHead").text(), message: n.get("message").text()}
	n.get("message").must(p.message != "" && len(p.message) <= 16_384, "does not have 1 to 16384 bytes")

	items := n.get("changes").items()
	n.get("changes").must(len(items) > 0 && len(items) <= 1000, "does not have 1 to 1000 items")
	paths := map[string]bool{}
	for _, item := range items {
		c := readChange(item, e, a)
		item.must(!paths[c.path], "repeats the path %s", c.path)
		p.changes, paths[c.path] = append(p.changes, c), true
	}
	for i, c := range p.changes {
		for dir := range parents(c.path) {
			items[i].must(!paths[dir], "lies under %s, which is also changed", dir)
		}
	}
	return p
}

func readChange(n node, e *envelope, a *authority) change {
	shape{"resource": anything, "contents": anything, "mode": aString, "delete": aBool}.check(n)
	relative := readSelector(n.get("resource"))
	n.get("resource").must(len(relative) > 0, "is empty")
	selector := slices.Concat(e.selector, relative)
	n.get("resource").check(checkPath(selector[2:]))

	c := change{path: strings.Join(selector[2:], "/"), remove: n.get("delete").boolean()}
	if c.remove {
		n.get("contents").must(n.get("contents").null(), "is not null in a removal")
		n.get("mode").oneOf("000000")
		n.check(a.covers(opDelete, selector, false))
		return c
	}
	c.contents, c.mode = n.get("contents").text(), n.get("mode").oneOf("100644", "100755")
	n.must(e.operation == opWrite, "writes under a warrant for %s", e.operation)
	n.check(a.covers(opWrite, selector, false))
	return c
}

// parents yields the directories that a path lies under.
func parents(file string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i, c := range file {
			if c == '/' && !yield(file[:i]) {
				return
			}
		}
	}
}

// checkPlan checks the plan against the repository as it is now.
func (h hosted) checkPlan(ctx context.Context, p *plan, selector []string) error {
	if h.repository == nil {
		return errors.New("the host has no such repository")
	}
	if spelled := path.Join(selector[:2]...); h.github && spelled != h.fullName {
		return fmt.Errorf("the host spells %s as %s", spelled, h.fullName)
	}
	head, err := h.head(ctx, p.branch)
	if err != nil {
		return fmt.Errorf("the host has no branch %s", p.branch)
	}
	if head != p.expectedHead {
		return fmt.Errorf("the head is %s, not the expected %s", head, p.expectedHead)
	}
	t, err := h.supportedTree(ctx, head)
	if err != nil {
		return err
	}
	for _, c := range p.changes {
		if err := c.fits(t); err != nil {
			return err
		}
	}
	return nil
}

func (c change) fits(t *tree) error {
	switch existing := t.byPath[c.path]; {
	case existing.Type == "tree":
		return fmt.Errorf("%s is a directory", c.path)
	case c.remove && !existing.isFile():
		return fmt.Errorf("there is no file %s to remove", c.path)
	}
	for dir := range parents(c.path) {
		if t.byPath[dir].isFile() {
			return fmt.Errorf("%s lies under the file %s", c.path, dir)
		}
	}
	return nil
}

func (h hosted) author(account string) string {
	if h.github {
		return fmt.Sprintf("%[1]s <%[1]s@github.invalid>", path.Dir(account))
	}
	return "Typednotes <writer@typednotes.invalid>"
}
