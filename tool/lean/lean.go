// Package lean builds a Lean 4 project with Lake, inside a workspace's sandbox.
//
// [Check] is the tool that a model calls. [Build] is the same work for Go
// code, with a typed [Report]. [Seed] gives a fresh checkout its dependencies,
// which are built once, where no session can touch them.
package lean

import (
	"cmp"
	"context"
	"time"

	"github.com/lode-agent/lode/policy/sandbox"
)

// Options configures [Check], [Build] and [Seed].
type Options struct {
	// Timeout bounds one build, or one call of Seed. Zero means 30 minutes.
	Timeout time.Duration

	// Changed lists the files with unpublished changes, as slash paths from
	// the workspace's root. A build that does not reach all the Lean files
	// among them is incomplete. Nil means that none is known.
	Changed func(context.Context) ([]string, error)

	// Cache is a directory that keeps the dependencies that the host has fetched
	// and built. Nothing that a session wrote enters it, and sessions get
	// copies. Commands must not be able to write there. Empty means none.
	Cache string

	// Sandbox runs the preparation of dependencies that Cache lacks, which runs
	// their code. It must show no more of the host than the workspace's box
	// does. With nil nothing is prepared, and Cache gives only what it has.
	Sandbox *sandbox.Runner

	// KeepToHosts clones packages only from the hosts that Sandbox allows, since a
	// model can put anything in a manifest's URLs. Otherwise, and to build them in
	// any case, every public host is allowed.
	KeepToHosts bool

	// CacheBytes bounds the size of Cache. Zero means 20 GiB.
	CacheBytes int64

	// Seed is the project's directory in a local working clone, from which
	// built dependencies may be copied. It is only read.
	Seed string

	// PackageCache is a directory of built dependencies that the operator
	// vouches for, laid out as {name}/{commit}. It is only read.
	PackageCache string
}

func (o Options) timeout() time.Duration { return cmp.Or(o.Timeout, 30*time.Minute) }

func (o Options) store() store { return store{dir: o.Cache, limit: cmp.Or(o.CacheBytes, 20<<30)} }
