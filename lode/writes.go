package lode

import (
	"reflect"
	"slices"

	"github.com/lode-agent/lode/tool"
)

// mayWrite has checkpoints look at every file, until done and once more, unless
// t and the hooks around it say which ones they write.
func (d *dispatcher) mayWrite(t Tool) (done func()) {
	silent := func(h Hooks) bool { return !h.ReportsWrites && !reflect.ValueOf(h).IsZero() }
	if (t.Effects()&tool.ReportsWrites != 0 || isOwnTool(t.Name())) && !slices.ContainsFunc(d.hooks, silent) {
		return func() {}
	}
	return d.files.Workspace().Changing()
}
