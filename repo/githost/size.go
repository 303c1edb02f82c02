package githost

import (
	"bytes"
	"context"
	"strconv"
	"strings"

	"github.com/lode-agent/lode/repo/internal/git"
)

// Limits on the files of a commit that is to land.
const (
	maxNameBytes    = 255
	maxPathBytes    = 2048
	maxListingBytes = 32 << 20
	blockBytes      = 4 << 10 // the least that a file or a directory counts for
)

func unpacksTooLarge(limit int64) error {
	return refuse("this push unpacks to more than the limit of %d bytes: push fewer commits at a time, or take the large files out of them", limit)
}

// checkObjects refuses a quarantine whose objects add up to more than limit.
func (r repository) checkObjects(ctx context.Context, limit int64) error {
	list := r.command("cat-file", "--batch-all-objects", "--unordered", "--buffer", "--batch-check=%(objectsize)")
	list.Env = append(list.Env, "GIT_ALTERNATE_OBJECT_DIRECTORIES=")
	var total int64
	return eachRecord(ctx, list, '\n', func(record string) error {
		size, err := strconv.ParseInt(record, 10, 64)
		if total += size; total > limit {
			return unpacksTooLarge(limit)
		}
		return err
	})
}

// checkFiles refuses a commit that git accepts but that could not be checked out
// within limit, since on main it would keep everybody from cloning. A small push
// can name one object any number of times.
func (r repository) checkFiles(ctx context.Context, commit string, limit int64) error {
	var total, listing int64
	return eachRecord(ctx, r.command("ls-tree", "-r", "-t", "-z", "--long", commit), 0, func(record string) error {
		about, path, _ := strings.Cut(record, "\t")
		size, _ := strconv.ParseInt(about[strings.LastIndex(about, " ")+1:], 10, 64) // "-" for a directory
		if total += max(size, blockBytes); total > limit {
			return refuse("this commit's files add up to more than the limit of %d bytes: remove some, and push again", limit)
		}
		if listing += int64(len(path)) + 1; listing > maxListingBytes {
			return refuse("this commit has too many files, whose paths add up to more than %d MiB: remove some, and push again", maxListingBytes>>20)
		}
		if name := path[strings.LastIndex(path, "/")+1:]; len(name) > maxNameBytes || len(path) > maxPathBytes {
			return refuse("the path %.60q... is too long: keep it to %d bytes, and each part to %d", path, maxPathBytes, maxNameBytes)
		}
		return nil
	})
}

// eachRecord runs cmd, and stops it as soon as take refuses a record of its output.
func eachRecord(ctx context.Context, cmd git.Command, end byte, take func(string) error) error {
	out := &records{end: end, take: take}
	err := cmd.Run(ctx, out)
	if out.err != nil {
		return out.err
	}
	return err
}

type records struct {
	end     byte
	take    func(string) error
	partial []byte
	err     error
}

func (r *records) Write(p []byte) (int, error) {
	for rest := p; r.err == nil; {
		piece, after, whole := bytes.Cut(rest, []byte{r.end})
		if r.partial, rest = append(r.partial, piece...), after; !whole {
			return len(p), nil
		}
		r.err, r.partial = r.take(string(r.partial)), r.partial[:0]
	}
	return 0, r.err
}
