// Package lean builds a Lean 4 project with Lake, inside a workspace's sandbox.
//
// [Check] is the tool that a model calls. [Build] is the same work for Go
// code, with a typed [Report]. [Seed] gives a fresh checkout the dependencies
// that were already built elsewhere.
package lean

import (
	"cmp"
	"context"
	"time"
)

// Options configures [Check], [Build] and [Seed].
type Options struct {
	// Timeout bounds one build. Zero means 30 minutes.
	Timeout time.Duration

	// Changed lists the files with unpublished changes, as slash paths from
	// the workspace's root. A build that does not reach all the Lean files
	// among them is incomplete. Nil means that none is known.
	Changed func(context.Context) ([]string, error)

	// Cache is a directory that keeps built dependencies from one session for
	// the next. Repository code produced what is in it, so it must belong to
	// one owner. Empty means no cache.
	Cache string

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

func (o Options) cache() cache { return cache{dir: o.Cache, limit: cmp.Or(o.CacheBytes, 20<<30)} }
