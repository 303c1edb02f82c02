package crashtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/bwrap"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/workspace"
)

// The variables that make the test binary a host.
const (
	dirVar      = "CRASHTEST_DIR"
	sourceVar   = "CRASHTEST_SOURCE"
	lifeVar     = "CRASHTEST_LIFE"
	dieAfterVar = "CRASHTEST_DIE_AFTER_PUSH"
)

func TestMain(m *testing.M) {
	if os.Getenv(dirVar) == "" {
		os.Exit(m.Run())
	}
	if err := host(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

const (
	steps       = 50
	maxKills    = 2
	effectsFile = "effects"
	sessionKey  = "the-session"
)

// publications maps a step to the message of the commit that it makes.
var publications = map[int]string{15: "first", 40: "second"}

// script has 50 steps. It repeats each publish once for every possible kill,
// as a model would after reading that the outcome is unknown.
func script() (replies []scripted.Reply) {
	for step := 0; step < steps-1; step++ {
		if message, ok := publications[step]; ok {
			for range maxKills + 1 {
				replies = append(replies, scripted.Use("publish", map[string]string{"message": message}))
			}
			step += maxKills
			continue
		}
		var reply scripted.Reply
		for k := range 1 + step%3 {
			reply.Calls = append(reply.Calls, scripted.Use("mark", markArgs{fmt.Sprintf("call_%d_%d", step, k)}).Calls...)
		}
		if step%4 == 0 {
			reply.Calls = append(reply.Calls, scripted.Use("read", `{"path": "README.md"}`).Calls...)
		}
		replies = append(replies, reply)
	}
	return append(replies, scripted.Say("done"))
}

type markArgs struct {
	Call string `json:"call"`
}

// config gives sessions a tool, mark, whose every run leaves a line in a file
// outside the engine's care, and a file in the checkout.
func config(ctx context.Context, dir string) (lode.Config, error) {
	backend, err := bwrap.New(ctx)
	if err != nil {
		backend = sandbox.None()
	}
	runner, err := sandbox.New(backend, sandbox.Options{Environ: os.Environ()})
	return lode.Config{
		Dir: filepath.Join(dir, "state"), Model: scripted.New(script()...), Sandbox: runner,
		Toolkits: []lode.Toolkit{{
			Name:   "files",
			Tools:  []string{"mark", "read", "publish"},
			Remote: func(*lode.Env) (repo.Remote, error) { return fatalRemote{repo.Git(repo.GitOptions{})}, nil },
			Open: func(_ context.Context, env *lode.Env) (*lode.Kit, error) {
				mark := lode.NewTool("mark", "Leave a mark.", func(_ context.Context, a markArgs) (string, error) {
					err := appendLine(filepath.Join(dir, effectsFile), a.Call)
					time.Sleep(time.Millisecond) // widens the window between an effect and its result
					return "marked", errors.Join(err, appendLine(filepath.Join(env.Workspace.Root, a.Call), a.Call))
				})
				return &lode.Kit{Tools: []lode.Tool{mark, workspace.Read(env.Workspace), workspace.Publish(env.Checkout)}}, nil
			},
		}},
	}, err
}

func appendLine(name, line string) error {
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(f, line)
	return errors.Join(err, f.Close())
}

// fatalRemote is git, but can kill its process between a push and its record.
type fatalRemote struct{ repo.Remote }

func (r fatalRemote) Push(ctx context.Context, m *repo.Mirror, onto repo.Head, commit string) (repo.Head, error) {
	head, err := r.Remote.Push(ctx, m, onto, commit)
	if err == nil && os.Getenv(dieAfterVar) != "" {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
	return head, err
}

// host runs the script to its end, steering as it goes. It prints a line for
// each entry, and "ack" with each message that the engine has acknowledged.
func host(ctx context.Context) error {
	cfg, err := config(ctx, os.Getenv(dirVar))
	if err != nil {
		return err
	}
	engine, err := lode.Open(ctx, cfg)
	if err != nil {
		return err
	}
	defer engine.Close()
	fmt.Println("open")
	session, err := engine.Create(ctx, lode.Spec{Source: lode.Source{URL: os.Getenv(sourceVar)}, Key: sessionKey})
	if err != nil {
		return err
	}
	status, err := session.Status(ctx)
	if err != nil {
		return err
	}
	send := func(n int) error {
		text := fmt.Sprintf("message-%s-%d", os.Getenv(lifeVar), n)
		_, err := session.Send(ctx, lode.Message{Text: text})
		if err == nil {
			fmt.Println("ack", text)
		}
		return err
	}
	if err := send(0); err != nil {
		return err
	}
	for u, err := range session.Watch(ctx, status.Entries) {
		if err == nil && u.Entry != nil {
			fmt.Println("entry")
			if u.Entry.Index%7 == 6 && u.Entry.Type == lode.EntryResults {
				err = send(u.Entry.Index)
			}
		}
		if err != nil {
			return err
		} else if u.AtRest {
			break
		}
	}
	_, err = session.Wait(ctx)
	return err
}
