package githost

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/lode-agent/lode/repo/internal/git"
)

// accept takes the pack that write produces into a quarantine, checks it, and
// lands p. The repository gains no object from a push that is refused.
func (h *Host) accept(ctx context.Context, p *Push, c Client, write func(io.Writer) error) error {
	dir, err := os.MkdirTemp(h.scratch.dir, "upload")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	file, err := os.Create(filepath.Join(dir, "received"))
	if err != nil {
		return err
	}
	defer file.Close()

	limited := &limitedWriter{w: file, left: h.maxPush}
	if err := write(limited); limited.left < 0 {
		return refuse("this push is larger than the limit of %d bytes: push fewer commits at a time, or take the large files out of them", h.maxPush)
	} else if err != nil {
		return err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	upload := repository{dir: h.bare.dir, quarantine: dir}
	err = upload.unpack(ctx, file, p.After, h.maxUnpacked)
	if failure, ok := errors.AsType[*git.Error](err); ok {
		said := strings.ReplaceAll(git.OneLine(failure.Stderr), h.dir, "")
		return refuse("git's checks of the objects failed (%s): run `git fsck`, redo the commits that it names, and push again", said)
	} else if err != nil {
		return err
	}
	if c.linked {
		if err := upload.checkFilters(ctx, p.After); err != nil {
			return err
		}
	}
	return h.land(ctx, upload, p, c)
}

type limitedWriter struct {
	w    io.Writer
	left int64
}

func (l *limitedWriter) Write(p []byte) (int, error) {
	if l.left -= int64(len(p)); l.left < 0 {
		return 0, io.ErrShortWrite
	}
	return l.w.Write(p)
}

// unpack indexes a pack, and checks its objects and that tip is a commit with all of its history.
func (r repository) unpack(ctx context.Context, pack *os.File, tip string, limit int64) error {
	if err := os.Mkdir(filepath.Join(r.quarantine, "pack"), 0o700); err != nil {
		return err
	}
	index := r.command("index-pack", "--stdin", "--strict", "--fix-thin")
	index.Stdin = pack
	// A few bytes of a pack can ask for any amount of memory. Git has buffers of its own too.
	index.Env = append(index.Env, fmt.Sprint("GIT_ALLOC_LIMIT=", max(limit, 64<<20)))
	if err := index.Run(ctx, nil); err != nil {
		if strings.Contains(err.Error(), "attempting to allocate") {
			return unpacksTooLarge(limit)
		}
		return err
	}
	if err := r.checkObjects(ctx, limit); err != nil {
		return err
	}
	if kind, err := r.output(ctx, "cat-file", "-t", tip); err != nil {
		return err
	} else if kind != "commit" {
		return refuse("%s is a %s: push a commit", tip, kind)
	}
	if err := r.command("rev-list", "--objects", "--quiet", tip, "--not", "--branches").Run(ctx, nil); err != nil {
		return err
	}
	return r.checkFiles(ctx, tip, limit)
}

// admit moves the quarantine's pack into the repository.
func (r repository) admit() error {
	entries, err := os.ReadDir(filepath.Join(r.quarantine, "pack"))
	if err != nil {
		return err
	}
	for _, ext := range []string{".pack", ".idx"} { // git takes a pack to be whole once it has an index
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) != ext {
				continue
			}
			if err := os.Rename(filepath.Join(r.quarantine, "pack", entry.Name()), filepath.Join(r.packs(), entry.Name())); err != nil {
				return err
			}
		}
	}
	return syncDir(r.packs())
}
