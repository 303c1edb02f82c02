package httpapi

import (
	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/wire"
)

// live answers at once with all that a page shows of a session. A browser has
// six connections for all its tabs, so none of them can hold one for a stream.
func (x *exchange) live() error {
	status, err := x.session.Status(x.ctx)
	if err != nil {
		return err
	}
	preview, err := x.session.Preview(x.ctx)
	if err != nil {
		return err
	}
	live := wire.Live[lode.Status, lode.Entry]{
		Session: status, Entries: []lode.Entry{}, Reply: delta(preview.Reply), Calls: []wire.Progress{},
	}
	for _, call := range preview.Calls {
		live.Calls = append(live.Calls, progress(call))
	}
	from := x.count("after")
	if last := x.count("last"); last > 0 {
		from = max(from, preview.Entries-last)
	}
	if from < preview.Entries {
		page, err := x.session.Log(x.ctx, lode.LogQuery{From: from, Limit: preview.Entries - from})
		if err != nil {
			return err
		}
		live.Entries = page.Entries
	}
	return x.reply(live)
}
