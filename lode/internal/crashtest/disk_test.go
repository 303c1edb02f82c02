package crashtest

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider/scripted"
)

const smallDiskVar = "CRASHTEST_SMALL_DISK"

func TestFullDisk(t *testing.T) {
	disk := os.Getenv(smallDiskVar)
	if disk == "" {
		runOnSmallDisk(t)
		return
	}
	ctx := t.Context()
	ballast := filepath.Join(disk, "ballast")
	long := strings.Repeat("x", 16<<10) // more than the free end of a block

	fills := 0
	fill := lode.NewTool("fill", "Fill the disk.", func(context.Context, struct{}) (string, error) {
		fills++
		if err := os.WriteFile(ballast, make([]byte, 2<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
			t.Errorf("filling the disk: %v", err)
		}
		return long, nil
	})
	model := scripted.New(scripted.Use("fill", nil), scripted.Say("done"))
	engine, err := lode.Open(ctx, lode.Config{Dir: filepath.Join(disk, "state"), Model: model, Tools: []lode.Tool{fill}})
	must(t, err)
	defer engine.Close()
	session, err := engine.Create(ctx, lode.Spec{})
	must(t, err)

	if _, err := session.Run(ctx, "before"); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("Run that fills the disk = %v, want ENOSPC", err)
	}
	if _, err := session.Send(ctx, lode.Message{Text: long}); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("Send to a full disk = %v, want ENOSPC", err)
	}
	if _, err := engine.Create(ctx, lode.Spec{}); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("Create on a full disk = %v, want ENOSPC", err)
	}
	if _, err := session.Status(ctx); err != nil {
		t.Errorf("Status on a full disk: %v", err)
	}

	must(t, os.Remove(ballast))
	result, err := session.Run(ctx, "after")
	if err != nil || result.Text != "done" || fills != 1 {
		t.Fatalf("Run with room again = %q, %v after %d fills; want done after 1", result.Text, err, fills)
	}
	page, err := session.Log(ctx, lode.LogQuery{})
	must(t, err)
	var got []string
	for _, e := range page.Entries {
		if e.Type == lode.EntryUser {
			got = append(got, e.Text)
		} else if e.Type == lode.EntryResults && e.Results[0].Content == long { // stored from the reserve
			got = append(got, "result")
		}
	}
	if diff := cmp.Diff([]string{"before", "result", "after"}, got); diff != "" {
		t.Errorf("the log (-want +got):\n%s", diff)
	}
}

// runOnSmallDisk runs the test again where a file system of 1 MiB is mounted.
func runOnSmallDisk(t *testing.T) {
	t.Helper()
	sandboxtest.Need(t, "bwrap")
	disk := t.TempDir()
	cmd := exec.CommandContext(t.Context(), "bwrap", "--dev-bind", "/", "/", "--size", "1048576", "--tmpfs", disk,
		os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), smallDiskVar+"="+disk)
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS") {
		t.Fatalf("%v\n%s", err, out)
	}
}
