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
)

// ErrNoBackend is the error of every command of a nil [Runner].
var ErrNoBackend = errors.New("no sandbox is configured: use bwrap.New, or sandbox.None to run commands unconfined")

// Options say what commands get from the host. The zero value gives them the
// system's programs and no network.
type Options struct {
	// Network lets commands use the host's network, loopback included.
	Network bool
	// Environ is the host's environment, as from [os.Environ]. It is consulted for
	// PATH, toolchains, proxies, certificates and Pass, and never handed on whole.
	Environ []string
	// Pass names further variables to hand on as they are.
	Pass []string
	// Read lists further paths to show, read-only. They must exist.
	Read []string
	// Hide lists paths to keep out of reach, even below a readable tree.
	Hide []string
}

// A Runner makes boxes. It is immutable. A nil *Runner refuses every command.
type Runner struct {
	backend Backend
	network bool
	host    environ
	env     environ  // what the host contributes to a command's environment
	path    []route  // the directories of PATH
	tools   []route  // found by looking, so dropped if they would show too much
	read    []route  // the system's, and those asked for
	hidden  []string // real paths
	private []string // real paths that no toolchain may contain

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
	r := &Runner{backend: b, network: opts.Network, host: parseEnviron(opts.Environ), env: defaultEnv()}
	r.installing = make(chan struct{}, 1)
	r.read = follow(slices.Concat(systemPaths(), opts.Read)...)
	r.findToolchains()
	if r.network {
		r.connect()
	}
	r.pass(opts.Pass...)
	return r.Hiding(opts.Hide...), nil
}

func (o Options) validate() error {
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
	if info.Network {
		info.Gaps = append(slices.Clip(info.Gaps),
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
}

// Box returns a box on m. It touches no file.
func (r *Runner) Box(m Mounts) *Box {
	m.Read = slices.Clone(m.Read)
	return &Box{runner: r, mounts: m}
}
