package crashtest

import (
	"context"
	"errors"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/httpapi"
	"github.com/lode-agent/lode/provider/scripted"
)

func TestControlWorksOnAFullDisk(t *testing.T) {
	disk := os.Getenv(smallDiskVar)
	if disk == "" {
		runOnSmallDisk(t)
		return
	}
	ctx, state, crashed := t.Context(), filepath.Join(disk, "state"), filepath.Join(disk, "crashed")
	started := make(chan struct{})
	wait := lode.NewTool("wait", "Wait.", func(ctx context.Context, _ struct{}) (string, error) {
		close(started)
		<-ctx.Done()
		return "", ctx.Err()
	})
	open := func(dir string, model *scripted.Model) (*lode.Engine, func(request, body string, status int, text string)) {
		engine, err := lode.Open(ctx, lode.Config{Dir: dir, Model: model, Tools: []lode.Tool{wait}})
		must(t, err)
		t.Cleanup(func() { engine.Close() })
		handler := httpapi.New(engine, httpapi.Options{})
		return engine, func(request, body string, status int, text string) {
			t.Helper()
			method, path, _ := strings.Cut(request, " ")
			w, r := httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, method, "http://localhost"+path, strings.NewReader(body))
			r.Header.Set("Content-Type", "application/json")
			if handler.ServeHTTP(w, r); w.Code != status || !strings.Contains(w.Body.String(), text) {
				t.Fatalf("%s = %d %.500s, want %d with %q", request, w.Code, w.Body, status, text)
			}
		}
	}
	fill := func() {
		ballast, err := os.OpenFile(filepath.Join(disk, "ballast"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		must(t, err)
		defer ballast.Close()
		if _, err := ballast.Write(make([]byte, 2<<20)); !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("filling the disk: %v", err)
		}
	}

	engine, expect := open(state, scripted.New(scripted.Use("wait", nil)))
	session, err := engine.Create(ctx, lode.Spec{Message: "start"})
	must(t, err)
	path := "/v0/sessions/" + session.ID()
	<-started
	// The end of the run logs this, which is more than the free end of a block.
	_, err = session.Send(ctx, lode.Message{Text: strings.Repeat("x", 8<<10) + "acknowledged"})
	must(t, err)
	must(t, os.CopyFS(crashed, os.DirFS(state))) // what a killed host would leave
	expect("GET /_ready", "", 200, "")

	fill()
	expect("GET /_ready", "", 503, "disk_full")
	must(t, session.Abort(ctx))
	if result, err := session.Wait(ctx); result.Reason != lode.EventAborted {
		t.Fatalf("Wait = %+v, %v; want an abort", result, err)
	}
	expect("GET "+path+"/messages", "", 200, "acknowledged")
	expect("POST "+path+"/messages", `{"text":"more"}`, 503, "disk is full")

	fill()
	_, expect = open(crashed, scripted.New(scripted.Say("done")))
	expect("GET "+path, "", 200, `"idle"`)
	fill()
	expect("GET /v0/sessions", "", 200, session.ID())
	expect("GET "+path+"/messages", "", 200, "acknowledged")
	must(t, session.Delete(ctx))
	expect("GET /_ready", "", 503, "disk_full")

	must(t, os.Remove(filepath.Join(disk, "ballast")))
	expect("GET /_ready", "", 200, "")
	expect("POST "+path+"/messages", `{"text":"more"}`, 202, "")
}
