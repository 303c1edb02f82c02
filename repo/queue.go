package repo

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lode-agent/lode/repo/internal/tickets"
)

// Turns lets several processes take turns, first come first served.
type Turns interface {
	// TakeTurn waits until nobody else has the turn of this key, which is 32 hex
	// digits, or until ctx ends. The turn lasts until release is called, or soon
	// after the process dies or stops. A [Queue] asks for one turn of a key at a time.
	TakeTurn(ctx context.Context, key string) (release func(), err error)
}

// QueueOptions say how a [Queue] takes turns with other processes. With neither
// Turns nor Dir it knows only of its own.
type QueueOptions struct {
	// Turns orders the queues of several machines.
	Turns Turns
	// Dir orders those of one machine, if Turns is nil. It is made when it is first needed.
	Dir string
	// Logger is told when a turn could not be had from either. Nil discards that.
	Logger *slog.Logger
}

// A Queue has publishes to one branch take turns, so that none pushes in vain.
// Each owner's go in the order in which they came, and owners alternate.
// Safety never rests on it: a push still names the head that it expects.
//
// It is safe for concurrent use, and needs no closing.
type Queue struct {
	turns Turns // or nil
	log   *slog.Logger

	mu    sync.Mutex
	lines map[string]*line // by branchKey; none is empty
}

// A QueuedRemote is a [Remote] with a queue of its own, which is used in place of [Config.Queue].
type QueuedRemote interface {
	Queue() *Queue
}

// NewQueue returns an empty queue.
func NewQueue(opts QueueOptions) *Queue {
	q := &Queue{turns: opts.Turns, log: cmp.Or(opts.Logger, slog.New(slog.DiscardHandler)), lines: map[string]*line{}}
	if q.turns == nil && opts.Dir != "" {
		q.turns = tickets.Dir(opts.Dir)
	}
	return q
}

// Take waits for a turn at the branch of source, for one who pushes without a
// [Checkout]. The turn lasts until release is called or ctx ends, and a minute at most.
func (q *Queue) Take(ctx context.Context, source Source, owner string) (release func(), err error) {
	if source, err = source.Clean(); err != nil {
		return nil, err
	}
	p := q.join(ctx, source, owner, defaultPace.shortTurn)
	select {
	case <-p.started:
		return p.leave, nil
	case <-ctx.Done():
		p.leave()
		return nil, context.Cause(ctx)
	}
}

// A line is the places at one branch. The first has the turn, or is waiting for another process.
type line struct {
	places  []*place
	landed  string        // the last commit that one of them pushed
	changed chan struct{} // closed and replaced when places, or a plan, changes
}

func (l *line) notify() {
	close(l.changed)
	l.changed = make(chan struct{})
}

// A place is one publish's wait, and then its turn.
type place struct {
	queue *Queue
	line  *line
	owner string
	limit time.Duration // of its turn
	round int           // an owner has one place in each
	plan  *plan         // guarded by queue.mu

	first   chan struct{} // closed when nobody in this process is ahead
	started chan struct{} // closed when the turn begins
	ended   chan struct{}
	cancel  context.CancelFunc
}

// join returns at once, with a place whose turn will last for limit at most.
func (q *Queue) join(ctx context.Context, source Source, owner string, limit time.Duration) *place {
	p := &place{queue: q, owner: owner, limit: limit, first: make(chan struct{}), started: make(chan struct{}), ended: make(chan struct{})}
	ctx, p.cancel = context.WithCancel(ctx)
	key := branchKey(source)
	q.insert(key, p)
	go func() {
		defer close(p.ended)
		defer q.remove(key, p)
		p.hold(ctx, key)
	}()
	return p
}

func (p *place) hold(ctx context.Context, key string) {
	select {
	case <-p.first:
	case <-ctx.Done():
		return
	}
	if turns := p.queue.turns; turns != nil {
		release, err := turns.TakeTurn(ctx, key)
		switch {
		case err == nil:
			defer release()
		case ctx.Err() != nil:
			return
		default:
			p.queue.log.Warn("a publish goes ahead without waiting for other processes", "error", err)
		}
	}
	close(p.started)
	select {
	case <-time.After(p.limit):
	case <-ctx.Done():
	}
}

// leave gives up the place or the turn. It can be repeated.
func (p *place) leave() {
	p.cancel()
	<-p.ended
}

func (p *place) hasTurn() bool { return isClosed(p.started) && !isClosed(p.ended) }

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (q *Queue) insert(key string, p *place) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if p.line = q.lines[key]; p.line == nil {
		p.line = &line{places: []*place{p}, changed: make(chan struct{})}
		q.lines[key] = p.line
		close(p.first)
		return
	}
	l := p.line
	for i, other := range l.places {
		if i == 0 || other.owner == p.owner {
			p.round = other.round + 1
		}
	}
	at, _ := slices.BinarySearchFunc(l.places, p.round+1, func(other *place, round int) int { return cmp.Compare(other.round, round) })
	l.places = slices.Insert(l.places, at, p)
	l.notify()
}

func (q *Queue) remove(key string, p *place) {
	q.mu.Lock()
	defer q.mu.Unlock()
	l := p.line
	p.replacePlan(nil)
	at := slices.Index(l.places, p)
	if l.places = slices.Delete(l.places, at, at+1); len(l.places) == 0 {
		delete(q.lines, key)
	} else if at == 0 {
		close(l.places[0].first)
	}
}

// branchKey names the branch of a clean source. It is the same for the spellings
// that can be told to mean one repository; if it joins two others, they only wait longer.
func branchKey(s Source) string {
	where := s.URL
	if dir, ok := s.LocalDir(); ok {
		if resolved, err := realPath(dir); err == nil {
			dir = resolved
		}
		where = strings.TrimSuffix(dir, "/.git")
	} else if t, ok := targetOf(s.URL); ok {
		host := t.String()
		if t.Port == sshPort || t.Port == httpsPort {
			host = t.Host
		}
		path := strings.Trim(strings.TrimPrefix(s.URL, server(s.URL)), "/")
		where = strings.ToLower(host + "/" + strings.TrimSuffix(path, ".git"))
	}
	sum := sha256.Sum256([]byte(where + "\x00" + s.Branch))
	return fmt.Sprintf("%x", sum[:16])
}
