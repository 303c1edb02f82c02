package hub_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/lode-agent/lode/lode/hub"
	"github.com/lode-agent/lode/lode/hub/api"
	"github.com/lode-agent/lode/lode/hub/client"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

func TestARequestIsCheckedAndItsDirectoryResolved(t *testing.T) {
	t.Parallel()
	sh := open(t, hub.Options{}).user("ada").open()
	sh.run("mkdir -p a/b workspaces/x && ln -s /usr out")
	for body, want := range map[string]string{
		`{"command": "pwd"}`:                                  `"/workspace\n"`,
		"\uFEFF{\"command\": \"pwd\"}\r\n":                    `"/workspace\n"`,
		`{"command": "pwd", "cwd": "//workspace/a/./b/"}`:     `"/workspace/a/b\n"`,
		`{"command": "pwd", "cwd": "workspaces/x"}`:           `"/workspace/workspaces/x\n"`,
		`{"command": "echo no >&2; exit 7"}`:                  `"stderr":"no\n","exit_code":7`,
		`{"command": "pwd", "cwd": "a/../a"}`:                 `104,"message":"cwd must`,
		`{"command": "pwd", "cwd": "missing"}`:                `104,"message":"cwd: the clone has no`,
		`{"command": "pwd", "cwd": "out"}`:                    `104,"message":"cwd: the clone has no`,
		`{"command": "a\u0000"}`:                              "NUL",
		`{"command": "pwd", "timeout_ms": 999}`:               "timeout_ms must be from 1000",
		`{"command": 1}`:                                      "command cannot be a JSON number",
		`{}`:                                                  "command is required",
		`[]`:                                                  "must be a JSON object",
		`{"command": "` + strings.Repeat("x", 128_001) + `"}`: "over 128000 bytes",
		strings.Repeat(" ", 1<<20+1):                          "the body is over",
	} {
		_, reply := sh.request("POST", "/sessions/"+sh.id+"/exec", body)
		contains(t, reply, want)
	}
	_, reply := sh.request("POST", "/sessions/"+sh.id+"/exec/stdin", "é+", api.HeaderCommand, url.PathEscape("cat; echo ' 1+1' $PWD"),
		api.HeaderDir, "a%2Fb", api.HeaderTimeout, "99999999999999999999")
	contains(t, reply, `"stdout":"é+ 1+1 /workspace/a/b\n"`, `"stdin_bytes":3`)
}

func TestStreamsAreByteSafeAndTheAuditHasTheirStarts(t *testing.T) {
	t.Parallel()
	sh := open(t, hub.Options{}).user("ada").open()
	data, echoed := make([]byte, 3<<20), new(bytes.Buffer)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	result, err := sh.Run(t.Context(), sh.id, api.Exec{Command: "cat"}, client.Streams{Stdin: bytes.NewReader(data), Stdout: echoed})
	must(t, err)
	equal(t, "the bytes came back", bytes.Equal(echoed.Bytes(), data), true)
	equal(t, "stdin_bytes", result.StdinBytes, 3<<20)
	equal(t, "audited", []string{sh.last().Stdin, sh.last().Stdout}, []string{"<binary, 3145728 bytes>", "<binary, 3145728 bytes>"})

	result = sh.try("yes | head -c 2000000; echo end >&2")
	equal(t, "the reply", []any{len(result.Stdout), result.Stderr, result.Truncated}, []any{1 << 20, "end\n", true})
	e := sh.last()
	equal(t, "the audit", []any{len(e.Stdout), e.StdoutBytes, e.Truncated, *e.Exit}, []any{64 << 10, int64(2_000_000), true, 0})
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat("y\n", 1024)), nil }

func TestACommandEndsWhateverItsInputDoes(t *testing.T) {
	t.Parallel()
	sh := open(t, hub.Options{}).user("ada").open()
	silent, w := io.Pipe()
	defer w.Close()
	for _, stdin := range []io.Reader{silent, endless{}, endless{}, endless{}} {
		var out strings.Builder
		result, err := sh.Run(t.Context(), sh.id, api.Exec{Command: "echo done; exit 3"}, client.Streams{Stdin: stdin, Stdout: &out})
		must(t, err)
		equal(t, "result", fmt.Sprint(out.String(), result.ExitCode), "done\n3")
		_, err = sh.Run(t.Context(), "nosuch", api.Exec{Command: "cat"}, client.Streams{Stdin: stdin})
		refused(t, err, api.NotFound, "session")
	}
}

func TestACommandNeverTakesHalfItsInputForTheWhole(t *testing.T) {
	t.Parallel()
	sh := open(t, hub.Options{Limits: hub.Limits{StdinBytes: 100_000}}).user("ada").open()
	upload := api.Exec{Command: "cat > part && mv part whole"}
	refused(t, errOf(sh.Run(t.Context(), sh.id, upload, client.Streams{Stdin: endless{}})), api.Invalid, "over 100000 bytes")

	broken := io.MultiReader(io.LimitReader(endless{}, 50_000), readerFunc(func() {
		eventually(t, "the command starts", func() bool { return len(sh.log()) == 3 })
	}), iotest.ErrReader(errors.New("unplugged")))
	refused(t, errOf(sh.Run(t.Context(), sh.id, upload, client.Streams{Stdin: broken})), api.Unavailable, "unplugged")
	eventually(t, "the command is stopped", func() bool { return sh.last().Code != 0 })
	sh.run("test ! -e whole")
}

type readerFunc func()

func (f readerFunc) Read([]byte) (int, error) { f(); return 0, io.EOF }

