package lode

import (
	"context"
	"reflect"
	"slices"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
)

// mayWrite has checkpoints look at every file, until done and once more, unless
// t and the hooks around it say which ones they write.
func (d *dispatcher) mayWrite(t Tool) (done func()) {
	if d.reportsWrites(t) {
		return func() {}
	}
	return d.files.Workspace().Changing()
}

func (d *dispatcher) reportsWrites(t Tool) bool {
	silent := func(h Hooks) bool { return !h.ReportsWrites && !reflect.ValueOf(h).IsZero() }
	return (t.Effects()&tool.ReportsWrites != 0 || isOwnTool(t.Name())) && !slices.ContainsFunc(d.hooks, silent)
}

// takeChanges counts what changes until done as the work of a call of t, or of its hooks.
func (d *dispatcher) takeChanges(ctx context.Context, t Tool) (done func()) {
	if t.IsReadOnly() || isOwnTool(t.Name()) {
		return func() {}
	}
	return d.snapshots().StartCall(ctx, repo.CallStart{Direct: d.direct, ReportsWrites: d.reportsWrites(t)})
}
