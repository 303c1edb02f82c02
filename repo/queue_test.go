package repo_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/repotest"
)

func TestOwnersAlternateAndEachKeepsItsOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queue := repo.NewQueue(repo.QueueOptions{})
		order := make(chan string, 7)
		for _, name := range []string{"a1", "a2", "a3", "a4", "b1", "b2", "c1"} {
			go func() { // none releases its turn, which runs out
				if _, err := queue.Take(t.Context(), repo.Source{URL: repo.Hosted}, name[:1]); err == nil {
					order <- name
				}
			}()
			synctest.Wait()
		}
		for i, want := range []string{"a1", "a2", "b1", "c1", "a3", "b2", "a4"} {
			equal(t, fmt.Sprint(i, " ", want, " 0"), fmt.Sprint(i, " ", <-order, " ", len(order)))
			synctest.Wait()
		}
	})
}

func TestAQueueWorksWithoutItsDirectory(t *testing.T) {
	release, err := repo.NewQueue(repo.QueueOptions{Dir: os.DevNull}).Take(t.Context(), repo.Source{URL: repo.Hosted}, "")
	must(t, err)
	release()
}

func TestSpellingsOfABranchShareAQueue(t *testing.T) {
	dir := t.TempDir()
	must(t, errors.Join(os.MkdirAll(filepath.Join(dir, "a/.git"), 0o755), os.Symlink("a", filepath.Join(dir, "link"))))
	seen := map[string]bool{}
	for _, urls := range [][]string{
		{"https://example.com/acme/books", "https://EXAMPLE.com:443/Acme/books.git/", "git@example.com:acme/books.git", "ssh://git@example.com:22/acme/books"},
		{"https://example.com:8443/acme/books"},
		{"https://example.com/acme/maps"},
		{dir + "/a", "file://" + dir + "/a/", dir + "/link", dir + "/a/.git"},
	} {
		for _, branch := range []string{"main", "next"} {
			for i, url := range urls {
				source, err := repo.Source{URL: url, Branch: branch, Path: fmt.Sprint("project", i)}.Clean()
				must(t, err)
				if key := repo.BranchKey(source); seen[key] != (i > 0) {
					t.Errorf("%s %s: shares a queue: %v", url, branch, seen[key])
				} else {
					seen[key] = true
				}
			}
		}
	}
}

// A branch is an origin whose sessions share a queue.
type branch struct {
	*repotest.Repo
	t     *testing.T
	queue *repo.Queue
}

func newBranch(t *testing.T) branch {
	t.Parallel()
	return branch{repotest.Bare(t, files{"a": "a\n"}), t, repo.NewQueue(repo.QueueOptions{Dir: t.TempDir()})}
}

// A publisher is a session that has written a file of its name.
type publisher struct {
	*session
	name     string
	pushes   int
	onPush   func() error // may refuse it
	onGate   func(nth int)
	judged   []repo.Candidate
	previews chan preview
	waiting  chan struct{} // closed when it says so
	told     sync.Once
}

type preview struct {
	repo.Candidate
	withdrawn func() bool // waits for that, and is good until done is closed
	done      chan struct{}
}

func (b branch) publisher(name, owner string) *publisher {
	p := &publisher{name: name, previews: make(chan preview), waiting: make(chan struct{})}
	p.session = start(b.t, b.Source(), &hookedRemote{plainGit(), func(push func() error) error {
		if p.pushes++; p.onPush != nil {
			if err := p.onPush(); err != nil {
				return err
			}
		}
		return push()
	}})
	p.config.Queue, p.config.Owner = b.queue, owner
	p.reopen()
	p.write(files{name: name + "\n"})
	return p
}

func (p *publisher) reopen() {
	p.restart()
	p.Guard(func(ctx context.Context, c repo.Candidate) error {
		if p.judged = append(p.judged, c); p.onGate != nil {
			p.onGate(len(p.judged))
		}
		return ctx.Err()
	})
}

func (p *publisher) previewing() *publisher {
	p.Preview(func(ctx context.Context, c repo.Candidate) {
		shown := preview{c, func() bool { return errors.Is(waitFor(ctx), context.Canceled) }, make(chan struct{})}
		p.previews <- shown
		<-shown.done
	})
	return p
}

