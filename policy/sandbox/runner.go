// Package sandbox runs the commands of an untrusted repository.
//
// A [Runner] holds what all commands share: a [Backend], the host's toolchains
// and an environment built from nothing. A [Box] adds one session's
// directories, and runs commands. Paths are the same inside and outside.
package sandbox

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/lode-agent/lode/policy/egress"
)

// ErrNoBackend is the error of every command of a nil [Runner].
var ErrNoBackend = errors.New("no sandbox is configured: use bwrap.New or landlock.New, or sandbox.None to run commands unconfined")

// Options say what commands get from the host. The zero value gives them the
// system's programs and no network.
type Options struct {
	// Network lets commands use the host's network, loopback included.
	Network bool
	// Proxy gives them a network of their own instead, whose one way out is a proxy
	// in the host. Where the back end cannot, they have none: see [Info].Proxy.
	Proxy bool
	// Hosts are what the proxy allows, beside the toolchains' registries. The
	// pattern "*" is any public host. The others may lead to private addresses.
	Hosts egress.Hosts
	// Dialer resolves and connects for the proxy. Its Private permits more private
	// addresses, but allows no host.
	Dialer egress.Dialer
	// Environ is the host's environment, as from [os.Environ]. It is consulted for
	// PATH, toolchains, proxies, certificates and Pass, and never handed on whole.
	Environ []string
	// Pass names further variables to hand on as they are.
	Pass []string
	// Read lists further paths to show, read-only. They must exist.
	Read []string
	// Hide lists paths to keep out of reach, even below a readable tree.
	Hide []string
	// Limits caps what commands use. Memory, processes and disk have defaults.
	Limits Limits
}

// A Runner makes boxes. It is immutable. A nil *Runner refuses every command.
type Runner struct {
	backend Backend
	limits  limiter
	network bool
	outlet  outlet
	host    environ
	passed  []string // Options.Pass
	asked   []string // Options.Read
	env     environ  // what the host contributes to a command's environment
	path    []route  // the directories of PATH
	tools   []route  // found by looking, so dropped if they would show too much
	read    []route  // the system's, and those asked for
	hidden  []string // real paths
	private []string // real paths that no toolchain may contain
	found   inventory
	cache   Cache // may be nil

	protected string    // a real path
	protect   Protector // for that directory; may be nil

	installing chan struct{} // held while elan installs, so that sessions share a download
}

// New returns a runner on the given back end. It looks for toolchains, and
// starts no process.
func New(b Backend, opts Options) (*Runner, error) {
	if b == nil {
		return nil, ErrNoBackend
	}
	if err := opts.validate(); err != nil {
		return nil, err
	}
	limits, err := newLimiter(b, opts.Limits, nil)
	if err != nil {
		return nil, fmt.Errorf("sandbox: %w", err)
	}
	r := &Runner{
		backend: b, limits: limits, network: opts.Network, host: parseEnviron(opts.Environ),
		passed: slices.Clone(opts.Pass), asked: slices.Clone(opts.Read), installing: make(chan struct{}, 1),
	}
	if b.Info().Network {
		r.network = r.network || opts.Proxy // it cannot be taken away, so it should work
	} else {
		r.outlet = newOutlet(b, opts)
	}
	r.survey()
	return r.Hiding(opts.Hide...), nil
}

// survey works out afresh what the host contributes to commands.
func (r *Runner) survey() {
	r.env, r.path, r.tools = defaultEnv(), nil, nil
	r.read = follow(slices.Concat(systemPaths(), r.asked)...)
	r.findToolchains()
	if r.online() {
		r.connect()
	}
	r.pass(r.passed...)
}

// Offline returns a copy of r whose commands have no network, and none of the
// host's settings for one. A back end such as [None] cannot take it away: see
// [Info].Network.
func (r *Runner) Offline() *Runner {
	if r == nil || !r.online() && r.outlet.gaps == nil {
		return r
	}
	c := *r
	c.network, c.outlet = false, outlet{}
	c.survey()
	return &c
}

// Limits returns those of r's limits that its back end enforces. A default stays zero.
func (r *Runner) Limits() Limits {
	if r == nil {
		return Limits{}
	}
	return r.limits.Limits
}

// Limited returns a copy of r with these limits in place of its own.
func (r *Runner) Limited(l Limits) (_ *Runner, err error) {
	if r == nil {
		return nil, ErrNoBackend
	}
	c := *r
	if c.limits, err = newLimiter(r.backend, l, r.limits.accounts); err != nil {
		return nil, fmt.Errorf("sandbox: %w", err)
	}
	return &c, nil
}

func (o Options) validate() error {
	if o.Network && o.Proxy {
		return errors.New("sandbox: commands can have the host's network or a proxy, not both")
	}
	for _, name := range o.Pass {
		if name == "" || strings.ContainsAny(name, "= \x00") {
			// Not quoted: NAME=value may hold a secret.
			return errors.New("sandbox: give each variable to pass by its name alone")
		}
	}
	for _, path := range o.Read {
		if _, err := os.Stat(path); err != nil {
			return fmt.Errorf("sandbox: path to show: %w", err)
		}
		if realPath(path) == "/" {
			return fmt.Errorf("sandbox: showing %s would show everything: name the directories that commands need", path)
		}
	}
	return nil
}

// Hiding returns a copy of r that also hides paths.
func (r *Runner) Hiding(paths ...string) *Runner {
	if r == nil {
		return nil
	}
	c := *r
	c.hidden = slices.Clone(r.hidden)
	for _, path := range paths {
		if path != "" {
			c.hidden = append(c.hidden, realPath(path))
		}
	}
	return &c
}

// Info says how r confines commands. A nil runner's is zero.
func (r *Runner) Info() Info {
	if r == nil {
		return Info{}
	}
	info := r.backend.Info()
	info.Network = info.Network || r.network
	info.Gaps = slices.Concat(info.Gaps, r.limits.gaps())
	info.Proxy, info.Gaps = r.proxied(), append(info.Gaps, r.outlet.gaps...)
	if info.Network {
		info.Gaps = append(info.Gaps,
			"Commands share the host's network, so they can reach its loopback and any server there that asks for no token.")
	}
	return info
}

// LookPath finds a program on the PATH that commands get. The error for a
// missing one wraps [os/exec.ErrNotFound].
func (r *Runner) LookPath(name string) (string, error) {
	if r == nil {
		return "", ErrNoBackend
	}
	return lookPath(name, r.searchPath(), "/")
}

// Mounts are one session's directories. Each may lie below a hidden path.
type Mounts struct {
	// Dir is writable, and is where commands start.
	Dir string
	// Scratch is writable, and holds HOME, TMPDIR and caches. It is created when
	// first needed. If it is empty each command gets a temporary one.
	Scratch string
	// Read lists further paths to show, read-only, while they exist.
	Read []string
	// Write lists further paths that commands may change, while they exist. One
	// that is hidden, or has a symbolic link in it, is left out.
	Write []string
	// Sockets lists Unix sockets that commands may connect to while they exist,
	// even with the network off.
	Sockets []string
	// Alias is a second path for Dir, such as /workspace, where [Info].Alias says
	// that the back end can give one. On every back end a Command's Dir and
	// program may be named through it.
	Alias string
}

// Box returns a box on m. It touches no file.
func (r *Runner) Box(m Mounts) *Box {
	m.Read, m.Write, m.Sockets = slices.Clone(m.Read), slices.Clone(m.Write), slices.Clone(m.Sockets)
	return &Box{runner: r, mounts: m}
}
