package main_test

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/postgres/postgrestest"
	"github.com/lode-agent/lode/repo/repotest"
)

var sessions = flag.Int("sessions", 9, "how many sessions run while nodes fail")

func (s session) via(node *server) session { return session{node, s.id} }

func TestMigratedSessionMovesBetweenNodes(t *testing.T) {
	t.Parallel()
	database := "LODE_DATABASE_URL=" + postgrestest.Start(t).Database(t)
	origin, alone := shop(t), start(t)
	request := with(spec(origin, use(write("New.lean", "kept")), say("Written."),
		use(block()), use(call("publish", object{"message": "Moved"}))), object{"requestKey": "k"})
	s := alone.create(request)
	before := s.run("write")
	alone.stop(syscall.SIGTERM)
	store, err := lode.NewFileStore(alone.dir)
	must(t, err)
	grant := strings.Repeat("a", 32)
	must(t, store.PutGrant(t.Context(), "", grant, fmt.Appendf(nil, `{"id": %q, "host": "kept.test"}`, grant)))
	migrate := func(dir string) string {
		cmd := exec.Command(binary, "migrate")
		cmd.Env = append(slices.Clip(alone.env), database, "LODE_WORKDIR="+dir)
		out, err := cmd.CombinedOutput()
		return fmt.Sprint(string(out), err)
	}
	contains(t, migrate(t.TempDir()), "has no sessions", "exit status 1")
	contains(t, migrate(alone.dir), s.id+" copied\n<nil>")
	contains(t, migrate(alone.dir), "are not copied", s.id+" is there already\n<nil>")

	a, b := start(t, database), start(t, database)
	equal(t, "the log", s.via(b).settle(), before)
	equal(t, "the key's session", a.create(request).id, s.id)
	s.via(b).message(object{"text": "go on"})
	s.via(a).awaitCommand()
	contains(t, a.do("GET", "/v0/grants", nil).want(200).body, "kept.test")
	b.do("DELETE", s.path("/grants/"+grant), nil).want(200)
	a.do("DELETE", "/v0/grants/"+grant, nil).want(404)
	contains(t, b.do("GET", s.path("/diff"), nil).want(200).body, "+kept")
	stranger := b.request("POST", s.path("/abort"), nil)
	stranger.Header.Del("Authorization")
	b.send(stranger).want(401)

	a.stop(syscall.SIGTERM)
	equal(t, "the end", last(s.via(b).settle()).Kind, "run_finished")
	equal(t, "the published file", origin.Git(t, "show", "main:pricing/New.lean"), "kept")
}

func TestBrokeredRunWaitsForWarrantsWhereItHasMoved(t *testing.T) {
	t.Parallel()
	model := newModel(t,
		reply(use(write("New.lean", "kept"), block())),
		reply(use(bash("rm started"), call("publish", object{"message": "Moved"}))), reply(say("Published.")))
	broker, db := newBroker(t, model), postgrestest.Start(t)
	url := db.Database(t)
	env := []string{"LODE_DATABASE_URL=" + url, "LODE_ALLOW_LOCAL=", "LODE_LOG_LEVEL=debug", "LODE_LIAISON_URL=" + broker.URL}
	a, b, c := start(t, env...), start(t, env...), start(t, env...)
	s := a.create(broker.launch())
	s.via(b).message(object{"text": "go", "credentials": broker.fresh(s)})
	s.awaitCommand()
	equal(t, "another node shows the warrants as held", s.via(c).status().Credentials["model"], true)

	a.stop(syscall.SIGTERM)
	s = s.via(b)
	eventually(t, "the run waits", func() bool { return slices.Contains(outline(s.poll(0, 0).Entries), "credentials_wait") })
	equal(t, "model calls without a warrant", len(model.requests()), 1)
	other := c // than the one that has the checkout
	if exists(s.via(c).project("New.lean")) {
		other = b
	}
	other.do("PUT", s.path("/credentials"), broker.fresh(s)).want(200)
	equal(t, "the end", last(s.settle()).Kind, "run_finished")
	equal(t, "the published file", broker.origin.Git(t, "show", "main:pricing/New.lean"), "kept")

	stored := db.Dump(t, url)
	contains(t, stored, "user1/mistral", "Published.") // so heads and records were searched
	for _, node := range []*server{a, b, c} {
		stored += read(t, node.stderr)
	}
	tags := regexp.MustCompile(`\b[0-9a-f]{64}\b`).FindAllString(broker.minted, -1)
	equal(t, "tags", len(tags), strings.Count(broker.minted, `"caveats"`))
	lacks(t, stored, append(tags, token)...)
}