func waitFor(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func (p *publisher) Write(said []byte) (int, error) {
	if strings.HasPrefix(string(said), "Waiting for") {
		p.told.Do(func() { close(p.waiting) })
	}
	return len(said), nil
}

// begin starts a publish, and returns where its result comes.
func (p *publisher) begin(ctx context.Context) <-chan error {
	result := make(chan error, 1)
	go func() {
		_, err := p.Publish(repo.WithProgress(ctx, p), p.name)
		result <- err
	}()
	return result
}

// holdTurn returns once p is about to push. What is passed to finish decides that push.
func (p *publisher) holdTurn() (finish func(refusal error) error) {
	pushing, verdict := make(chan struct{}), make(chan error)
	p.onPush = func() error { close(pushing); return <-verdict }
	result := p.begin(p.t.Context())
	<-pushing
	return func(refusal error) error { verdict <- refusal; return <-result }
}

// wantLanded checks that the branch has gained these commits, each pushed once and just as it was judged.
func (b branch) wantLanded(publishers ...*publisher) {
	b.t.Helper()
	var want []string
	for _, p := range publishers {
		c := p.judged[len(p.judged)-1]
		want = append(want, fmt.Sprint(p.name, " ", c.Base, " ", c.Tree))
		equal(b.t, 1, p.pushes)
		equal(b.t, []repo.Change{{Path: p.name, Kind: repo.Added}}, c.Changes)
	}
	equal(b.t, want, strings.Split(b.Git(b.t, "log", "--reverse", "--min-parents=1", "--invert-grep", "--grep=Theirs", "--format=%s %P %T"), "\n"))
}

func TestWaitingPublishesPreviewWhatTheyPush(t *testing.T) {
	b := newBranch(t)
	first, second, third := b.publisher("first", "ada"), b.publisher("second", "ada").previewing(), b.publisher("third", "ada").previewing()
	finish := first.holdTurn()
	var (
		results []<-chan error
		shown   []repo.Candidate
	)
	for _, p := range []*publisher{second, third} {
		results = append(results, p.begin(t.Context()))
		preview := <-p.previews
		equal(t, files{"a": "a\n", p.name: p.name + "\n"}, p.files())
		shown = append(shown, preview.Candidate)
		close(preview.done)
	}
	must(t, errors.Join(finish(nil), <-results[0], <-results[1]))
	b.wantLanded(first, second, third)
	equal(t, shown, []repo.Candidate{second.judged[1], third.judged[1]})
	equal(t, committed(t, b.Repo, "main"), third.files())
}

func TestAPreviewEndsIfThePublishAheadFails(t *testing.T) {
	b := newBranch(t)
	first, second := b.publisher("first", "ada"), b.publisher("second", "ada").previewing()
	finish := first.holdTurn()
	result := second.begin(t.Context())
	preview := <-second.previews
	wantLine(t, finish(repo.ErrAccessDenied), repo.ErrAccessDenied)
	equal(t, true, preview.withdrawn())
	close(preview.done)
	must(t, <-result)
	b.wantLanded(second)
	equal(t, files{"a": "a\n", "second": "second\n"}, second.files())
}

func TestAnotherOwnerWaitsUnseeingAndCanAbort(t *testing.T) {
	b := newBranch(t)
	first, other := b.publisher("first", "ada"), b.publisher("other", "bo")
	other.Preview(func(context.Context, repo.Candidate) { t.Error("another owner's work was shown") })
	finish := first.holdTurn()
	ctx, abort := context.WithCancel(t.Context())
	result := other.begin(ctx)
	<-other.waiting
	other.write(files{"later": "l\n"})
	abort()
	wantLine(t, <-result, context.Canceled)
	equal(t, "missing", other.sh("git cat-file -e "+first.judged[0].Tree+" || echo missing; rm later"))

	other.waiting, other.told = make(chan struct{}), sync.Once{}
	result = other.begin(t.Context())
	<-other.waiting
	must(t, errors.Join(finish(nil), <-result))
	b.wantLanded(first, other)
}

func TestAGateThatHangsHoldsUpNobody(t *testing.T) {
	const never = 24 * time.Hour
	for name, c := range map[string]struct {
		nth                int // the gate's call that hangs
		short, long, takes time.Duration
		mayNotPush         bool
	}{
		"before its turn":    {1, never, never, 0, false},
		"in its turn":        {2, time.Millisecond, never, 0, false},
		"known to be slow":   {2, never, never, 2 * never, false},
		"and it cannot push": {2, never, never, time.Minute, true},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBranch(t)
			slow, quick := b.publisher("slow", "ada"), b.publisher("quick", "bo")
			if c.mayNotPush {
				settings := []string{"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url./nowhere.pushInsteadOf", "GIT_CONFIG_VALUE_0=" + b.Dir}
				slow.config.Remote = repo.Git(repo.GitOptions{Environ: settings})
				slow.reopen()
			}
			slow.SetTurns(c.short, c.long, c.takes)
			hanging, goOn := make(chan struct{}), make(chan struct{})
			slow.onGate = func(nth int) {
				switch nth {
				case c.nth:
					close(hanging)
					<-goOn
				case 1:
					b.Git(t, "update-ref", "refs/heads/main", b.Git(t, "commit-tree", "-p", "main", "-m", "Theirs", "main^{tree}"))
				}
			}
			result := slow.begin(t.Context())
			<-hanging
			must(t, <-quick.begin(t.Context()))
			close(goOn)
			if err := <-result; c.mayNotPush {
				wantLine(t, err, repo.ErrNotRepository)
				b.wantLanded(quick)
			} else {
				must(t, err)
				b.wantLanded(quick, slow)
			}
		})
	}
}
