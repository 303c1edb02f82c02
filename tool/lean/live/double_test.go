package live

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/tool/internal/tooltest"
)

// playLake is a double of `lake serve`, for what Lean cannot be made to do on
// demand. A document's text is the name of the misbehaviour that it gets.
func playLake() {
	if os.Args[1] != "serve" {
		return
	}
	send := func(format string, args ...any) {
		body := fmt.Sprintf(format, args...)
		fmt.Fprintf(os.Stdout, "Content-Length: %d\r\n\r\n%s", len(body), body)
	}
	texts := map[string]string{}
	for in := bufio.NewReader(os.Stdin); ; {
		body := readFrame(in)
		if body == nil {
			return
		}
		var m struct {
			ID     json.RawMessage
			Method string
			Params struct {
				documentID
				TextDocument documentItem
			}
		}
		_ = json.Unmarshal(body, &m)
		publish := func(version int, incremental bool, list string) {
			send(`{"method":"textDocument/publishDiagnostics","params":{"uri":%q,"version":%d,"isIncremental":%v,"diagnostics":[%s]}}`,
				m.Params.URI, version, incremental, list)
		}
		switch version := m.Params.Version; m.Method {
		case "initialize", "textDocument/hover", "textDocument/references", "$/lean/plainGoal", "$/lean/plainTermGoal":
		case "$/lean/waitForILeans":
			_ = os.WriteFile("indexed", nil, 0o600)
			if os.Remove("slow index") == nil {
				continue
			}
		case "workspace/symbol":
			send(`{"id":%s,"result":[{"name":"found","location":{"uri":"file:///A.lean"}}]}`, m.ID)
			continue
		case "textDocument/didOpen":
			texts[m.Params.TextDocument.URI] = m.Params.TextDocument.Text
			continue
		case "textDocument/waitForDiagnostics":
			switch texts[m.Params.URI] {
			case "silent":
				continue
			case "exits":
				return
			case "old version":
				publish(version+1, false, "")
			case "malformed":
				publish(version, false, "")
				publish(version, false, `{"severity":"grave"}`)
			case "huge frame":
				fmt.Fprint(os.Stdout, "Content-Length: 99999999999\r\n\r\n")
			case "endless header":
				fmt.Fprint(os.Stdout, strings.Repeat("x", 1<<16))
			case "asks":
				send(`{"id":%s,"method":"workspace/inlayHint/refresh"}`, m.ID)
				send(`{"id":"register_lean_watcher","method":"client/registerCapability","params":{}}`)
				publish(version, false, `{"severity":1,"message":"one"}`)
				publish(version, true, `{"severity":2,"message":"two"}`)
				for range 2 { // the barrier waits for both answers
					if answer := readFrame(in); !strings.Contains(string(answer), `"result":null`) {
						return
					}
				}
			case "floods":
				publish(version, false, strings.Repeat(`{"severity":3,"message":"a long and idle remark"},`, 3000)+`{"message":"`+strings.Repeat("é", 20000)+`"}`)
			default:
				publish(version, false, "")
			}
		default:
			continue
		}
		send(`{"id":%s,"result":{}}`, m.ID)
	}
}

func readFrame(in *bufio.Reader) []byte {
	var length int
	if _, err := fmt.Fscanf(in, "Content-Length: %d\n\n", &length); err != nil {
		return nil
	}
	body := make([]byte, length)
	_, _ = io.ReadFull(in, body)
	return body
}

func doubleProject(t *testing.T, opts Options) project {
	bin := t.TempDir()
	succeed(t, os.Symlink(get(os.Executable())(t), filepath.Join(bin, "lake")))
	environ := []string{"PATH=" + bin, "GORACE=atexit_sleep_ms=0"}
	return newProject(t, get(sandbox.New(sandbox.None(), sandbox.Options{Environ: environ, Pass: []string{"GORACE"}}))(t), opts)
}

func TestAMisbehavingServerNeverGivesACleanResult(t *testing.T) {
	p := doubleProject(t, Options{})
	for _, c := range []struct{ behaviour, want string }{
		{"old version", "without a report"},
		{"malformed", "crashed"},
		{"exits", "exit status 0"},
		{"huge frame", "length of 1 to"},
		{"endless header", "buffer full"},
	} {
		_, err := p.Sync(t.Context(), p.write(c.behaviour+".lean", c.behaviour))
		mentions(t, err, c.want)
		same(t, p.verdict(p.write("Fine.lean", "")), "")
	}
}

func TestRequestsOfTheServerAreNotTakenForAnswers(t *testing.T) {
	p := doubleProject(t, Options{})
	same(t, p.verdict(p.write("A.lean", "asks")), "0:0 error one\n0:0 warning two")
}

func TestOnlyOperationsThatNeedTheIndexWaitForIt(t *testing.T) {
	p := doubleProject(t, Options{})
	at := spot(p.write("A.lean", ""), 0, 0)
	p.verdict(at.Path)
	get(p.Hover(t.Context(), at))(t)
	get(p.Goals(t.Context(), at, ""))(t)
	same(t, exists(p.absolute("indexed")), false)
	_, _ = p.References(t.Context(), at, true) // the double's answer is no list
	get(os.Stat(p.absolute("indexed")))(t)
}

