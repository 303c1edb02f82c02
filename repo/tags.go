package repo

import (
	"context"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

// packedRefs is git's file of many refs. The mirror keeps its tags there, and nothing else.
const packedRefs = "packed-refs"

// packTags moves the tags that a fetch brought into the packed refs.
func (m *Mirror) packTags(ctx context.Context) error {
	if loose, _ := os.ReadDir(filepath.Join(m.dir, "refs", "tags")); len(loose) == 0 {
		return nil
	}
	return m.Git(ctx, nil, nil, "pack-refs")
}

// tags returns the id of each tag, by its full name.
func (m *Mirror) tags() map[string]string {
	packed, _ := os.ReadFile(filepath.Join(m.dir, packedRefs))
	return parseRefs(packed)
}

var packedRef = regexp.MustCompile(`(?m)^([0-9a-f]{40}) (refs/.+)$`)

func parseRefs(packed []byte) map[string]string {
	refs := map[string]string{}
	for _, match := range packedRef.FindAllStringSubmatch(string(packed), -1) {
		refs[match[2]] = match[1]
	}
	return refs
}

func formatRefs(refs map[string]string) string {
	var packed strings.Builder
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		packed.WriteString(refs[name] + " " + name + "\n")
	}
	return packed.String()
}

// withOwnRefs returns the packed refs of the working tree's repository, with tags added.
func withOwnRefs(root *os.Root, tags map[string]string) string {
	const mostBytes = 64 << 20
	var packed []byte
	if f, err := root.OpenFile(".git/"+packedRefs, os.O_RDONLY|syscall.O_NONBLOCK, 0); err == nil {
		defer f.Close()
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			packed, _ = io.ReadAll(io.LimitReader(f, mostBytes))
		}
	}
	refs := parseRefs(packed)
	maps.Copy(refs, tags)
	return formatRefs(refs)
}
