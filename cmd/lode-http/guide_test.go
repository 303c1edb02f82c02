package main_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

// A recipe is a command of the guide, and the output that the guide shows.
type recipe struct{ command, output string }

// recipesOf takes an sh block for one silent command, and a console block for a transcript.
func recipesOf(page string) (recipes []recipe) {
	for _, block := range regexp.MustCompile("(?ms)^```(sh|console)\n(.*?)^```$").FindAllStringSubmatch(page, -1) {
		if block[1] == "sh" {
			recipes = append(recipes, recipe{command: block[2]})
			continue
		}
		for _, step := range strings.Split("\n"+block[2], "\n$ ")[1:] {
			command, output, _ := strings.Cut(step, "\n")
			recipes = append(recipes, recipe{command, strings.TrimSpace(output)})
		}
	}
	return recipes
}

// matches lets ids differ, and … stand for some lines or for a part of one.
func (r recipe) matches(got string) bool {
	pattern := regexp.MustCompile(`[0-9a-f]{32,}`).ReplaceAllString(regexp.QuoteMeta(r.output+"\n"), `[0-9a-f]{32,}`)
	pattern = regexp.MustCompile(`(?m)^…\n`).ReplaceAllString(pattern, `(.*\n)*`)
	return regexp.MustCompile(`\A` + strings.ReplaceAll(pattern, "…", ".+") + `\z`).MatchString(strings.TrimSpace(got) + "\n")
}

// A shell is one bash, so that variables and functions last from recipe to recipe.
type shell struct {
	t   *testing.T
	in  io.Writer
	out *os.File
	buf *bufio.Reader
}

func startShell(t *testing.T) *shell {
	home := t.TempDir()
	must(t, os.WriteFile(filepath.Join(home, ".gitconfig"), []byte("[user]\nname = Reader\nemail = reader@example.com\n"), 0o600))
	cmd := exec.Command("bash")
	cmd.Dir, cmd.SysProcAttr = t.TempDir(), &syscall.SysProcAttr{Setpgid: true}
	cmd.Env = []string{
		"HOME=" + home, "PATH=" + filepath.Dir(binary) + ":" + os.Getenv("PATH"),
		"LODE_PORT=0", "LODE_SANDBOX=" + sandboxtest.Runner(t).Info().Backend,
	}
	in, err := cmd.StdinPipe()
	must(t, err)
	out, theirs, err := os.Pipe()
	must(t, err)
	defer theirs.Close()
	cmd.Stdout, cmd.Stderr = theirs, theirs
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // the shell, and whatever it left running
		_ = cmd.Wait()
		out.Close()
	})
	return &shell{t, in, out, bufio.NewReader(out)}
}

// exchange types the input, and reads the output up to a byte.
func (s *shell) exchange(input string, end byte) string {
	_, err := fmt.Fprintln(s.in, input)
	must(s.t, err)
	must(s.t, s.out.SetReadDeadline(time.Now().Add(3*patience)))
	output, err := s.buf.ReadString(end)
	if err != nil {
		s.t.Fatalf("%s: %v, after:\n%s", input, err, output)
	}
	return output[:len(output)-1]
}

func (s *shell) run(command string) string {
	return s.exchange("{ "+command+"\n} </dev/null; printf '\\0'", 0)
}

// onTerminal returns the screen of a command once it is the recipe's, or else the last one seen.
func (s *shell) onTerminal(r recipe) (screen string) {
	dir, err := os.MkdirTemp("", "tmux") // a socket's path must be short
	must(s.t, err)
	defer os.RemoveAll(dir)
	tmux := "tmux -u -f /dev/null -S " + filepath.Join(dir, "socket")
	s.run(tmux + " new-session -d -x 100 -y 40 " + r.command)
	defer s.run(tmux + " kill-server")
	for deadline := time.Now().Add(patience); !r.matches(screen) && time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		screen = s.run(tmux + " capture-pane -p")
	}
	s.run(tmux + " set exit-empty off \\; send-keys C-d; while " + tmux + " has-session 2>/dev/null; do sleep 0.05; done")
	return screen
}

func TestTheGuideIsTrue(t *testing.T) {
	t.Parallel()
	sandboxtest.Need(t, "git", "bash", "curl", "jq", "tmux")
	must(t, build())
	must(t, buildCLI())
	sh := startShell(t)

	const guidePort = ":8080"
	var port string // the test's own server's
	for _, r := range recipesOf(read(t, "../../docs/guide.md")) {
		var got string
		switch {
		case strings.HasSuffix(r.command, "&"):
			got = sh.exchange(r.command, '\n')
			port = strings.TrimPrefix(got, "lode listening on ")
			got = strings.Replace(got, port, guidePort, 1)
		case strings.HasPrefix(r.command, "lode-cli chat "):
			got = sh.onTerminal(r)
		case strings.Contains(r.command, guidePort) && port == "":
			t.Fatalf("no server has been started for %s", r.command)
		default:
			got = sh.run(strings.ReplaceAll(r.command, guidePort, port))
		}
		if !r.matches(got) {
			t.Fatalf("$ %s\n%s\n\nbut the guide shows:\n%s", r.command, got, r.output)
		}
	}
	equal(t, "the server's exit code", sh.run("kill %%; wait $!; echo $?"), "0\n")
}