func TestASearchStartsOverWithTheServer(t *testing.T) {
	p := doubleProject(t, Options{})
	p.write("slow index", "")
	answer := make(chan string)
	go func() {
		found, err := p.WorkspaceSymbols(t.Context(), "f")
		answer <- fmt.Sprint(found, err)
	}()
	eventually(t, "the search waits", func() bool { return !exists(p.absolute("slow index")) })
	p.write("lakefile.toml", "edited")
	p.verdict(p.write("A.lean", ""))
	mentions(t, <-answer, "found", "<nil>")
}

func exists(name string) bool { return statOf(name) != fileStat{} }

func TestAFloodIsCutAndHidesNoError(t *testing.T) {
	p := doubleProject(t, Options{})
	all := get(p.Sync(t.Context(), p.write("A.lean", "floods")))(t)
	same(t, all.Counts, Counts{Errors: 1, Information: 3000})
	same(t, len(all.Diagnostics), maxDiagnostics+1)
	same(t, get(p.Sync(t.Context(), "A.lean", Error))(t).Diagnostics, []Diagnostic{{Severity: Error, Message: clip(strings.Repeat("é", 20000))}})
	mentions(t, p.lsp(`"diagnostics","path":"A.lean"`), `"severity":1,"message":"é`, `"errors":1,"warnings":0,"information":3000`, "more entries of result are left out")
	mentions(t, Diagnose(t.Context(), p.Server, "A.lean", time.Minute), "1 error, 0 warnings.\nA.lean:1:0: error: é", "[…]", "There are more")
}

func TestThirtyFilesShareTheCap(t *testing.T) {
	p := doubleProject(t, Options{MaxFiles: 2})
	var calls sync.WaitGroup
	for i := range 30 {
		path := p.write(fmt.Sprintf("F%d.lean", i), "")
		calls.Go(func() {
			if _, err := p.Sync(t.Context(), path); err != nil {
				t.Error(err)
			}
		})
	}
	calls.Wait()
	same(t, p.counters(), Stats{Running: true, OpenFiles: 2, Calls: 30, Starts: 1, Evictions: 28})
	for _, path := range []string{"F1.lean", "F2.lean", "F1.lean", "F3.lean"} {
		p.verdict(path)
	}
	p.write("F3.lean", "edited")
	var open []string
	for _, f := range get(p.OpenFiles(t.Context()))(t) {
		open = append(open, fmt.Sprint(f.Path, " ", f.Current))
	}
	same(t, open, []string{"F1.lean true", "F3.lean false"})
}

// stall starts a call that gets no answer.
func (p project) stall(ctx context.Context) <-chan error {
	failed, path := make(chan error, 1), p.write("Stall.lean", "silent")
	go func() {
		_, err := p.Sync(ctx, path)
		failed <- err
	}()
	eventually(p.t, "the file is open", func() bool { return p.counters().OpenFiles > 0 })
	return failed
}

func TestAPoolStopsTheIdleAndWaitsForTheBusy(t *testing.T) {
	pool := NewPool(2)
	busy, idle, third := doubleProject(t, Options{Pool: pool}), doubleProject(t, Options{Pool: pool}), doubleProject(t, Options{Pool: pool})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stalled := busy.stall(ctx)
	idle.verdict(idle.write("A.lean", ""))
	third.stall(t.Context())
	same(t, []bool{busy.counters().Running, idle.counters().Running}, []bool{true, false})

	mentions(t, Diagnose(t.Context(), idle.Server, "A.lean", 50*time.Millisecond), "incomplete")
	same(t, idle.counters().Starts, 1)
	cancel()
	same(t, errors.Is(<-stalled, context.Canceled), true)
	same(t, idle.verdict("A.lean"), "")
	same(t, busy.counters().Running, false)
}

func TestStoppingAndStartingAgain(t *testing.T) {
	p := doubleProject(t, Options{Idle: time.Millisecond})
	old := get(p.Update(t.Context(), p.write("A.lean", "")))(t)
	eventually(t, "the idle server stops", func() bool { return !p.counters().Running })
	same(t, get(p.Drop(t.Context()))(t), false)
	same(t, get(p.Update(t.Context(), "A.lean"))(t), UpdateResult{Path: "A.lean", Version: old.Version + 1, Changed: true})

	p = doubleProject(t, Options{})
	p.verdict(p.write("A.lean", ""))
	for i, file := range []string{"lakefile.toml", "lakefile.lean", "lake-manifest.json", "../lean-toolchain"} {
		for range 2 { // writing the same again changes nothing
			p.write(file, "{}")
			p.verdict("A.lean")
			same(t, p.counters().Starts, i+2)
		}
	}
	same(t, get(p.Drop(t.Context()))(t), true)

	stalled := p.stall(t.Context())
	brief, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err := p.Drop(brief)
	same(t, errors.Is(err, context.DeadlineExceeded), true)
	succeed(t, p.Close())
	_, err = p.Sync(t.Context(), "A.lean")
	same(t, []bool{errors.Is(<-stalled, ErrClosed), errors.Is(err, ErrClosed)}, []bool{true, true})
}

func TestTimeoutAndAbortAreErrors(t *testing.T) {
	p := doubleProject(t, Options{Timeout: 100 * time.Millisecond})
	p.write("A.lean", "silent")
	const args = `{"operation":"diagnostics","path":"A.lean"}`
	same(t, tooltest.Call(t, LSP(p.Server), args).Content, "lsp: timed out: checking is incomplete")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	mentions(t, tooltest.CallContext(ctx, t, LSP(p.Server), args).Content, "aborted")
}
