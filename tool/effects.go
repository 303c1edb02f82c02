package tool

// Effects say what a tool can do besides answering. Approvals follow them.
type Effects uint8

// The effects, which combine with |.
const (
	// RunsCode is for a tool that runs code which the model or the repository
	// chose. Such code can do anything, so it implies the next two.
	RunsCode Effects = 1 << iota
	WritesFiles
	UsesNetwork
	Publishes
	// ReportsWrites promises that the tool changes the session's files only through
	// commands in the workspace's Box, or tells the workspace of each that it writes.
	// The next checkpoint then need not look at the others, and an undo leaves
	// what the user saves during the call.
	ReportsWrites
)

// With returns a copy of t that declares these effects too.
func (t Tool) With(effects Effects) Tool {
	if t.effects |= effects; effects&RunsCode != 0 {
		t.effects |= WritesFiles | UsesNetwork
	}
	return t
}

// Effects returns what [Tool.With] has declared.
func (t Tool) Effects() Effects { return t.effects }

// ShellArguments are those of a tool that runs a shell command line. A user who
// is asked about its call can allow all commands that start the same way.
type ShellArguments interface {
	CommandLine() string
}

// FollowUpArguments are those of a tool that starts work in one call, and looks
// at it or stops it in later ones. A call that only follows up needs no approval,
// so it must start nothing.
type FollowUpArguments interface {
	FollowsUp() bool
}
