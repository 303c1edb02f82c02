package tickets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/go-cmp/cmp"
)

func TestMain(m *testing.M) {
	if dir := os.Getenv("LODE_TEST_HOLD_TURN"); dir != "" {
		if _, err := Dir(dir).TakeTurn(context.Background(), "k"); err == nil {
			fmt.Print("x")
			_, _ = io.Copy(io.Discard, os.Stdin)
		}
		return
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantNoTickets(t *testing.T, dir Dir) {
	t.Helper()
	if left, _ := filepath.Glob(filepath.Join(string(dir), "*"+suffix)); len(left) > 0 {
		t.Errorf("left behind: %q", left)
	}
}

func TestTurnsComeInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := Dir(filepath.Join(t.TempDir(), "turns"))
		aborted, abort := context.WithCancel(t.Context())
		events := make(chan string, 10)
		for i, ctx := range []context.Context{t.Context(), aborted, t.Context(), t.Context()} {
			go func() {
				release, err := dir.TakeTurn(ctx, "k")
				if events <- fmt.Sprint(i, " ", err); err == nil {
					time.Sleep(time.Second / 2)
					events <- fmt.Sprint(i, " ends")
					release()
				}
			}()
			synctest.Wait()
		}
		release, err := dir.TakeTurn(t.Context(), "another")
		must(t, err)
		release()
		abort()
		want := []string{"0 <nil>", "1 context canceled", "0 ends", "2 <nil>", "2 ends", "3 <nil>", "3 ends"}
		var got []string
		for range want {
			got = append(got, <-events)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
		synctest.Wait()
		wantNoTickets(t, dir)
	})
}

func TestATurnLastsWhileItsHolderRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := Dir(t.TempDir())
		stopped := flock.New(filepath.Join(string(dir), "k-stopped"+suffix))
		must(t, stopped.Lock())
		defer stopped.Close()
		must(t, os.Chtimes(stopped.Path(), time.Time{}, time.Now()))
		start := time.Now()
		release, err := dir.TakeTurn(t.Context(), "k")
		must(t, err)
		defer release()
		if waited := time.Since(start); waited != silence {
			t.Errorf("waited %v for a stopped process, want %v", waited, silence)
		}

		ctx, cancel := context.WithTimeout(t.Context(), 2*silence)
		defer cancel()
		if _, err := dir.TakeTurn(ctx, "k"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("beside a running holder: %v", err)
		}
	})
}

func TestAKilledHolderFreesItsTurn(t *testing.T) {
	dir := Dir(t.TempDir())
	holder := exec.Command(os.Args[0])
	holder.Env = append(os.Environ(), "LODE_TEST_HOLD_TURN="+string(dir))
	_, err := holder.StdinPipe()
	must(t, err)
	out, err := holder.StdoutPipe()
	must(t, err)
	must(t, holder.Start())
	_, err = out.Read(make([]byte, 1))
	must(t, err)
	ticket, earlier, err := dir.issue(t.Context(), "k")
	must(t, errors.Join(err, ticket.Close(), holder.Process.Kill()))
	_ = holder.Wait()
	if len(earlier) != 1 || isLocked(earlier[0]) {
		t.Errorf("the tickets before are %q, want the holder's, unlocked", earlier)
	}
	release, err := dir.TakeTurn(t.Context(), "k")
	must(t, err)
	release()
	wantNoTickets(t, dir)
}
