package repo

import (
	"context"
	"io"
	"slices"
)

// Preview has every later publish that waits in the [Queue] show preview the
// candidate that it will have if those ahead of it land. So a [Gate] can do its
// work beside theirs, and keep the verdict for when it is given the same Base and
// Tree. The gate is always asked.
//
// The working tree does not have that candidate, and its Base is not published:
// it has other sessions' work, of the same [Config.Owner], which their gates have
// accepted on some earlier commit. The context ends if that will not land.
func (c *Checkout) Preview(preview func(context.Context, Candidate)) {
	c.publishing.Lock()
	defer c.publishing.Unlock()
	c.preview = preview
}

// announce lets those who wait build on the commit, if it is this delivery's turn.
func (d *delivery) announce(head Head, commit string) {
	// Their mirrors cannot share a made-up commit, and a fallback branch is one checkout's own.
	if d.hasTurn() && head.Local == head.Commit && head.Branch == d.mirror.source.Branch {
		d.place.announce(d.mirror, commit, head.Local)
	}
}

// previewOn drafts the work on the commit of basis, offers that to the next in
// the queue, and previews it. A failure costs only the time that this would have saved.
func (d *delivery) previewOn(ctx context.Context, basis *plan) {
	s, theirs := d.State(), basis.mirror
	if d.preview == nil || theirs.source.URL != d.mirror.source.URL || s.LocalBase != s.RemoteHead {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(basis.stands, cancel)()

	if d.mirror.takePack(ctx, func(w io.Writer) error { return theirs.pack(ctx, w, []string{basis.commit, "^" + s.LocalBase}) }) != nil {
		return
	}
	t, err := d.draftOn(ctx, Head{Commit: basis.commit, Local: basis.commit})
	if err != nil || t.commit == "" {
		return
	}
	// Only a fetch brings the submodules that a commit pins.
	if special, err := d.mirror.specialFiles(ctx, basis.commit); err != nil || slices.ContainsFunc(special, File.IsSubmodule) {
		return
	}
	d.planned = t
	d.place.expect(d.mirror, t.commit, basis)
	d.preview(ctx, t.candidate(true))
}
