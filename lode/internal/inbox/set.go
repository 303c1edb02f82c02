package inbox

import (
	"iter"
	"math/bits"
	"slices"
)

// A set has small numbers, as one bit each.
type set []uint64

func (s *set) put(n int, member bool) {
	if missing := n/64 + 1 - len(*s); missing > 0 {
		*s = append(*s, make(set, missing)...)
	}
	if (*s)[n/64] &^= 1 << (n % 64); member {
		(*s)[n/64] |= 1 << (n % 64)
	}
}

func (s set) has(n int) bool { return n/64 < len(s) && s[n/64]&(1<<(n%64)) != 0 }

// keep drops the members that other lacks.
func (s *set) keep(other set) {
	*s = (*s)[:min(len(*s), len(other))]
	for i := range *s {
		(*s)[i] &= other[i]
	}
}

func union(a, b set) set {
	if len(a) < len(b) {
		a, b = b, a
	}
	both := slices.Clone(a)
	for i, word := range b {
		both[i] |= word
	}
	return both
}

func (s set) size() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

func (s set) members() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(i*64 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}
