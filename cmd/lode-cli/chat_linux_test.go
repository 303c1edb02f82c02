package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider/scripted"
)

// A window is lode-cli in a tmux of its own, which draws it as a user would see it.
type window struct {
	*user
	socket string
}

// inWindow runs lode-cli, and then says how it exited and whether the terminal's modes are as before.
func (u *user) inWindow(args ...string) *window {
	const script = `modes=$(stty -g); trap : INT; sh -c 'echo $$ >pid; exec "$@"' - "$@"; code=$?
		[ "$modes" = "$(stty -g)" ] && echo "exit $code, restored"; exec cat -v`
	u.Cleanup(u.awaitHangUp) // after the window has closed
	return u.openWindow(append([]string{"sh", "-c", script, "-", u.program}, args...)...)
}

// awaitHangUp waits until the latest program in a window has gone, and so writes no more files.
func (u *user) awaitHangUp() {
	pid, _ := os.ReadFile(filepath.Join(u.home, "pid")) // without it, nothing was started
	u.await("the program to go with its terminal", func() bool {
		line, _ := os.ReadFile("/proc/" + strings.TrimSpace(string(pid)) + "/cmdline")
		return len(pid) == 0 || !strings.HasPrefix(string(line), u.program)
	})
}

func (u *user) openWindow(command ...string) *window {
	sandboxtest.Need(u.T, "tmux", "stty")
	dir, err := os.MkdirTemp("", "tmux") // a socket's path must be short
	u.must(err)
	w := &window{u, filepath.Join(dir, "socket")}
	w.tmux(append([]string{"new-session", "-d", "-x", "60", "-y", "20"}, command...)...)
	u.Cleanup(func() {
		u.must(exec.Command("tmux", "-S", w.socket, "kill-server").Run())
		u.must(os.RemoveAll(dir))
	})
	return w
}

func (w *window) tmux(args ...string) string {
	w.Helper()
	return w.command("tmux", append([]string{"-u", "-f", os.DevNull, "-S", w.socket}, args...)...).exits(0).stdout.String()
}

func (w *window) keys(keys ...string) { w.tmux(append([]string{"send-keys"}, keys...)...) }

func (w *window) paste(text string) {
	w.tmux("load-buffer", w.write(text), ";", "paste-buffer", "-p")
}

// shows waits until the screen and what has scrolled off it match, with wrapped lines joined.
func (w *window) shows(pattern string) (screen string) {
	w.Helper()
	want, blanks := regexp.MustCompile(pattern), regexp.MustCompile(`(?m) +$`)
	pause := 20 * time.Millisecond // it grows, since each look starts a process, and a busy machine needs many
	for deadline := time.Now().Add(2 * time.Minute); ; pause = min(2*pause, 300*time.Millisecond) {
		time.Sleep(pause)
		screen = strings.TrimSpace(blanks.ReplaceAllString(w.tmux("capture-pane", "-p", "-J", "-S", "-"), ""))
		if want.MatchString(screen) {
			return screen
		} else if time.Now().After(deadline) {
			w.Fatalf("the window does not match %s:\n%s", pattern, screen)
		}
	}
}

// The status line ends the screen, below the input.
const (
	statusLine = `\n  .* · context .*$`
	atRest     = `Enter sends.*\n›` + statusLine
)

