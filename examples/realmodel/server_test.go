//go:build realmodel

package realmodel

import (
	"flag"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

var (
	serverPath  = flag.String("server", "llama-server", "llama.cpp's server")
	weightsPath = flag.String("weights", "", "the model, as a GGUF file")
)

// startServer starts llama-server on loopback, and returns its URL once the model is loaded.
func startServer(t *testing.T) string {
	t.Helper()
	log := must(os.Create(filepath.Join(t.TempDir(), "log")))(t)
	port := freePort(t)
	cmd := exec.CommandContext(t.Context(), *serverPath, "--model", *weightsPath,
		"--host", "127.0.0.1", "--port", port, "--threads", "1", "--parallel", "1", "--ctx-size", "2048",
		"--temp", "0", "--jinja", "--chat-template-file", "testdata/chat.jinja")
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // killed when the test ends
		close(exited)
	}()
	t.Cleanup(func() {
		<-exited
		_ = log.Close()
		if t.Failed() {
			t.Logf("llama-server:\n%s", must(os.ReadFile(log.Name()))(t))
		}
	})

	url := "http://127.0.0.1:" + port
	for deadline := time.After(3 * time.Minute); !healthy(t, url); {
		select {
		case <-exited:
			t.Fatal("llama-server exited")
		case <-deadline:
			t.Fatal("llama-server did not load the model")
		case <-time.After(100 * time.Millisecond):
		}
	}
	return url
}

func freePort(t *testing.T) string {
	t.Helper()
	listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))(t)
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

func healthy(t *testing.T, url string) bool {
	t.Helper()
	response, err := http.DefaultClient.Do(must(http.NewRequestWithContext(t.Context(), http.MethodGet, url+"/health", nil))(t))
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}
