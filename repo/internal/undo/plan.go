package undo

import (
	"context"
	"errors"
	"maps"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/lode-agent/lode/repo/internal/checkpoint"
)

var errChanged = errors.New("it has been changed since")

// planReversal returns the move that takes changes back from the files as they are now.
func (h *History) planReversal(ctx context.Context, all chains) (*move, error) {
	m := new(move)
	root, err := openRoot(h.cfg.Root)
	if err != nil {
		return m, err
	}
	defer root.Close()
	if err := h.fetch(ctx, all); err != nil {
		return m, err
	}
	for _, path := range slices.Sorted(maps.Keys(all)) {
		chain := all[path]
		if slices.ContainsFunc(chain, func(c change) bool { return c.After.Omit == mixed }) {
			m.Report.Clashes = append(m.Report.Clashes, Left{path, mixed.String()})
			continue
		} else if why := h.omissionIn(chain); why != "" {
			m.Report.NotKept = append(m.Report.NotKept, Left{path, why})
			continue
		}
		c := change{Path: path, Ignored: chain[0].Ignored}
		merged := false
		if c.Before, err = h.look(root, path); err == nil {
			c.After, merged, err = h.reverse(ctx, chain, c.Before)
		}
		switch {
		case ctx.Err() != nil:
			return m, context.Cause(ctx)
		case isDiskFull(err):
			return m, err
		case err != nil:
			m.Report.Clashes = append(m.Report.Clashes, Left{path, err.Error()})
		case c.Before != c.After:
			if m.Changes = append(m.Changes, c); merged {
				m.Report.Merged = append(m.Report.Merged, path)
			}
		}
	}
	return m, nil
}

func isDiskFull(err error) bool { return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) }

// fetch gets the blobs that were borrowed.
func (h *History) fetch(ctx context.Context, all chains) error {
	blobs := map[checkpoint.ID]bool{}
	all.addBlobs(blobs)
	maps.DeleteFunc(blobs, func(id checkpoint.ID, _ bool) bool { return id == checkpoint.ID{} || h.objects.Size(id) > 0 })
	if len(blobs) == 0 || h.cfg.Fetch == nil {
		return nil
	}
	return h.cfg.Fetch(ctx, slices.Collect(maps.Keys(blobs)), func(content []byte) error {
		_, err := h.objects.PutBlob(content)
		return err
	})
}

// omissionIn says why a chain cannot be taken back and made again, if it cannot.
func (h *History) omissionIn(chain []change) string {
	for _, c := range chain {
		for _, v := range []version{c.Before, c.After} {
			if v.Omit != kept {
				return v.Omit.String()
			}
		}
		if c.Before.hasBlob() && h.objects.Size(c.Before.ID) == 0 {
			return "its copy has been lost"
		}
	}
	return ""
}

// look returns what a path holds now, whatever the index says, and keeps a copy.
func (h *History) look(root dir, path string) (v version, err error) {
	parent, name, err := root.openParent(path, false)
	if isAbsent(err) {
		return v, nil
	} else if err != nil {
		return v, err
	}
	defer parent.Close()
	st, err := parent.lstat(name)
	if isAbsent(err) {
		return v, nil
	} else if v.Mode = modeOf(&st); err != nil || v.isDir() {
		return v, err
	}
	content, err := parent.read(name, v.kind())
	if err == nil {
		v.ID, err = h.objects.PutBlob(content)
	}
	return v, err
}

// reverse returns what now becomes without the changes of chain, and whether others' changes are left in it.
func (h *History) reverse(ctx context.Context, chain []change, now version) (_ version, merged bool, err error) {
	for _, c := range slices.Backward(chain) {
		switch {
		case now == c.After:
			now = c.Before
		case now == c.Before: // someone has taken it back already
		case now.isDir() && c.After.isDir() && !c.Before.isDir(): // with other permissions
			now = c.Before
		default:
			if now, err = h.merge(ctx, c, now); err != nil {
				return now, false, err
			}
			merged = true
		}
	}
	return now, merged, nil
}

// merge takes c out of a file that someone else has changed too, if that loses nothing of theirs.
func (h *History) merge(ctx context.Context, c change, now version) (_ version, err error) {
	var texts [3][]byte
	for i, v := range []version{c.After, now, c.Before} {
		if v.kind() != unix.S_IFREG || !v.hasBlob() {
			return now, errChanged
		} else if texts[i], err = h.objects.Read(v.ID); err != nil {
			return now, err
		}
	}
	if now.Mode == c.After.Mode {
		now.Mode = c.Before.Mode
	}
	switch {
	case now.ID == c.After.ID:
		now.ID = c.Before.ID
	case c.Before.ID != c.After.ID:
		text, clean, err := h.cfg.Merge(ctx, texts[0], texts[1], texts[2])
		if err == nil && !clean {
			err = errChanged
		} else if err == nil {
			now.ID, err = h.objects.PutBlob(text)
		}
		return now, err
	}
	return now, nil
}
