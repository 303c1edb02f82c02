package client

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/lode-agent/lode/lode/hub/api"
)

// Copied says what [Client.Put] copied.
type Copied struct {
	Files int    `json:"files"`
	Bytes int64  `json:"bytes"`
	Dest  string `json:"dest"`
}

// Put copies a local file, or what a local directory holds, into the directory
// dest of a session's clone. Links are copied as links, and .git is left out.
func (c *Client) Put(ctx context.Context, session, source, dest string) (Copied, error) {
	copied := Copied{Dest: path.Clean(dest)}
	if !filepath.IsLocal(cmp.Or(dest, ".")) {
		return copied, api.Errorf(api.Invalid, "dest must be a directory of the clone, as a relative path")
	}
	source, err := filepath.EvalSymlinks(source)
	if err != nil {
		return copied, api.Errorf(api.Invalid, "%v", err)
	}
	r, w := io.Pipe()
	packed := make(chan error, 1)
	go func() {
		err := pack(w, source, &copied)
		w.CloseWithError(err)
		packed <- err
	}()
	var complaint strings.Builder
	into := Quote("./" + copied.Dest)
	unpack := api.Exec{Command: "mkdir -p " + into + " && tar -x --no-same-owner -f - -C " + into, TimeoutMS: 600_000}
	result, err := c.Run(ctx, session, unpack, Streams{Stdin: r, Stderr: &complaint})
	r.Close()
	switch local := <-packed; {
	case local != nil && !errors.Is(local, io.ErrClosedPipe):
		return copied, api.Errorf(api.Invalid, "%v", local)
	case err == nil && result.ExitCode != 0:
		return copied, api.Errorf(api.Invalid, "the files could not be unpacked: %.1000s", complaint.String())
	}
	return copied, err
}

func pack(w io.Writer, source string, copied *Copied) error {
	archive := tar.NewWriter(w)
	err := filepath.WalkDir(source, func(file string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(source, file)
		switch {
		case err != nil || name == "." && entry.IsDir():
			return err
		case entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case entry.Name() == ".git" || entry.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0:
			return nil
		case name == ".":
			name = entry.Name()
		}
		size, err := packEntry(archive, file, name, entry)
		if copied.Bytes += size; !entry.IsDir() {
			copied.Files++
		}
		return err
	})
	if err != nil {
		return err
	}
	return archive.Close()
}

func packEntry(archive *tar.Writer, file, name string, entry fs.DirEntry) (size int64, err error) {
	info, err := entry.Info()
	if err != nil {
		return 0, err
	}
	target, _ := os.Readlink(file) // empty for all but a link
	header, err := tar.FileInfoHeader(info, target)
	if err != nil {
		return 0, err
	}
	header.Name = filepath.ToSlash(name)
	if err := archive.WriteHeader(header); err != nil || !info.Mode().IsRegular() {
		return 0, err
	}
	content, err := os.Open(file)
	if err != nil {
		return 0, err
	}
	defer content.Close()
	return io.Copy(archive, content)
}
