// Package packs keeps the history of a source once, for all its mirrors.
//
// History is cut into immutable packs, each with the objects between two commits.
// A mirror has hard links to those that it uses, and so depends on nothing here:
// the store can lose any file at any time. A pack's link count says whether a
// mirror still has it. Which packs a mirror may have is for the caller to decide.
package packs

import "slices"

// A Pack has what Tip reaches and Parent does not, and nothing that Tip does not reach.
type Pack struct {
	Name   string `json:"name"` // git's, which is the checksum of its content
	Size   int64  `json:"size"`
	Tip    string `json:"tip"`
	Parent string `json:"parent,omitzero"` // an ancestor of Tip, and another pack's tip
	Branch string `json:"branch"`          // that it was made for
}

// A Chain is the whole history of a commit, oldest first.
type Chain []Pack

// Tip returns that commit, or "" for an empty chain.
func (c Chain) Tip() string {
	if len(c) == 0 {
		return ""
	}
	return c[len(c)-1].Tip
}

// Names lists the packs' names.
func (c Chain) Names() (names []string) {
	for _, p := range c {
		names = append(names, p.Name)
	}
	return names
}

const (
	mostSmall = 8         // small packs in a row, since each slows git down
	leastSize = 256 << 10 // of a pack that is not small
	leastPart = 32        // and it is at least one part in so many of its chain
)

// ToExtend returns the part of c that a new pack should follow. Many small packs
// at its end are left off, for the new one to replace. A large one is never copied.
func (c Chain) ToExtend() Chain {
	var total int64
	for _, p := range c {
		total += p.Size
	}
	kept := c
	for len(kept) > 0 && kept[len(kept)-1].Size < max(leastSize, total/leastPart) {
		kept = kept[:len(kept)-1]
	}
	if len(c)-len(kept) < mostSmall {
		return c
	}
	return kept
}

// An Index lists a store's packs, oldest first.
type Index []Pack

// Chains returns the history of each commit for which all the packs are there.
func (x Index) Chains() map[string]Chain {
	chains := map[string]Chain{}
	for _, p := range x {
		if older := chains[p.Parent]; older != nil || p.Parent == "" {
			chains[p.Tip] = append(slices.Clip(older), p)
		}
	}
	return chains
}

// Likely returns the chain that probably has most of a branch.
func (x Index) Likely(branch string) (likely Chain) {
	chains := x.Chains()
	for _, p := range slices.Backward(x) {
		if chain := chains[p.Tip]; chain != nil && p.Branch == branch {
			return chain
		} else if likely == nil {
			likely = chain
		}
	}
	return likely
}
