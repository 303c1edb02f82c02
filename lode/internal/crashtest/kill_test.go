package crashtest

import (
	"bufio"
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/repo/repotest"
)

var rounds = flag.Int("rounds", 3, "how many seeded rounds of kills to play")

func TestKilledAtRandom(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out tests that kill a host over and over")
	}
	sandboxtest.Need(t, "git")
	for seed := range uint64(*rounds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			r := newRound(t)
			for range 1 + random.IntN(maxKills) {
				r.live(randomDeath(random))
			}
			r.checkFork(r.finish(), random)
		})
	}
}

func TestKilledBetweenPushAndRecord(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out tests that kill a host over and over")
	}
	sandboxtest.Need(t, "git")
	r := newRound(t)
	r.live(death{afterPush: true})
	if got := r.commits(); !slices.Equal(got, []string{"first"}) {
		t.Fatalf("commits when the host died = %q, want the first", got)
	}
	recovered := func(e lode.Entry) bool { return e.Kind == lode.EventPublishRecovered }
	if log := r.finish(); !slices.ContainsFunc(log, recovered) {
		t.Error("the log does not say that the push was recognized")
	}
}

// A death says when a host is killed: a delay after so many lines of its
// output, or right after a push. The zero death never comes.
type death struct {
	line      int
	delay     time.Duration
	afterPush bool
}

// randomDeath falls anywhere in a run, and more often in its slow parts.
func randomDeath(random *rand.Rand) death {
	upTo := func(d time.Duration) time.Duration { return time.Duration(random.Int64N(int64(d))) }
	switch random.IntN(8) {
	case 0:
		return death{afterPush: true}
	case 1: // creating or loading the session
		return death{line: 1, delay: upTo(60 * time.Millisecond)}
	case 2, 3: // publishing for the first time
		return death{line: 38, delay: upTo(250 * time.Millisecond)}
	}
	return death{line: 1 + random.IntN(2*steps), delay: upTo(5 * time.Millisecond)}
}

// A round is one session, over several lives of its host.
type round struct {
	*testing.T
	dir    string
	remote *repotest.Repo
	lives  int
	acked  []string
}

func newRound(t *testing.T) *round {
	t.Helper()
	return &round{T: t, dir: t.TempDir(), remote: repotest.Bare(t, map[string]string{"README.md": "hello\n"})}
}

// live runs a host until it dies or finishes.
func (r *round) live(d death) {
	r.lives++
	cmd := exec.CommandContext(r.Context(), os.Args[0])
	cmd.Env = append(os.Environ(), dirVar+"="+r.dir, sourceVar+"="+r.remote.Dir, fmt.Sprint(lifeVar, "=", r.lives), "GORACE=atexit_sleep_ms=0")
	if d.afterPush {
		cmd.Env = append(cmd.Env, dieAfterVar+"=1")
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		r.Fatal(err)
	}
	for lines, n := bufio.NewScanner(stdout), 1; lines.Scan(); n++ {
		if text, ok := strings.CutPrefix(lines.Text(), "ack "); ok {
			r.acked = append(r.acked, text)
		}
		if n == d.line {
			defer time.AfterFunc(d.delay, func() { _ = cmd.Process.Kill() }).Stop()
		}
	}
	if err := cmd.Wait(); err != nil && (cmd.ProcessState.Exited() || d == death{}) {
		r.Fatalf("life %d: %v\n%s", r.lives, err, &stderr)
	}
	r.Logf("life %d: %+v: %v", r.lives, d, cmd.ProcessState)
}

// finish lets a last host end the run, and checks all that the session did.
func (r *round) finish() []lode.Entry {
	r.live(death{})
	status, log := r.stored()
	if status.State != lode.StateIdle || log[len(log)-1].Kind != lode.EventFinished {
		r.Errorf("the session is %s after %+v, want it finished", status.State, log[len(log)-1])
	}
	r.checkMessages(log)
	r.checkCalls(log)
	if diff := cmp.Diff([]string{"first", "second"}, r.commits()); diff != "" {
		r.Errorf("commits (-want +got):\n%s", diff)
	}
	if head := r.remote.Git(r, "rev-parse", "main"); status.RemoteHead != head {
		r.Errorf("RemoteHead = %s, want the branch's head %s", status.RemoteHead, head)
	}
	return log
}

