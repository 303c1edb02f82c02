// Bench runs lode and its peers side by side, on Linux, and prints a Markdown
// table of lode's targets. It expects the programs that it runs in its own
// directory, where "make bench" builds them.
//
//	make bench ARGS='-quick steps list'
//
// It fails if any work was not really done, and not because a target was
// missed. See docs/performance.md.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

// A row is one workload.
type row struct {
	name string
	run  func(*bench, context.Context) ([]line, error)
}

var rows = []row{
	{"steps", (*bench).shortRun},
	{"edits", (*bench).editingRun},
	{"mix", (*bench).mixedRun},
	{"write", (*bench).writeBesideLargeFile},
	{"tree", (*bench).commandInLargeTree},
	{"rebuilds", (*bench).rebuilds},
	{"long", (*bench).longRun},
	{"sessions", (*bench).manySessions},
	{"tenfold", (*bench).tenfoldSessions},
	{"publish", (*bench).publishes},
	{"hub", (*bench).hubPushes},
	{"list", (*bench).storedSessions},
	{"inbox", (*bench).inboxPages},
	{"checkout", (*bench).secondCheckout},
	{"disk", (*bench).sharedHistory},
	{"output", (*bench).hugeOutput},
	{"postgres", (*bench).largeFileOnPostgres},
	{"gotest", (*bench).secondGoTest},
	{"lean-launch", (*bench).firstLeanProbe},
	{"lean-warm", (*bench).warmLean},
	{"lean-search", (*bench).leanSearch},
}

// A scale is how much work the rows do.
type scale struct {
	rounds           int
	steps, longSteps int
	sessions         int
	delay            time.Duration // of a model call among many sessions
	stored           int
	files            int
	megabytes        int // of the file that is read; a command prints twice that
}

var (
	full  = scale{rounds: 3, steps: 200, longSteps: 2000, sessions: 1000, delay: 200 * time.Millisecond, stored: 10_000, files: 20_000, megabytes: 1000}
	quick = scale{rounds: 1, steps: 50, longSteps: 200, sessions: 50, delay: 50 * time.Millisecond, stored: 500, files: 1000, megabytes: 50}
)

// A bench is what the rows share.
type bench struct {
	scale
	bin     string
	sandbox string
	npm     string // where pi and opencode are installed, if they are to run
	release string // the lode-cli that the rows on Lean are compared with
	rivals  []*leanRival

	dir  string // removed at the end
	dirs int
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	b := &bench{scale: full}
	small := flag.Bool("quick", false, "do little work, to see that all runs; the targets are not meant for it")
	flag.StringVar(&b.sandbox, "sandbox", "bwrap", "lode's sandbox: bwrap or landlock")
	flag.StringVar(&b.npm, "npm", "", "also run pi and opencode, which npm has installed in this `directory`")
	flag.StringVar(&b.release, "release", "", "the lode-cli of the release, as a full `path`; by default it is built from git")
	flag.Usage = func() {
		fmt.Fprint(os.Stderr, "usage: bench [flags]")
		for _, r := range rows {
			fmt.Fprintf(os.Stderr, " [%s]", r.name)
		}
		fmt.Fprintln(os.Stderr)
		flag.PrintDefaults()
	}
	flag.Parse()
	if *small {
		b.scale = quick
	}
	chosen, err := choose(flag.Args())
	if err != nil {
		log.Fatal(err)
	}
	self, err := os.Executable()
	if err != nil {
		log.Fatal(err)
	}
	b.bin = filepath.Dir(self)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err = b.run(ctx, os.Stdout, chosen)
	if stop(); err != nil {
		log.Fatal(err)
	}
}

// choose returns the named rows, or all.
func choose(names []string) (chosen []row, err error) {
	if len(names) == 0 {
		return rows, nil
	}
	for _, name := range names {
		i := slices.IndexFunc(rows, func(r row) bool { return r.name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no row %q: see -help", name)
		}
		chosen = append(chosen, rows[i])
	}
	return chosen, nil
}

func (b *bench) run(ctx context.Context, w io.Writer, chosen []row) (err error) {
	if b.dir, err = os.MkdirTemp("", "lode-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir) // only now, as ext4 is slow to make files where many were just deleted
	fmt.Fprint(w, heading)
	for _, r := range chosen {
		lines, err := r.run(b, ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
		for _, l := range lines {
			l.print(w)
		}
	}
	return nil
}

func (b *bench) program(name string) string { return filepath.Join(b.bin, name) }

// scratch returns a new directory. If it cannot be made, its first use says so.
func (b *bench) scratch() string {
	b.dirs++
	dir := filepath.Join(b.dir, strconv.Itoa(b.dirs))
	_ = os.Mkdir(dir, 0o700)
	return dir
}
