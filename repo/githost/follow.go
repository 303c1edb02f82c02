package githost

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	fetchedRef = "refs/upstream/fetched"
	// refreshWait is how long a clone or fetch waits for the upstream before it
	// goes on with the host's copy.
	refreshWait = 15 * time.Second
)

// A divergence is a state of the upstream that only an operator can resolve.
type divergence struct{ outcome, what string }

func (d divergence) Error() string {
	return d.what + "; make the upstream's main contain the host's, or reset the host's to it"
}

// Sync brings the host and its upstream level, and returns the status after that.
func (h *Host) Sync(ctx context.Context) UpstreamStatus {
	if ctx, end, err := h.begin(ctx); err == nil {
		defer end()
		h.sync(ctx, "manual")
	}
	return h.Upstream()
}

func (h *Host) sweep() {
	tick := time.NewTicker(h.upstream.Every)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
			h.refresh(h.life, "sweep")
		case <-h.life.Done():
			return
		}
	}
}

// refresh waits a while for a sync, which concurrent callers share.
func (h *Host) refresh(ctx context.Context, reason string) {
	u := h.upstream
	if u == nil {
		return
	}
	u.mu.Lock()
	if u.refreshing == nil {
		u.refreshing = make(chan struct{})
		h.work.Go(func() {
			h.sync(h.life, reason)
			u.mu.Lock()
			defer u.mu.Unlock()
			close(u.refreshing)
			u.refreshing = nil
		})
	}
	done := u.refreshing
	u.mu.Unlock()
	select {
	case <-done:
	case <-ctx.Done():
	case <-time.After(refreshWait):
	}
}

func (h *Host) sync(ctx context.Context, reason string) {
	if h.upstream == nil {
		return
	}
	var now level
	start, tried := time.Now(), false
	err := h.refLock.hold(ctx, func() (err error) {
		tried = true
		now, err = h.follow(ctx, reason)
		return err
	})
	if !tried {
		h.record(ctx, reason, start, "", err)
	}
	if now.moved() || reason == "manual" { // an operator may have moved main
		h.mainMoved(h.life)
	}
}

func (h *Host) record(ctx context.Context, reason string, start time.Time, outcome string, err error) {
	if err != nil && errors.Is(ctx.Err(), context.Canceled) {
		return // that says nothing of the upstream
	}
	if h.upstream.record(reason, start, outcome, err); err != nil {
		h.log.Warn("the upstream is not in sync", "reason", reason, "error", err)
	}
}

// A level is where main is on both sides, and how it came to be there.
type level struct{ main, outcome string }

func (l level) moved() bool { return l.outcome != "" && l.outcome != "in-sync" }

// follow reconciles, and records the attempt. The caller holds the ref lock:
// without it, a fetch that a landing overtook would look like a rewind.
func (h *Host) follow(ctx context.Context, reason string) (level, error) {
	start := time.Now()
	now, err := h.reconcile(ctx)
	h.record(ctx, reason, start, now.outcome, err)
	return now, err
}

// reconcile fast-forwards whichever side is behind.
func (h *Host) reconcile(ctx context.Context) (now level, err error) {
	u := h.upstream
	refs, err := h.bare.refs(ctx)
	if err != nil {
		return level{}, err
	}
	ours, theirs, seen := refs[mainRef], "", refs[u.seenRef]
	timeout := upstreamTimeout
	if seen == "" {
		timeout = transferTimeout // the whole history may have to cross
	}
	if exists, err := u.fetch(ctx, h.bare, timeout); err != nil {
		return level{}, err
	} else if exists {
		if theirs, err = h.bare.output(ctx, "rev-parse", "--verify", fetchedRef); err != nil {
			return level{}, err
		}
	}
	if len(refs) == 0 && theirs == "" {
		if ours, err = h.bare.firstCommit(ctx); err != nil {
			return level{}, err
		}
	}

	behind, err := h.bare.contains(ctx, theirs, ours)
	switch {
	case err != nil:
	case theirs == ours:
		now = level{theirs, "in-sync"}
	case ours == "":
		now = level{theirs, "adopted"}
	case behind:
		now = level{theirs, "fast-forwarded"}
	default:
		if err = h.checkAhead(ctx, ours, theirs, seen); err == nil {
			now, err = level{ours, "pushed"}, u.push(ctx, h.bare, timeout, theirs, ours)
		}
	}
	if err == nil {
		err = h.bare.move(ctx, u.seenRef, seen, now.main)
	}
	if err != nil {
		return level{}, err
	}
	return now, h.bare.move(ctx, mainRef, refs[mainRef], now.main)
}

// checkAhead fails unless the upstream merely lacks commits that it never had.
func (h *Host) checkAhead(ctx context.Context, ours, theirs, seen string) error {
	if kept, err := h.bare.contains(ctx, theirs, seen); err != nil {
		return err
	} else if !kept {
		return divergence{"rewound", fmt.Sprintf("the upstream's main was rewound, rewritten or deleted, and no longer contains %.12s", seen)}
	}
	if ahead, err := h.bare.contains(ctx, ours, theirs); err != nil || ahead {
		return err
	}
	return divergence{"diverged", fmt.Sprintf("the upstream's main (%.12s) and the host's (%.12s) have diverged", theirs, ours)}
}

// forward moves the upstream to a push or its merge, whose objects are in from. It
// reports whether main has had to follow, in which case p says where it is.
func (h *Host) forward(ctx context.Context, from repository, p *Push, to string) (followed bool, err error) {
	start := time.Now()
	cause := h.upstream.push(ctx, from, upstreamTimeout, p.MainBefore, to)
	if cause == nil {
		h.record(ctx, "landing", start, "pushed", nil)
		return false, nil
	}
	// Only another look can tell a refusal from a lost race or a lost reply.
	now, err := h.reconcile(ctx)
	if err != nil {
		h.record(ctx, "landing", start, "", err)
		return false, refuse("the upstream did not confirm this push (%v): push again later, which is harmless if it did land", cause)
	}
	if now.main == p.MainBefore {
		h.record(ctx, "landing", start, "", cause)
		return false, upstreamRefusal(cause)
	}
	h.record(ctx, "landing", start, now.outcome, nil)
	p.MainAfter = now.main
	if landed, err := from.contains(ctx, now.main, p.After); landed || err != nil {
		return true, err
	}
	p.MainBefore = now.main
	return true, errMainMoved
}

func upstreamRefusal(cause error) error {
	if _, ok := errors.AsType[divergence](cause); ok {
		return refuse("nothing can land until the operator has reconciled the upstream: %v", cause)
	}
	return refuse("nothing landed, because the upstream is out of reach or said no (%v): push again later, or tell the operator", cause)
}