func (r *round) stored() (lode.Status, []lode.Entry) {
	engine, err := lode.Open(r.Context(), lode.Config{Dir: filepath.Join(r.dir, "state")})
	must(r, err)
	defer engine.Close()
	var all []lode.Status
	for status, err := range engine.List(r.Context()) {
		must(r, err)
		all = append(all, status)
	}
	if len(all) != 1 {
		r.Fatalf("there are %d sessions, want 1", len(all))
	}
	session, err := engine.Session(r.Context(), all[0].ID)
	must(r, err)
	page, err := session.Log(r.Context(), lode.LogQuery{})
	must(r, err)
	return all[0], page.Entries
}

func (r *round) checkMessages(log []lode.Entry) {
	delivered := make(map[string]int)
	for _, e := range log {
		if e.Type == lode.EntryUser {
			if delivered[e.Text]++; delivered[e.Text] > 1 {
				r.Errorf("%s was delivered twice", e.Text)
			}
		}
	}
	for _, text := range r.acked {
		if delivered[text] == 0 {
			r.Errorf("%s was acknowledged, and lost", text)
		}
	}
}

// checkCalls compares what the log says of each call with what really ran.
func (r *round) checkCalls(log []lode.Entry) {
	effects, err := os.ReadFile(filepath.Join(r.dir, effectsFile))
	must(r, err)
	ran := make(map[string]int)
	for call := range strings.FieldsSeq(string(effects)) {
		ran[call]++
	}
	replies := 0
	for i, e := range log {
		if e.Type != lode.EntryAssistant {
			continue
		}
		replies++
		for k, call := range e.Calls {
			results := log[i+1].Results
			if len(results) != len(e.Calls) || results[k].ID != call.ID {
				r.Fatalf("entry %d does not answer the calls of entry %d: %+v", i+1, i, results)
			}
			if call.Name == "mark" && !agrees(results[k], ran[call.ID]) {
				r.Errorf("%s ran %d time(s), and its result is %q", call.ID, ran[call.ID], results[k].Content)
			}
			delete(ran, call.ID)
		}
	}
	if replies < steps || len(ran) > 0 {
		r.Errorf("the log has %d replies, want %d or more; it lacks these calls that ran: %v", replies, steps, ran)
	}
}

// checkFork forks just before a reply. Of the files that calls have written, the
// fork must have all the earlier ones, and no later one.
func (r *round) checkFork(log []lode.Entry, random *rand.Rand) {
	replies := slices.DeleteFunc(slices.Clone(log), func(e lode.Entry) bool { return e.Type != lode.EntryAssistant })
	at := replies[random.IntN(len(replies))].Index - 1
	cfg, err := config(r.Context(), r.dir)
	must(r, err)
	engine, err := lode.Open(r.Context(), cfg)
	must(r, err)
	defer engine.Close()
	session, err := engine.Create(r.Context(), lode.Spec{Source: lode.Source{URL: r.remote.Dir}, Key: sessionKey})
	must(r, err)
	fork, err := session.Fork(r.Context(), at)
	must(r, err)
	for _, e := range log {
		for _, result := range e.Results {
			if result.Name != "mark" || result.IsError {
				continue
			}
			_, err := os.Stat(filepath.Join(cfg.Dir, "sessions", fork.ID(), "checkout", result.ID))
			if (err == nil) != (e.Index <= at) {
				r.Errorf("a fork at entry %d, and the file of %s from entry %d: %v", at, result.ID, e.Index, err)
			}
		}
	}
}

func agrees(result provider.Result, runs int) bool {
	switch {
	case !result.IsError:
		return runs == 1
	case strings.Contains(result.Content, "outcome unknown"):
		return runs <= 1
	}
	return runs == 0
}

// commits returns the messages of the session's commits, oldest first.
func (r *round) commits() []string {
	return strings.Split(r.remote.Git(r, "log", "--reverse", "--format=%s", "main"), "\n")[1:]
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
