package repo

// State is what a [Checkout] must remember across a restart. Store all of it,
// as JSON, and hand it back to [Open].
type State struct {
	// RemoteHead is the remote's commit that the working tree is based on.
	RemoteHead string `json:"remoteHead"`
	// LocalBase is a commit in the [Mirror] with the same files.
	LocalBase string `json:"localBase"`
	// Branch is the branch being worked on, even if the [Source] named none.
	Branch string `json:"branch"`
	// Progress records a publish that is under way. Its contents are private.
	Progress progress `json:"progress,omitzero"`
}

// progress is written ahead of each step of a publish that cannot be undone.
// What its fields point to is never modified.
type progress struct {
	// Push may or may not have reached the remote.
	Push *push `json:"push,omitempty"`
	// Update may have reached some, all or none of the working tree.
	Update *update `json:"update,omitempty"`
	// Unreported reached the remote, but Publish has not said so yet.
	Unreported *push `json:"unreported,omitempty"`
	// Conflict has to be resolved before the next push.
	Conflict *conflict `json:"conflict,omitempty"`
}

type push struct {
	Commit string `json:"commit"`         // in the mirror
	Parent string `json:"parent"`         // in the mirror
	Onto   string `json:"onto,omitempty"` // the remote's id for Parent
	Ours   string `json:"ours"`           // a tree or a commit with the working tree's files
	Merged bool   `json:"merged,omitempty"`
	Note   string `json:"note,omitempty"`

	// Known once it has landed.
	RemoteCommit string `json:"remoteCommit,omitempty"`
	Branch       string `json:"branch,omitempty"`
}

// An update is the difference between two trees, owed to the working tree.
type update struct {
	From string `json:"from"`
	To   string `json:"to"`
}

type conflict struct {
	Tree  string   `json:"tree"` // as the merge left it
	Files []string `json:"files"`
}
