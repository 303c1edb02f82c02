package githost_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/lode-agent/lode/repo/githost"
	"github.com/lode-agent/lode/repo/repotest"
)

const beHost = "be-host"

// serveUntilKilled is a second process's main. It prints the URL that it serves.
func serveUntilKilled(dir, upstream string) {
	h, err := githost.Open(context.Background(), dir, githost.Options{Upstream: githost.Upstream{URL: upstream}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(httptest.NewServer(h.Handler(githost.Client{Branch: "session/a"})).URL)
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func TestAnotherProcessIsKilledWhileItLands(t *testing.T) {
	t.Parallel()
	truth := repotest.Bare(t, file("a"))
	h := open(t, following(truth))
	s := h.session(t, viaSocket, "session/a")
	// The upstream takes the push, and then keeps the pusher waiting.
	hook := truth.Dir + "/hooks/post-receive"
	must(t, os.Mkdir(truth.Dir+"/hooks", 0o700))
	must(t, exec.Command("sh", "-c", `printf '#!/bin/sh\n: >taken; exec sleep 600\n' >"$0"; chmod +x "$0"`, hook).Run())

	other := exec.CommandContext(t.Context(), os.Args[0], beHost, h.dir, truth.Dir)
	_, err := other.StdinPipe()
	must(t, err)
	stdout, err := other.StdoutPipe()
	must(t, err)
	must(t, other.Start())
	url, err := bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	accepted := make(chan bool, 1)
	go func() {
		_, ok := s.try(t, "add one; git push "+strings.TrimSpace(url))
		accepted <- ok
	}()
	eventually(t, "the upstream has the commit", func() bool {
		_, err := os.Stat(truth.Dir + "/taken")
		return err == nil
	})

	brief, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	wantText(t, fmt.Sprint(h.Prune(brief, "session/a")), "busy")
	must(t, other.Process.Kill())
	_ = other.Wait()
	if <-accepted || h.main(t) != s.base {
		t.Error("the push was accepted, or landed, before the upstream had answered")
	}

	wantText(t, s.run(t, "git push"), "main already contains")
	h.wantLevel(t, truth)
	wantText(t, h.shown("one"), "one")
	must(t, h.Close())
	if info, err := os.Stat(h.dir + "/main"); err != nil || info.Mode()&0o200 == 0 {
		t.Errorf("the dead host keeps the checkout from being removed: %v", err)
	}
}