func TestApprovalsForksVerificationAndEventsFollowASession(t *testing.T) {
	t.Parallel()
	env := []string{"LODE_DATABASE_URL=" + postgrestest.Start(t).Database(t), "LODE_CHECK_COMMAND=test -e New.lean -a -e approved"}
	a, b, c := start(t, env...), start(t, env...), start(t, env...)
	s := a.create(with(spec(shop(t), use(write("New.lean", "kept"), bash("echo once >>approved")), say("Done.")),
		object{"approve": []string{"bash"}, "verify": object{"check": true}}))
	stream, err := client.Do(c.request("GET", s.path("/events"), nil))
	must(t, err)
	defer stream.Body.Close()
	equal(t, "the first run's end", last(s.via(b).run("go")).Kind, "user_question")

	a.stop(syscall.SIGTERM)
	s.via(b).do("GET", s.path("/diff"), nil).want(200) // which makes b its node
	s = s.via(c)
	s.post("/answer", object{"id": s.status().Question.ID, "answer": "yes"}).want(202)
	s.settle() // verifying runs code too
	s.post("/answer", object{"id": s.status().Question.ID, "answer": "yes"}).want(202)
	log := s.settle()
	equal(t, "the end", outline(log[len(log)-2:]), []string{"verified", "run_finished"})
	equal(t, "the approved call's work", read(t, s.via(b).project("approved")), "once\n")

	var streamed []entry
	for lines := bufio.NewScanner(stream.Body); len(streamed) < len(log) && lines.Scan(); {
		var e entry
		if json.Unmarshal([]byte(strings.TrimPrefix(lines.Text(), "data: ")), &e) == nil && e.Type != "" {
			streamed = append(streamed, e)
		}
	}
	equal(t, "the stream of a node that never had the session", streamed, log)

	fork := session{c, decode[status](s.post("/fork", object{"at": len(log) - 1}).want(201)).ID}
	b.stop(syscall.SIGTERM)
	contains(t, c.do("GET", fork.path("/diff"), nil).want(200).body, "+kept", "+once")
}

// A cluster is three nodes, each of which may be replaced.
type cluster struct {
	mu    sync.Mutex
	nodes []*server
}