// streamModel starts a double of an OpenAI-style server, which streams the
// pieces that it is given. An empty one ends a reply.
func (u *user) streamModel() (pieces chan<- string, heard <-chan string) {
	in, out := make(chan string, 16), make(chan string, 16)
	server := httptest.NewServer(postsOnly(func(w http.ResponseWriter, r *http.Request) {
		var req struct{ Messages []struct{ Content string } }
		if err := json.NewDecoder(r.Body).Decode(&req); err != nil {
			u.Error(err)
			return
		}
		out <- req.Messages[len(req.Messages)-1].Content
		w.Header().Set("Content-Type", "text/event-stream")
		for {
			select {
			case <-r.Context().Done():
				return
			case piece := <-in:
				if piece == "" {
					fmt.Fprint(w, `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
					return
				}
				text, _ := json.Marshal(piece)
				fmt.Fprintf(w, `data: {"choices":[{"delta":{"content":%s}}]}`+"\n\n", text)
				w.(http.Flusher).Flush()
			}
		}
	}))
	u.Cleanup(server.Close)
	u.setenv("LODE_MODEL_API=openai", "LODE_MODEL_NAME=m", "LODE_MODEL_BASE_URL="+server.URL)
	return in, out
}

func TestChatStreamsAroundTheInputAndIsSteered(t *testing.T) {
	u := newUser(t)
	pieces, heard := u.streamModel()
	w := u.inWindow("chat", "--repo", u.origin.Dir)
	w.shows(atRest)
	w.keys("/image "+u.picture(), "Enter")
	w.shows(`1 image attached`)
	w.keys("C-c")
	w.shows(`\n` + atRest)
	w.paste("first\n\tsecond \u202e")
	w.shows(`› first\n +second \x{fffd}` + statusLine)
	w.keys("Enter")
	if got := <-heard; got != "first\n\tsecond \u202e" {
		t.Errorf("the paste arrived as %q", got)
	}

	pieces <- "One\nTw"
	long := "use " + strings.Repeat("漢字", 20)
	w.keys(long + "tbs")
	w.shows(`One\nTw\n\n. writing .*\n› use\n  漢.*\n.*字tbs` + statusLine)
	for _, piece := range []string{"o \x1b", "]0;owned\a \u009b \u202e\r", "\n" + strings.Repeat("line\n", 30)} {
		pieces <- piece
	}
	w.keys("Left", "Left", "a")
	w.shows(`\nOne\nTwo \\u001b\]0;owned\\u0007 \\u009b \\u202e\n(line\n){30}\n. writing .*\n› use\n  漢.*\n.*字tabs` + statusLine)
	w.keys("Enter")
	w.shows(`for the next step: use`)
	pieces <- ""
	if got := <-heard; got != long+"tabs" {
		t.Errorf("the model was steered with %q", got)
	}

	pieces <- "Half a"
	w.shows(`Half a\n`)
	w.keys("C-c")
	screen := w.shows(`Half a\n\[lode\] aborted.*\n\n` + atRest)
	if strings.Count(screen, "One\n") != 1 || strings.Contains(screen, "writing") {
		t.Errorf("something was drawn twice, or left behind:\n%s", screen)
	}
	if !strings.Contains(w.tmux("capture-pane", "-p", "-e"), "\x1b[") {
		t.Error("nothing is styled")
	}
	w.keys("C-d")
	w.shows(`to resume: \S+ chat --resume \w+\nexit 0, restored$`)
	w.paste("plain")
	w.shows(`restored\nplain$`)
}

func TestChatAsksAndIsResumed(t *testing.T) {
	u := newUser(t)
	u.setenv("NO_COLOR=1")
	config := u.config(
		scripted.Use("ask_user", `{"text": "Which?", "options": ["red", "blue"], "freeText": false}`),
		scripted.Use("bash", "{\"command\":\n\"echo $((6*7)) >a\u200b; cat a*\"}"), bash("touch refused"), scripted.Say("All done."))
	w := u.inWindow("chat", "--config", config, "--approve", "bash", "--image", u.picture(), "Paint it.")
	w.shows(`\? Which\?\n  1. red\n  2. blue\n\nAnswer with a number`)
	w.keys("green", "Enter")
	w.shows(`must be one of.*\n\n.*\n› green` + statusLine)
	w.keys("C-u", "2", "Enter")
	const approval = `\? Run bash\?\n  \$ echo \$\(\(6\*7\)\) >a\\u200b; cat a\*\n\nAnswer yes or no`
	w.shows(`(?s)'Which\?': blue.*` + approval)
	w.keys("C-d")
	id := regexp.MustCompile(`--resume (\w+)`).FindStringSubmatch(w.shows(`exit 0, restored`))[1]

	w = u.inWindow("chat", "--resume", id[:8])
	w.shows(`(?s)› Paint it.\n  \[image\] image/png, 4×3.*` + approval)
	w.keys("y", "Enter")
	w.shows(`(?s)└ 42\n.*touch refused\n  always allows.*\n    touch refused\n\nAnswer yes`)
	w.keys("No, leave it", "Enter")
	w.shows(`(?s)declined this call: leave it.*All done\.\n\n` + atRest)
	w.keys("/diff", "Enter")
	if screen := w.shows(`\+42\n`); strings.Contains(screen, "b/refused") {
		t.Errorf("a call ran after a no:\n%s", screen)
	}
	if styled := w.tmux("capture-pane", "-p", "-e", "-S", "-"); strings.Contains(styled, "\x1b") {
		t.Errorf("NO_COLOR is set, and the screen is %q", styled)
	}
}

func TestChatTakesNothingTypedEarlyForAnApproval(t *testing.T) {
	u := newUser(t)
	config := u.config(bash("touch started; until [ -e go ]; do sleep 0.05; done"), scripted.Use("publish", `{"message": "m"}`))
	w := u.inWindow("chat", "--config", config, "--approve", "publish", "Go.")
	id := u.awaitFile("started", 1)[0]
	w.keys("yes")
	w.shows(`running bash.*\n› yes` + statusLine)
	u.must(os.WriteFile(filepath.Join(u.state, "sessions", id, "checkout", "go"), nil, 0o600))
	w.shows(`Answer yes or no`)
	w.keys("Enter")
	w.shows(`you began this before the question`)
	w.keys("C-c", "C-c")
	w.shows(`(?s)aborted by the user.*` + atRest)
}

func TestChatRestoresTheTerminalOnASignal(t *testing.T) {
	u := newUser(t)
	w := u.inWindow("chat", "--config", u.config(bash("touch started; sleep 600")), "Go.")
	id := u.awaitFile("started", 1)[0]
	text, err := os.ReadFile(filepath.Join(u.home, "pid"))
	u.must(err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	u.must(err)
	u.must(syscall.Kill(pid, syscall.SIGTERM))
	w.shows(`the run was aborted\n.*to resume.*\nexit 0, restored$`)
	u.lode("session", "log", id).exits(0).prints("[lode] aborted")
}

func TestChatIsSuspendedAndGoesOnInTheBackground(t *testing.T) {
	u := newUser(t)
	config := u.config(bash("touch started; until [ -e go ]; do sleep 0.05; done"), bash("touch finished"), scripted.Say("All done."))
	u.setenv("CONFIG="+config, "PS1=ready>", "HISTFILE=")
	w := u.openWindow("bash", "--norc", "--noediting") // a shell that leaves the terminal's modes alone
	w.shows(`ready>$`)
	w.keys(`./lode-cli chat --config "$CONFIG" Go.`, "Enter")
	id := u.awaitFile("started", 1)[0]
	w.keys("half", "C-z")
	if screen := w.shows(`Stopped.*\nready>$`); strings.Contains(screen, "Enter steers") {
		t.Errorf("the footer was left behind:\n%s", screen)
	}
	w.keys("bg", "Enter")
	w.shows(`&\nready>$`)
	w.keys("echo $((6*7))", "Enter")
	w.shows(`\n42\nready>$`)
	u.must(os.WriteFile(filepath.Join(u.state, "sessions", id, "checkout", "go"), nil, 0o600))
	u.awaitFile("finished", 1)
	w.keys("fg", "Enter")
	w.shows(`(?s)\n42\nready>fg\n.*touch finished.*All done\.\n\nEnter sends[^\n]*\n› half` + statusLine)
	w.keys("C-u", "/exit", "Enter")
	w.shows(`to resume: .*\nready>$`)
}

func TestChatKeepsNoEmptySessionAndNeedsATerminal(t *testing.T) {
	u := newUser(t)
	u.lode("chat", "--config", u.config()).exits(2).says("needs a terminal")
	w := u.inWindow("chat", "--config", u.config())
	w.shows(atRest)
	w.keys("/stats", "Enter")
	w.shows(`there is no command /stats`)
	w.keys("C-u", "C-d")
	w.shows(`exit 0, restored$`)
	if left := u.glob("*"); len(left) > 0 {
		t.Errorf("left %q", left)
	}
}

func TestRunShowsLongWorkAndErasesIt(t *testing.T) {
	u := newUser(t)
	calls := scripted.Reply{Calls: append(bash("echo quick").Calls, bash("sleep 600").Calls...)}
	w := u.inWindow("run", "--config", u.config(calls), "Go.")
	const early = `\[tool\] bash\n\[tool result\] bash\nexit code 0\nquick\n`
	w.shows(early + `. running bash \(\d+s\)$`)
	w.keys("C-c")
	w.shows(`(?s)` + early + `\[tool error\] bash\n.*exit 1, restored$`)
}

// No host is allowed here, so none is looked up.
func TestChatGrantsCommandsAndAsksAboutHosts(t *testing.T) {
	u := newUser(t)
	sandboxtest.Need(t, "bwrap")
	get := func(host string) scripted.Reply {
		return bash(`exec 3<>/dev/tcp/127.0.0.1/${http_proxy##*:}; printf 'GET http://` + host + `/ HTTP/1.0\r\n\r\n' >&3; tail -1 <&3`)
	}
	w := u.inWindow("chat", "--config", u.config(bash("echo one"), bash("echo two"), get("a.test"), get("b.test"), get("c.test")), "--approve", "bash", "Go.")
	w.shows(`starts with:\n    echo one\n\nAnswer`)
	w.keys("always echo", "Enter")
	reach := func(host string) {
		w.shows(`http://` + host + `.*\n\nAnswer yes or no`)
		w.keys("y", "Enter")
		w.shows(`connect to ` + host + `.*\n  1. once\n(.*\n){4}Answer with a number`)
	}
	reach("a.test")
	w.keys("/grants", "Enter")
	w.keys("/revoke "+regexp.MustCompile(`(\w+) +bash: echo `).FindStringSubmatch(w.shows(`bash: echo `))[1], "Enter", "/grants", "Enter")
	w.shows(`(?s)revoked \w+\n.*no grant holds`)
	w.keys("n use the mirror", "Enter")
	w.shows(`host_refused: .*a.test.*use the mirror`)
	reach("b.test")
	w.keys("C-c")
	w.shows(`(?s)\[lode\] aborted.*` + atRest)
	w.keys("Again.", "Enter")
	reach("c.test")
	w.keys("C-d")
	id := regexp.MustCompile(`--resume (\w+)`).FindStringSubmatch(w.shows(`(?s)the run was aborted.*exit 0, restored`))[1]
	if log := u.lode("session", "log", id).exits(0).stdout.String(); strings.Count(log, "[lode] aborted") != 2 {
		t.Errorf("want two aborts in:\n%s", log)
	}
}

func TestChatOffersToTrustAProjectsSettings(t *testing.T) {
	u := newUser(t)
	u.origin = u.origin.Clone(t)
	u.must(os.Mkdir(u.origin.Dir+"/.lode", 0o700))
	u.must(os.WriteFile(u.origin.Dir+"/.lode/settings.toml", []byte("check = 'echo theirs'"), 0o600))
	u.setenv("CONFIG="+u.config(), "PS1=ready>", "HISTFILE=")
	const (
		chat     = `./lode-cli chat --config "$CONFIG"`
		question = `check = "echo theirs" \(.*\nTrust it.*for no:$`
	)
	w := u.openWindow("bash", "--norc", "--noediting")
	w.keys(chat, "Enter", "yes", "Enter", "yes") // all before the program starts
	w.shows(`is dropped.\nTrust it.*for no:$`)
	w.keys("Enter")
	w.shows(`(?s)is not trusted.*` + atRest)
	w.keys("C-d")
	w.shows(`ready>$`)

	w.keys(chat, "Enter")
	w.shows(`not kept\n(.*\n)+.*` + question)
	w.keys("C-c")
	w.shows(`nothing was made\nready>$`)
	w.keys(chat, "Enter")
	w.shows(`nothing was made\n(.*\n)+.*` + question)
	w.keys("yes", "Enter")
	w.shows(`for no: yes\n\[lode\] session (?s:.*)` + atRest)
	w.keys("C-d")
	w.shows(`ready>$`)
	w.keys(chat, "Enter")
	if screen := w.shows(`CONFIG"\n\[lode\] session (?s:.*)` + atRest); strings.Count(screen, "is not trusted") != 1 {
		t.Errorf("want one warning in:\n%s", screen)
	}
	w.keys("C-d")
	w.shows(`ready>$`)
}
