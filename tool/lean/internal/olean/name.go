package olean

import (
	"strconv"
	"strings"
)

// A Name is a Lean name, written so that different names have different texts.
type Name string

// Parts cuts a name at its dots. Each part keeps its quotes.
func (n Name) Parts() (parts []string) {
	start, quoted := 0, false
	for i, r := range n {
		switch {
		case r == '«' || r == '»':
			quoted = r == '«'
		case r == '.' && !quoted:
			parts, start = append(parts, string(n[start:i])), i+1
		}
	}
	return append(parts, string(n[start:]))
}

// Written returns the name without the prefix that Lean adds to a private one.
func (n Name) Written() string {
	if strings.HasPrefix(string(n), "_private.") {
		if _, rest, ok := strings.Cut(string(n), ".0."); ok {
			return rest
		}
	}
	return string(n)
}

var escapeQuotes = strings.NewReplacer(`\`, `\\`, "«", `\<`, "»", `\>`, "\n", `\n`)

func quotePart(part string) string {
	special := func(r rune) bool { return r <= ' ' || strings.ContainsRune("«».,:;()[]{}<>=+-*/\\|&^%$#~`\"", r) }
	if part != "" && (part[0] < '0' || part[0] > '9') && !strings.ContainsFunc(part, special) {
		return part
	}
	return "«" + escapeQuotes.Replace(part) + "»"
}

const (
	anonymousHash = 1723
	maxNameBytes  = 16 << 10
)

type hashedName struct {
	text Name
	hash uint64
}

// name checks the cached hash too: the kernel takes two names with different hashes for different.
func (d *decoder) name(r ref) hashedName {
	if r == boxedZero {
		return hashedName{hash: anonymousHash}
	}
	if n, ok := d.names[r]; ok {
		return n
	}
	defer d.descend()()
	o := d.object(r).shaped(2, word)
	require(o.tag == 1 || o.tag == 2, "a bad name")
	n := d.name(o.field(0))
	if n.text != "" {
		n.text += "."
	}
	if o.tag == 1 {
		part := d.text(o.field(1))
		n.text, n.hash = n.text+Name(quotePart(string(part))), mix(n.hash, hashText(part))
	} else {
		digits := d.natural(o.field(1))
		require(len(digits) == word, "a name with a huge number")
		n.text, n.hash = n.text+Name(strconv.FormatUint(le.Uint64(digits), 10)), mix(n.hash, le.Uint64(digits))
	}
	require(n.hash == le.Uint64(o.scalars), "a name with the wrong hash")
	require(len(n.text) <= maxNameBytes, "a name that is too long")
	d.spend(len(n.text))
	d.names[r] = n
	return n
}

func (d *decoder) nameList(r ref) (names []Name) {
	for _, item := range d.list(r) {
		names = append(names, d.name(item).text)
	}
	return names
}

const (
	murmurFactor = 0xc6a4a7935bd1e995
	murmurShift  = 47
)

// mix is Lean's mixHash.
func mix(h, k uint64) uint64 {
	k *= murmurFactor
	return (h ^ k ^ k>>murmurShift ^ murmurFactor) * murmurFactor
}

// hashText is Lean's String.hash: MurmurHash64A, with the seed 11.
func hashText(text []byte) uint64 {
	h := 11 ^ uint64(len(text))*murmurFactor
	for ; len(text) >= word; text = text[word:] {
		k := le.Uint64(text) * murmurFactor
		h = (h ^ (k^k>>murmurShift)*murmurFactor) * murmurFactor
	}
	if len(text) > 0 {
		var tail [word]byte
		copy(tail[:], text)
		h = (h ^ le.Uint64(tail[:])) * murmurFactor
	}
	h = (h ^ h>>murmurShift) * murmurFactor
	return h ^ h>>murmurShift
}