// insist sends a request to random nodes until one answers it.
func (c *cluster) insist(t *testing.T, method, path string, body, into any) {
	for {
		c.mu.Lock()
		node := c.nodes[rand.IntN(len(c.nodes))]
		c.mu.Unlock()
		r := node.do(method, path, body)
		if r.code/100 == 2 && json.Unmarshal([]byte(r.body), into) == nil || t.Failed() {
			return
		} else if r.code/100 == 4 {
			t.Errorf("%s %s: %d %s", method, path, r.code, r.body)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// A ledger counts the lines that commands send it, wherever they run.
type ledger struct {
	net.Listener
	mu   sync.Mutex
	runs map[string]int
}

func newLedger(t *testing.T) *ledger {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	l := &ledger{Listener: listener, runs: make(map[string]int)}
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			line, _ := bufio.NewReader(conn).ReadString('\n')
			l.mu.Lock()
			l.runs[strings.TrimSpace(line)]++
			l.mu.Unlock()
			conn.Close()
		}
	}()
	return l
}

func (l *ledger) edit(name string) object {
	return use(bash(fmt.Sprintf("echo %s >/dev/tcp/%s; sleep 0.2; touch %[1]s", name, strings.Replace(l.Addr().String(), ":", "/", 1))))
}

func (l *ledger) await(t *testing.T, calls int) {
	for done := false; !done && !t.Failed(); time.Sleep(20 * time.Millisecond) {
		l.mu.Lock()
		done = len(l.runs) >= calls
		l.mu.Unlock()
	}
}

const editsEach = 4

func TestSessionsOutliveTheirNodes(t *testing.T) {
	t.Parallel()
	db := postgrestest.Start(t)
	env := []string{"LODE_DATABASE_URL=" + db.Database(t), "LODE_SANDBOX_NETWORK=on"}
	c, calls := &cluster{nodes: []*server{start(t, env...), start(t, env...), start(t, env...)}}, newLedger(t)

	var clients sync.WaitGroup
	defer clients.Wait()
	for n := range *sessions {
		origin := shop(t)
		clients.Go(func() { checkSurvivor(t, n, origin, calls, c.drive(t, n, origin, calls)) })
	}
	phase := func(n int) { calls.await(t, max(1, *sessions*editsEach*n/8)) }
	phase(1)
	c.nodes[0].crash()
	replacement := start(t, env...)
	c.mu.Lock()
	c.nodes[0] = replacement
	c.mu.Unlock()

	phase(3)
	must(t, c.nodes[1].cmd.Process.Signal(syscall.SIGSTOP))
	time.Sleep(8 * time.Second) // past the silence after which it is deposed
	must(t, c.nodes[1].cmd.Process.Signal(syscall.SIGCONT))

	phase(5)
	db.Restart(t)
	phase(6)
	c.nodes[2].crash()
}

// drive starts a session, steers it once, and returns its log.
func (c *cluster) drive(t *testing.T, n int, origin *repotest.Repo, calls *ledger) (log []entry) {
	var script []object
	for k := range editsEach {
		script = append(script, calls.edit(fmt.Sprintf("s%d-%d", n, k)))
	}
	for range 5 { // as a model would try again after an interruption
		script = append(script, use(call("publish", object{"message": "The work"})))
	}
	var created status
	c.insist(t, "POST", "/v0/sessions", with(spec(origin, script...), object{"requestKey": fmt.Sprint(n), "message": "go"}), &created)
	messages := "/v0/sessions/" + created.ID + "/messages"
	c.insist(t, "POST", messages, object{"text": "steer", "messageKey": "m"}, new(object))
	for p := (page{Running: true}); p.Running && !t.Failed(); log = append(log, p.Entries...) {
		p = page{}
		c.insist(t, "GET", fmt.Sprintf("%s?after=%d&wait=2", messages, len(log)), nil, &p)
	}
	return log
}

func checkSurvivor(t *testing.T, n int, origin *repotest.Repo, calls *ledger, log []entry) {
	var said []string
	for i, e := range log {
		if e.Index != i {
			t.Errorf("session %d: entry %d has the index %d", n, i, e.Index)
		} else if e.Type == "user" {
			said = append(said, e.Text)
		}
	}
	if len(log) == 0 || last(log).Kind != "run_finished" || !slices.Equal(said, []string{"go", "steer"}) {
		t.Errorf("session %d: %+v", n, log)
		return
	}
	published, commits := origin.Git(t, "ls-tree", "-r", "main"), "1"
	calls.mu.Lock()
	defer calls.mu.Unlock()
	for k, r := range results(log)[:editsEach] {
		name := fmt.Sprintf("s%d-%d", n, k)
		if !r.IsError {
			commits = "2"
		}
		if runs := calls.runs[name]; runs > 1 || !r.IsError && runs == 0 || strings.Contains(published, name) == r.IsError {
			t.Errorf("%s ran %d time(s), with the result %q, and this was published:\n%s", name, runs, r.Content, published)
		}
	}
	if got := origin.Git(t, "rev-list", "--count", "main"); got != commits {
		t.Errorf("session %d: the branch has %s commits, want %s", n, got, commits)
	}
}

// takeOver signals a node during a command, and returns the time until another
// has made the next step. Nobody asks for the session meanwhile, so only a job can.
func takeOver(t testing.TB, signal syscall.Signal) (left, moved session, took time.Duration) {
	database := "LODE_DATABASE_URL=" + postgrestest.Start(t).Database(t)
	a, b := start(t, database), start(t, database)
	t.Cleanup(func() { _ = a.cmd.Process.Signal(syscall.SIGCONT) })
	left = a.create(with(spec(shop(t), use(write("New.lean", "kept")), use(sleep(t)), use(bash("cp New.lean next"))), object{"message": "go"}))
	left.awaitCommand()
	must(t, a.cmd.Process.Signal(signal))
	since, moved := time.Now(), left.via(b)
	eventually(t, "the next step is made", func() bool { return exists(moved.project("next")) })
	return left, moved, time.Since(since)
}

func TestDeposedNodeKillsItsCommandAndWritesNothing(t *testing.T) {
	t.Parallel()
	left, moved, _ := takeOver(t, syscall.SIGSTOP)
	log := moved.settle()
	contains(t, results(log)[1].Content, "outcome unknown")

	must(t, left.cmd.Process.Signal(syscall.SIGCONT))
	left.awaitSleepGone()
	diff := left.do("GET", left.path("/diff"), nil).want(200).body
	contains(t, diff, "pricing/next", "+kept")
	lacks(t, diff, "pricing/started")
	left.stop(syscall.SIGTERM)
	equal(t, "the deposed node made a step", exists(left.project("next")), false)
	equal(t, "the log", moved.settle(), log)
}

func BenchmarkTakeOver(b *testing.B) {
	var total time.Duration
	for b.Loop() {
		_, _, took := takeOver(b, syscall.SIGKILL)
		total += took
	}
	b.ReportMetric(total.Seconds()/float64(b.N), "s-from-kill")
}