func TestATimeoutKeepsTheOutputAndKillsTheWholeTree(t *testing.T) {
	for _, backend := range []string{"bwrap", "landlock"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			sandboxtest.Need(t, "setsid", "flock")
			sh := open(t, hub.Options{Sandbox: runner(t, backend)}).user("ada").open()
			var failure api.Failure
			for timeout := 1000; failure.Result == nil || failure.Result.Stdout == ""; timeout *= 2 { // a busy machine may need longer
				status, reply := sh.request("POST", "/sessions/"+sh.id+"/exec",
					fmt.Sprintf(`{"command": "setsid flock held sh -c 'echo so far; sleep 600' & sleep 600", "timeout_ms": %d}`, timeout))
				if failure = parse[api.Failure](t, reply); status != 504 || failure.Result == nil {
					t.Fatal(status, reply)
				}
			}
			equal(t, "the reply", []any{failure.Error.Code, failure.Result.Stdout}, []any{api.TimedOut, "so far\n"})
			e := sh.last()
			equal(t, "the audit", []any{e.Code, e.Stdout, e.Exit == nil}, []any{api.TimedOut, "so far\n", true})
			sh.run("flock --nonblock held true")
		})
	}
}

func TestACommandIsAuditedFromItsStartAndStopsWithItsCaller(t *testing.T) {
	t.Parallel()
	sh := open(t, hub.Options{}).user("ada").open()
	ctx, leave := context.WithCancel(t.Context())
	left := make(chan error)
	go func() { left <- errOf(sh.Exec(ctx, sh.id, api.Exec{Command: "sleep 600", TimeoutMS: 600_000})) }()
	eventually(t, "the command is in the log", func() bool { return sh.last().Command == "sleep 600" })
	contains(t, sh.last().Unfinished, "still running")
	leave()
	refused(t, <-left, api.Unavailable, "canceled")
	eventually(t, "it is stopped", func() bool { return sh.last().Unfinished == "the caller went away" })
}

func TestTheAuditNeverHoldsAToken(t *testing.T) {
	t.Parallel()
	s := open(t, hub.Options{})
	ada := s.user("ada")
	session, err := ada.CreateSession(t.Context(), api.NewSession{Purpose: ada.token})
	must(t, err)
	// The padding puts the cut inside the last token.
	input := operatorToken + " " + strings.Repeat(".", 64<<10-30) + ada.token
	must(t, errOf(ada.Run(t.Context(), session.ID, api.Exec{Command: "tee /dev/stderr; git remote -v; touch " + ada.token}, client.Streams{Stdin: strings.NewReader(input)})))
	refused(t, errOf(ada.Exec(t.Context(), session.ID, api.Exec{Command: "true", Dir: ada.token})), api.Invalid, "no directory")
	linkSecret := shell{ada, session.ID}.run("echo $LODE_GIT_SECRET")
	must(t, errOf(ada.CloseSession(t.Context(), session.ID)))
	contains(t, shell{ada, session.ID}.last().GitStatus, "?? [redacted]")
	for _, secret := range []string{ada.token[:12], operatorToken, linkSecret} {
		equal(t, "files with "+secret, holding(t, s.opts.Dir, secret), nil)
	}
}

func TestPutCopiesAFileOrATree(t *testing.T) {
	t.Parallel()
	sh, dir := open(t, hub.Options{}).user("ada").open(), t.TempDir()
	for name, text := range map[string]string{"a b/é.md": "one", "top.md": "two", ".git/config": "left out"} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	must(t, os.Symlink("top.md", filepath.Join(dir, "link")))
	copied, err := sh.Put(t.Context(), sh.id, dir, "-it's; new")
	must(t, err)
	equal(t, "copied", copied, client.Copied{Files: 3, Bytes: 6, Dest: "-it's; new"})
	must(t, errOf(sh.Put(t.Context(), sh.id, filepath.Join(dir, "top.md"), "")))
	equal(t, "the clone", sh.run("cat top.md; cd ./-it*; cat */*.md link; ls -A"), "twoonetwoa b\nlink\ntop.md")
	refused(t, errOf(sh.Put(t.Context(), sh.id, dir, "../out")), api.Invalid, "dest")
	refused(t, errOf(sh.Put(t.Context(), sh.id, dir, "top.md")), api.Invalid, "unpacked")
	refused(t, errOf(sh.Put(t.Context(), sh.id, filepath.Join(dir, "missing"), "")), api.Invalid, "missing")

	words := []string{"printf", "%s|", "", "a b", "it's", "$HOME", "*", "a=b", "x;y", "\n"}
	equal(t, "quoted words", sh.run(client.Quote(words...)), strings.Join(words[2:], "|")+"|")
}

// BenchmarkExec reports what an exec over HTTP costs beyond the same sandboxed command.
func BenchmarkExec(b *testing.B) {
	s := open(b, hub.Options{})
	sh := s.user("ada").open()
	box := s.opts.Sandbox.Box(sandbox.Mounts{Dir: b.TempDir(), Scratch: b.TempDir(), Alias: "/workspace"})
	var direct, served time.Duration
	for b.Loop() {
		start := time.Now()
		exit, err := box.Run(b.Context(), sandbox.Command{Args: []string{"sh", "-c", "true"}})
		if err != nil || exit.Code != 0 {
			b.Fatal(exit, err)
		}
		middle := time.Now()
		sh.run("true")
		direct, served = direct+middle.Sub(start), served+time.Since(middle)
	}
	ms := func(d time.Duration) float64 { return d.Seconds() * 1000 / float64(b.N) }
	b.ReportMetric(ms(direct), "direct-ms")
	b.ReportMetric(ms(served-direct), "extra-ms")
	b.ReportMetric(float64(served)/float64(direct), "hub/direct")
}
