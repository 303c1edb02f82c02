package repo

import (
	"bufio"
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lode-agent/lode/repo/internal/checkpoint"
)

//go:embed checkpoint_convert.sh
var convertScript string

// checkpointGit is [checkpoint.Git] for a checkout.
type checkpointGit struct{ *Checkout }

func (g checkpointGit) List(ctx context.Context, commit string) (tree, listing string, err error) {
	if tree, err = g.mirror.TreeOf(ctx, commit); err != nil {
		return "", "", err
	}
	listing, err = g.mirror.output(ctx, "ls-tree", "-r", "-t", "-z", tree)
	return tree, listing, err
}

func (g checkpointGit) Has(ctx context.Context, ids []string) (has []bool, err error) {
	var out strings.Builder
	if err := g.mirror.Git(ctx, lines(ids), &out, "cat-file", "--batch-check=%(objectname)", "--buffer"); err != nil {
		return nil, err
	}
	for line := range strings.Lines(out.String()) {
		has = append(has, !strings.Contains(line, " ")) // as in "ID missing"
	}
	if len(has) != len(ids) {
		return nil, fmt.Errorf("git cat-file gave %d answers for %d objects", len(has), len(ids))
	}
	return has, nil
}

func lines(each []string) io.Reader { return strings.NewReader(strings.Join(each, "\n") + "\n") }

func (g checkpointGit) Convert(ctx context.Context, base string, paths []string, use func(string, int64, io.Reader) error) error {
	const mostArguments = 400
	for some := range slices.Chunk(paths, mostArguments) {
		if err := g.convert(ctx, base, some, use); err != nil {
			return err
		}
	}
	return nil
}

func (g checkpointGit) convert(ctx context.Context, base string, paths []string, use func(string, int64, io.Reader) error) error {
	err := piped(func(w io.Writer) error {
		return g.runConfined(ctx, w, setupScript+convertScript, append([]string{g.mirror.objects(), base}, paths...)...)
	}, func(r io.Reader) error {
		blobs := bufio.NewReader(r)
		for _, path := range paths {
			var size int64
			if _, err := fmt.Fscanln(blobs, &size); err != nil {
				return fmt.Errorf("git in the sandbox did not print %s: %w", path, err)
			}
			if err := use(path, size, io.LimitReader(blobs, size)); err != nil {
				return err
			}
			if _, err := blobs.Discard(len("\n")); err != nil {
				return err
			}
		}
		return nil
	})
	if changedMeanwhile(err) || err != nil && strings.Contains(err.Error(), "does not exist") {
		return fmt.Errorf("%w: %w", checkpoint.ErrUnstable, err)
	}
	return err
}

// piped gives read what write writes. It returns the failure that came first.
func piped(write func(io.Writer) error, read func(io.Reader) error) error {
	r, w := io.Pipe()
	written := make(chan error, 1)
	go func() {
		written <- write(w)
		w.Close()
	}()
	err := read(r)
	select {
	case cause := <-written:
		return cmp.Or(cause, err)
	default:
		r.Close()
		return cmp.Or(err, <-written)
	}
}
