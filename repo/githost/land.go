package githost

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lode-agent/lode/repo"
)

// A Push is the record of one push. Commits are full ids, and empty where there is none.
type Push struct {
	// Branch is where the pusher aimed: a branch, or the full name of another ref.
	Branch string
	// Accepted means that main contains After.
	Accepted bool
	// Reason is what a refused pusher was told.
	Reason string
	// Before is where the branch was, and After the commit that was pushed.
	Before, After string
	// MainBefore and MainAfter differ only if this push moved main.
	MainBefore, MainAfter string
}

// A refusal is an error that tells a pusher what to do.
type refusal string

func (r refusal) Error() string { return string(r) }

func refuse(format string, args ...any) error { return refusal(fmt.Sprintf(format, args...)) }

const errMainMoved = refusal("main has moved, and your branch does not contain it: " +
	"run `git fetch origin && git merge origin/main`, resolve any conflicts, and push again")

const errNoMain = refusal("the repository has no main branch: ask its operator to restore it")

// An update is a pusher's request to change one ref.
type update struct{ ref, from, to string }

// checkTarget applies the rules that need no object.
func (u update) checkTarget(own string) error {
	namespace := heads + own[:strings.LastIndex(own, "/")+1]
	switch {
	case own == "":
		return refuse("this connection belongs to no session, so it can only fetch: open a session, and push its branch")
	case u.ref == mainRef || !strings.HasPrefix(u.ref, namespace):
		return refuse("%s cannot be pushed to: run `git push origin HEAD:%s`, which lands on main", u.ref, own)
	case u.ref != heads+own:
		return refuse("%s is not your branch: run `git push origin HEAD:%s`", strings.TrimPrefix(u.ref, heads), own)
	case u.to == "":
		return refuse("%s cannot be deleted: close the session instead", own)
	}
	return nil
}

// land puts p.After, whose objects are in from, on main, and fills in the rest
// of p. A push to main itself must find it at p.Before, and has taken its turn already.
func (h *Host) land(ctx context.Context, from repository, p *Push, c Client) error {
	err := h.inTurn(ctx, c, func() error {
		// From here the outcome does not depend on whether the pusher stays to hear it.
		ctx, cancel := context.WithTimeout(h.life, transferTimeout)
		defer cancel()
		if h.upstream != nil {
			if _, err := h.follow(ctx, "landing"); err != nil {
				return upstreamRefusal(err)
			}
		}
		isNew, err := checkHistory(ctx, from, p)
		to := p.After
		if errors.Is(err, errMainMoved) && c.began != "" && c.began != p.MainBefore {
			isNew = true
			to, err = h.merge(ctx, from, p, c.linked)
		}
		if err != nil {
			return err
		}
		if isNew {
			if err := h.advance(ctx, from, p, to); err != nil {
				return err
			}
		}
		if p.Branch != mainBranch {
			// Main goes first, so that a crash cannot leave a branch that looks landed and is not.
			if err := h.bare.move(ctx, heads+p.Branch, p.Before, p.After); err != nil {
				h.log.Error("a push landed, but its branch was not updated", "branch", p.Branch, "error", err)
			}
		}
		return nil
	})
	if p.MainBefore != p.MainAfter || h.upstream != nil {
		h.mainMoved(h.life)
	}
	return err
}

// inTurn calls work with the ref lock held, once no publish is between its check and its push.
func (h *Host) inTurn(ctx context.Context, c Client, work func() error) error {
	if c.Branch != "" {
		release, err := h.queue.Take(ctx, repo.Source{URL: repo.Hosted, Branch: mainBranch}, c.Branch)
		if err != nil {
			return err
		}
		defer release()
	}
	return h.refLock.hold(ctx, work)
}

// checkHistory applies the rules that depend on where the refs are, and reports
// whether the push has anything that main lacks.
func checkHistory(ctx context.Context, r repository, p *Push) (isNew bool, err error) {
	refs, err := r.refs(ctx)
	if err != nil {
		return false, err
	}
	main := refs[mainRef]
	p.MainBefore, p.MainAfter = main, main
	if p.Branch == mainBranch && p.Before != main {
		return false, errMainMoved
	}
	p.Before = refs[heads+p.Branch]
	if forward, err := r.contains(ctx, p.After, p.Before); err != nil {
		return false, err
	} else if !forward {
		return false, refuse("this push would drop commits from %s: run `git fetch origin && git merge origin/%[1]s`, and push again without --force", p.Branch)
	}
	if main == "" {
		return false, errNoMain
	}
	if ahead, err := r.contains(ctx, p.After, main); ahead || err != nil {
		return p.After != main, err
	}
	if landed, err := r.contains(ctx, main, p.After); landed || err != nil {
		return false, err
	}
	return false, errMainMoved
}

// advance moves main to a commit: the upstream's first, if there is one. After a
// crash between the two, the host follows the upstream as it would anyway.
func (h *Host) advance(ctx context.Context, from repository, p *Push, to string) error {
	if h.upstream != nil {
		if followed, err := h.forward(ctx, from, p, to); followed || err != nil {
			return err
		}
	}
	if err := from.admit(); err != nil {
		return err
	}
	if h.upstream != nil {
		// Before main, or a rewind of just this commit could pass for an upstream that never had it.
		if err := h.bare.move(ctx, h.upstream.seenRef, p.MainBefore, to); err != nil {
			return err
		}
	}
	if err := h.bare.move(ctx, mainRef, p.MainBefore, to); err != nil {
		return err
	}
	p.MainAfter = to
	return nil
}

// conclude completes p from the result of a push. The host's own failures go to
// the log and not to the pusher, since they name the host's files.
func (h *Host) conclude(ctx context.Context, p *Push, err error) {
	if p.MainBefore == "" {
		refs, _ := h.bare.refs(ctx) // for the record only
		p.MainBefore, p.MainAfter = refs[mainRef], refs[mainRef]
	}
	if p.Accepted = err == nil; p.Accepted {
		return
	}
	reason, ok := errors.AsType[refusal](err)
	if !ok {
		h.log.Error("a push failed", "branch", p.Branch, "error", err)
		reason = "the host could not complete this push: push again, and tell the operator if that fails too"
	}
	p.Reason = string(reason)
}
