package console_test

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"
)

type object = map[string]any

// patience bounds every wait. No test passes or fails by how long it took.
const patience = 3 * time.Minute

// plainHost leads to this machine, but the browser does not trust it as it does localhost.
const plainHost = "console.test"

// A browser is Chromium, driven over the DevTools protocol's pipe, on which
// each message is JSON that ends in a zero byte.
type browser struct {
	cmd     *exec.Cmd
	profile string
	orders  *os.File

	mu      sync.Mutex
	lastID  int
	replies map[int]chan message
	errors  map[string][]string // uncaught exceptions and breaches of the content policy, by tab
}

type message struct {
	ID                int
	SessionID, Method string
	Params, Result    json.RawMessage
	Error             *struct{ Message string }
}

// The tests share one browser, which the first of them starts.
var (
	chromium     *browser
	startBrowser = sync.OnceValue(func() (err error) {
		chromium, err = launch()
		return err
	})
)

func TestMain(m *testing.M) {
	m.Run()
	if chromium != nil {
		chromium.close()
	}
}

// program prefers the Chromium that has no windows of its own, which cost more than the pages in them.
func program() string {
	const shell = "chromium-headless-shell"
	if _, err := exec.LookPath(shell); err == nil {
		return shell
	}
	return "chromium"
}

func launch() (*browser, error) {
	profile, err := os.MkdirTemp("", "chromium")
	theirIn, orders, inErr := os.Pipe()
	answers, theirOut, outErr := os.Pipe()
	if err := cmp.Or(err, inErr, outErr); err != nil {
		return nil, err
	}
	defer theirIn.Close()
	defer theirOut.Close()
	cmd := exec.Command(program(), "--headless", "--remote-debugging-pipe", "--user-data-dir="+profile,
		"--disable-gpu", "--disable-quic", "--no-first-run", "--no-startup-window", "--disable-dev-shm-usage",
		"--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--host-resolver-rules=MAP "+plainHost+" 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server", "--process-per-site")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // or it refuses to start
	}
	cmd.ExtraFiles = []*os.File{theirIn, theirOut}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	b := &browser{cmd: cmd, profile: profile, orders: orders, replies: map[int]chan message{}, errors: map[string][]string{}}
	go b.listen(answers)
	return b, nil
}

func (b *browser) close() {
	if b.call("", "Browser.close", nil, nil) != nil {
		_ = b.cmd.Process.Kill()
	}
	_ = b.cmd.Wait()
	_ = os.RemoveAll(b.profile)
}

func (b *browser) listen(answers *os.File) {
	defer answers.Close()
	for r := bufio.NewReader(answers); ; {
		var m message
		data, err := r.ReadBytes(0)
		if err != nil || json.Unmarshal(data[:len(data)-1], &m) != nil {
			return
		}
		var logged struct{ Entry struct{ Source string } }
		_ = json.Unmarshal(m.Params, &logged) // most messages have none
		b.mu.Lock()
		if reply, awaited := b.replies[m.ID]; awaited {
			reply <- m
			delete(b.replies, m.ID)
		} else if m.Method == "Runtime.exceptionThrown" || logged.Entry.Source == "security" {
			b.errors[m.SessionID] = append(b.errors[m.SessionID], string(m.Params))
		}
		b.mu.Unlock()
	}
}

// call sends an order to a tab, or with no tab to the browser.
func (b *browser) call(tab, method string, params object, result any) error {
	reply := make(chan message, 1)
	b.mu.Lock()
	b.lastID++
	b.replies[b.lastID] = reply
	data, err := json.Marshal(struct {
		ID        int    `json:"id"`
		SessionID string `json:"sessionId,omitzero"`
		Method    string `json:"method"`
		Params    object `json:"params,omitzero"`
	}{b.lastID, tab, method, params})
	b.mu.Unlock()
	if err == nil {
		_, err = b.orders.Write(append(data, 0))
	}
	if err != nil {
		return err
	}
	select {
	case m := <-reply:
		if m.Error != nil {
			return fmt.Errorf("%s: %s", method, m.Error.Message)
		} else if result == nil {
			return nil
		}
		return json.Unmarshal(m.Result, result)
	case <-time.After(patience):
		return errors.New("the browser did not answer " + method)
	}
}

func (b *browser) errorsOf(tab string) []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.errors[tab]
}
