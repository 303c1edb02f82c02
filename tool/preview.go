package tool

import (
	"context"
	"fmt"
	"reflect"
)

// A FileChange is what a call would do to one text file.
type FileChange struct {
	// Path leads from the top of the session's files, with links followed.
	Path    string `json:"path"`
	Created bool   `json:"created,omitzero"` // the file does not exist yet
	// Old and New are its whole text, before and after, unless Large is set.
	Old string `json:"old"`
	New string `json:"new"`
	// Large says that Old and New are left out, as one is longer than [MaxContent].
	Large bool `json:"large,omitzero"`
	// Diff is the whole change as a unified diff. It is empty if no line changes.
	Diff string `json:"diff"`
}

// WithPreview returns a copy of t that can tell what a call would do, for a user who
// is asked to approve it. In is the type that t was made for by [New]. The
// function must change nothing, and the call must change no other file.
func WithPreview[In any](t Tool, preview func(context.Context, In) (FileChange, error)) Tool {
	t.preview = func(ctx context.Context, in any) (FileChange, error) { return preview(ctx, *in.(*In)) }
	if want := reflect.TypeFor[In](); t.arguments != want {
		return t.Broken(fmt.Errorf("its preview takes %v, and its function %v", want, t.arguments))
	}
	return t
}

// OnlyEdits reports whether t has a preview, and no effect other than on that file.
func (t Tool) OnlyEdits() bool { return t.preview != nil && t.effects&^ReportsWrites == WritesFiles }

// Preview returns what the call would do if it ran now. It returns nil if the tool
// cannot tell, if the call would fail, or if the diff is longer than [MaxContent].
func (c *Call) Preview(ctx context.Context) *FileChange {
	if c.tool.preview == nil {
		return nil
	}
	change, err := contain(func() (FileChange, error) { return c.tool.preview(ctx, c.invoke.arguments) })
	if err != nil || len(change.Diff) > MaxContent { // a part of a diff would pass for all of it
		return nil
	}
	if max(len(change.Old), len(change.New)) > MaxContent {
		change.Old, change.New, change.Large = "", "", true
	}
	return &change
}
