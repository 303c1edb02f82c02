//go:build !linux || !(amd64 || arm64)

package bwrap

import "github.com/lode-agent/lode/policy/sandbox"

const canFilter = false

type supervisor struct {
	guardsModes bool
	observer    sandbox.Observer
}

func (*supervisor) enter()         {}
func (*supervisor) filter() []byte { return nil }
func (*supervisor) close()         {}
