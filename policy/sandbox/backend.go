package sandbox

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"time"
)

// ErrCannotHide is the error of a command that a [Backend] refuses to start,
// because it could not keep a hidden path out of its reach.
var ErrCannotHide = errors.New("cannot hide a path")

// A Backend confines commands. The [Runner] decides what a command may see;
// the back end enforces it. Check an implementation with sandboxtest.Contract.
type Backend interface {
	// Info describes the back end. Its Network is true only if the back end
	// cannot take the network away, and its Proxy only if it is a [Networker]
	// that works here.
	Info() Info

	// Run runs one command in a session of its own, and returns its exit code
	// once its other processes have been killed. When ctx ends they all get
	// SIGTERM, and SIGKILL after spec.Grace. An error means that the command
	// did not start. Run is called concurrently.
	Run(ctx context.Context, spec *Spec) (code int, err error)
}

// A Networker is a [Backend] that can give commands a network of their own.
type Networker interface {
	// OpenNetwork makes a network. Its commands reach each other's loopback ports,
	// the listeners, which the caller closes, and nothing else. What they send to a
	// loopback address in forward arrives at its listener.
	OpenNetwork(ctx context.Context, forward []netip.AddrPort) (Network, Listeners, error)
	// NetworkGaps adds to the gaps of a runner that asks for a proxy. If the back
	// end's Info lacks Proxy, it says why.
	NetworkGaps() []string
}

// A Network is a [Networker]'s own value, which it gets back in a [Spec].
type Network interface {
	// Close releases the network. Commands may still be running on it.
	Close() error
}

// Listeners are the host's sockets in a [Network].
type Listeners struct {
	// Proxy is on a loopback address, which is the same for commands.
	Proxy     *net.TCPListener
	Forwarded map[netip.AddrPort]*net.TCPListener
}

// A Spec is a command as a [Backend] receives it, with nothing left to decide.
type Spec struct {
	Args    []string // Args[0] is an absolute path
	Dir     string
	Env     []string // the whole environment
	Network bool     // the host's
	Grace   time.Duration
	// OwnNetwork, unless nil, is the network to run on. Only a [Networker] gets one.
	OwnNetwork Network

	// Rules lists all that the command may reach, apart from the back end's own
	// /proc, /dev and /tmp. A rule comes after those for the directories above
	// it, and overrides them.
	Rules []Rule
	// Links are the symbolic links that lead to those paths and lie outside them.
	Links []Link
	// Sockets are Unix sockets that the command may connect to. Rules cover them too.
	Sockets []string
	// Alias, unless zero, shows the tree Target at Path as well, under the same
	// rules. Only a back end whose Info has Alias gets one.
	Alias Link
	// ShortScratch, unless zero, is the link of the host's through which TMPDIR has a
	// short name. Where Links has it, a back end may mount its target there instead.
	ShortScratch Link
	// Limits is what the kernel is to enforce: Processes, FileBytes and Cgroup, each
	// unless zero. The cgroup is this command's own and is ready: the back end only
	// has to join it.
	Limits Limits
	// Started is for the runner to enforce the other limits. Unless it is nil, a
	// back end calls it once the command runs, with a process below which all of
	// the command's stay, and a function that kills them at once, and does nothing
	// after they have ended. Both fields are zero unless the back end's Info has Limits.
	Started func(root int, kill func())
	// Observer, unless nil, is to hear of the command's writes. Only a back end whose Info has SeesWrites gets one.
	Observer Observer

	// The streams are never nil, and the back end does not close them.
	Stdin, Stdout, Stderr *os.File
}

// A Rule gives access to a file or a tree. Path exists and has no symbolic link in it.
type Rule struct {
	Path   string
	Access Access
	// From, if set, is the file to show read-only at Path in place of the one that is there.
	From string
}

// Access is what a [Rule] allows.
type Access int

// The kinds of access.
const (
	Hidden Access = iota
	ReadOnly
	Writable
)

// A Link is a symbolic link of the host's.
type Link struct{ Path, Target string }

// Info says how commands are confined.
type Info struct {
	Backend string `json:"backend"`
	// Network reports whether commands share the host's network.
	Network bool `json:"network"`
	// Proxy reports whether they have a network of their own, with a proxy as its way out.
	Proxy bool `json:"proxy,omitempty"`
	// Alias reports whether Mounts.Alias has any effect, and Limits whether Options.Limits has.
	Alias  bool `json:"alias,omitempty"`
	Limits bool `json:"limits,omitempty"`
	// ExposesModes reports that commands can change the mode of a file that they may only read.
	ExposesModes bool `json:"-"`
	// WholeTrees reports that nothing below a directory that commands write can be hidden or made read-only.
	WholeTrees bool `json:"-"`
	// OwnKernel reports that the host sees gVisor's processes in place of a command's, and measures those.
	OwnKernel bool `json:"-"`
	// SeesWrites reports that an [Observer] can be told which files a command changes.
	SeesWrites bool `json:"-"`
	// Gaps lists, one sentence each, what is not promised.
	Gaps []string `json:"gaps"`
}
