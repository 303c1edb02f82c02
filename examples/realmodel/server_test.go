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
	llamaPath   = flag.String("llama-server", "llama-server", "llama.cpp's server")
	ollamaPath  = flag.String("ollama", "ollama", "Ollama's program")
	weightsPath = flag.String("weights", "", "the model, as a GGUF file")
)

const modelName = "granite"

// A server is running on loopback. It has one thread, and a temperature of 0.
type server struct {
	baseURL     string
	window      int    // which is neither the model's own 32,768 nor a default of lode's
	forcesTools bool   // whether it can make the model call one
	smallModel  string // one to overflow, since Ollama reads a whole window's worth before it answers
}

// startLlamaCpp has two slots, each of which gets half of the context.
func startLlamaCpp(t *testing.T) server {
	t.Helper()
	port := freePort(t)
	url := "http://127.0.0.1:" + port
	serve(t, url+"/health", exec.CommandContext(t.Context(), *llamaPath, "--model", *weightsPath, "--host", "127.0.0.1", "--port", port,
		"--threads", "1", "--temp", "0", "--parallel", "2", "--ctx-size", "10240"))
	return server{baseURL: url + "/v1", window: 5120, forcesTools: true, smallModel: modelName}
}

// startOllama leaves the model unloaded, with the window that Ollama gives it by default.
func startOllama(t *testing.T) server {
	t.Helper()
	home, host := t.TempDir(), "127.0.0.1:"+freePort(t)
	ollama := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), *ollamaPath, args...)
		cmd.Env = []string{"HOME=" + home, "OLLAMA_HOST=" + host, "OLLAMA_NO_CLOUD=1"}
		return cmd
	}
	serve(t, "http://"+host, ollama("serve"))

	modelfile := filepath.Join(home, "Modelfile")
	template := string(must(os.ReadFile("testdata/Modelfile"))(t))
	for name, more := range map[string]string{modelName: "", "small:v1": "PARAMETER num_ctx 256\n"} {
		write(t, modelfile, "FROM "+*weightsPath+"\n"+more+template)
		if out, err := ollama("create", name, "--file", modelfile).CombinedOutput(); err != nil {
			t.Fatalf("ollama create: %v: %s", err, out)
		}
	}
	return server{baseURL: "http://" + host + "/v1", window: 4096, smallModel: "small:v1"}
}

// serve runs a server until the test ends, and returns once healthURL answers.
func serve(t *testing.T, healthURL string, cmd *exec.Cmd) {
	t.Helper()
	name := filepath.Base(cmd.Path)
	log := must(os.Create(filepath.Join(t.TempDir(), "log")))(t)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // so that Ollama ends its child too
	cmd.WaitDelay = 30 * time.Second
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // interrupted when the test ends
		close(exited)
	}()
	t.Cleanup(func() {
		<-exited
		_ = log.Close()
		if text := must(os.ReadFile(log.Name()))(t); t.Failed() {
			t.Logf("the end of %s's log:\n%s", name, text[max(len(text)-3000, 0):])
		}
	})

	for deadline := time.After(3 * time.Minute); !healthy(t, healthURL); {
		select {
		case <-exited:
			t.Fatalf("%s exited", name)
		case <-deadline:
			t.Fatalf("%s did not start", name)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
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
	response, err := http.DefaultClient.Do(must(http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil))(t))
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
