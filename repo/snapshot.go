package repo

import (
	"bufio"
	"context"
	"crypto/sha1"
	_ "embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"syscall"

	"github.com/lode-agent/lode/policy/sandbox"
)

var (
	//go:embed snapshot_setup.sh
	setupScript string
	//go:embed snapshot.sh
	snapshotScript string
)

// maxPack bounds the compressed size of a working tree's changes.
const maxPack = 256 << 20

// A snapshot is the working tree at one moment, as objects in the mirror.
type snapshot struct {
	base   string
	tree   string
	edits  []edit   // from base to tree
	nested []string // repositories inside the working tree, which tree leaves out
}

// unpublished reads every file anew, and trusts nothing that checkpoints have noted.
func (c *Checkout) unpublished(ctx context.Context) (snapshot, error) {
	c.updating.RLock()
	defer c.updating.RUnlock()
	return c.snapshot(ctx, c.State().LocalBase)
}

const snapshotAttempts = 10

// vanished matches what git says of a file that was removed or cut short while it was read.
var vanished = regexp.MustCompile(`No such file or directory|short read|confused by unstable object`)

func changedMeanwhile(err error) bool { return err != nil && vanished.MatchString(err.Error()) }

// snapshot reads the working tree, taking the files of base as the tracked ones.
func (c *Checkout) snapshot(ctx context.Context, base string) (snapshot, error) {
	snap, err := c.importTree(ctx, base)
	for attempt := 1; attempt < snapshotAttempts && changedMeanwhile(err); attempt++ {
		snap, err = c.importTree(ctx, base)
	}
	if changedMeanwhile(err) {
		return snapshot{}, keepsChanging(err)
	} else if err != nil {
		return snapshot{}, fmt.Errorf("read the working tree: %w", err)
	}
	edits, err := c.mirror.edits(ctx, base, snap.tree)
	if err != nil {
		return snapshot{}, err
	}
	root, err := os.OpenRoot(c.workspace.Root)
	if err != nil {
		return snapshot{}, err
	}
	defer root.Close()
	snap.edits, _ = partition(edits, func(e edit) bool { return e.isContent() && !untouched(root, e) })
	if len(snap.edits) < len(edits) {
		snap.tree, err = c.mirror.apply(ctx, base, snap.edits)
	}
	return snap, err
}

func keepsChanging(err error) error {
	return fmt.Errorf("read the working tree: %w: stop the job that writes them, or list them in .gitignore: %w", ErrKeepsChanging, err)
}

func (c *Checkout) tooLarge() error {
	return fmt.Errorf("%w: the changes exceed %d MiB: delete large files, or list them in .gitignore", ErrTooLarge, c.packLimit>>20)
}

// A roomCheck ends a snapshot that would take the disk's last free space. The
// first MiB always passes, so that work can be published from a full disk.
type roomCheck struct {
	io.Reader
	box       *sandbox.Box
	unchecked int
}

func (r *roomCheck) Read(p []byte) (int, error) {
	const step = 1 << 20
	if r.unchecked > step {
		if err := r.box.CheckRoom(step); err != nil {
			return 0, err
		}
		r.unchecked = 0
	}
	n, err := r.Reader.Read(p)
	r.unchecked += n
	return n, err
}

// importTree runs the script in the sandbox, and stores what it prints.
func (c *Checkout) importTree(ctx context.Context, base string) (snapshot, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r, w := io.Pipe()
	ran := make(chan error, 1)
	var hasSubmodules string
	if len(c.mirror.checkedOut()) > 0 {
		hasSubmodules = "yes"
	}
	go func() {
		ran <- c.runConfined(ctx, w, setupScript+snapshotScript, c.mirror.objects(), base, c.workspace.Project, hasSubmodules)
		w.Close()
	}()

	limited := &io.LimitedReader{R: r, N: c.packLimit}
	snap, err := c.mirror.receive(ctx, &roomCheck{Reader: limited, box: c.workspace.Box})
	snap.base = base
	select {
	case scriptErr := <-ran: // it ended by itself, so its failure is the cause
		if scriptErr != nil {
			err = scriptErr
		}
	default:
		cancel()
		r.Close()
		if scriptErr := <-ran; err == nil && !errors.Is(scriptErr, context.Canceled) {
			err = scriptErr
		}
	}
	if limited.N == 0 {
		err = c.tooLarge()
	}
	return snap, err
}

var objectID = regexp.MustCompile(`^[0-9a-f]{40}$`)

// receive checks and stores the script's output, none of which is trusted.
func (m *Mirror) receive(ctx context.Context, output io.Reader) (snapshot, error) {
	const mostNested = 1000
	var snap snapshot
	r := bufio.NewReader(output)
	for {
		name, err := r.ReadSlice(0)
		if err != nil {
			return snapshot{}, err
		}
		if len(name) == 1 {
			break
		}
		if len(snap.nested) < mostNested {
			snap.nested = append(snap.nested, string(name[:len(name)-1]))
		}
	}
	line, err := r.ReadSlice('\n')
	if err != nil {
		return snapshot{}, err
	}
	if snap.tree = string(line[:len(line)-1]); !objectID.MatchString(snap.tree) {
		return snapshot{}, errors.New("git in the sandbox named no tree")
	}
	return snap, m.Git(ctx, r, nil, "unpack-objects", "-q", "--strict")
}

// runConfined is how git reaches the working tree once commands may have altered it.
// With no script, args are git's own.
func (c *Checkout) runConfined(ctx context.Context, stdout io.Writer, script string, args ...string) error {
	return c.workspace.Box.Git(ctx, sandbox.Git{Script: script, Args: args, Dir: c.workspace.Root, Stdout: stdout, Timeout: c.mirror.timeout})
}

// untouched reports whether the file still has the bytes that were checked out.
// Git calls it modified all the same if it has CRLF and is marked as text.
func untouched(root *os.Root, e edit) bool {
	return e.old.mode == e.new.mode && holds(root, e.path, e.old)
}

// holds reports whether the file or link at name has the bytes of stored.
func holds(root *os.Root, name string, stored entry) bool {
	if target, err := root.Readlink(name); err == nil {
		return stored.mode == modeSymlink && hashesTo(strings.NewReader(target), int64(len(target)), stored.id)
	}
	f, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer f.Close()
	info, err := f.Stat()
	return err == nil && info.Mode().IsRegular() && hashesTo(f, info.Size(), stored.id)
}

func hashesTo(content io.Reader, size int64, blob string) bool {
	hash := sha1.New()
	fmt.Fprintf(hash, "blob %d\x00", size)
	_, err := io.CopyN(hash, content, size)
	return err == nil && hex.EncodeToString(hash.Sum(nil)) == blob
}
