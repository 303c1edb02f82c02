package githost_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lode-agent/lode/repo/githost"
)

func packet(data string) string { return fmt.Sprintf("%04x%s", len(data)+4, data) }

func pushOf(commit string) string {
	return packet(strings.Repeat("0", 40)+" "+commit+" refs/heads/session/raw\x00report-status side-band-64k") + "0000"
}

func gitRequest(t *testing.T, method, url string, body io.Reader) *http.Request {
	r, err := http.NewRequestWithContext(t.Context(), method, url, body)
	must(t, err)
	r.Header.Set("Content-Type", "application/x-"+strings.TrimPrefix(r.URL.Path, "/")+"-request")
	return r
}

func TestALinkNeedsItsSecretAndEnds(t *testing.T) {
	t.Parallel()
	h := open(t, githost.Options{})
	s := h.session(t, viaBwrap, "session/a")
	out, _ := s.try(t, "add one; LODE_GIT_SECRET=wrong git push")
	wantText(t, out, "lode: this socket belongs to another session")
	if h.main(t) != s.base {
		t.Error("a wrong secret was served")
	}

	secret := s.run(t, "echo $LODE_GIT_SECRET")
	if out := s.run(t, "export GIT_TRACE=1 GIT_TRACE_PACKET=1; git push -v; git remote show origin; git config --list"); strings.Contains(out, secret) {
		t.Errorf("git printed the secret:\n%s", out)
	}
	wantInNoFile(t, s.dir, secret)

	must(t, s.link.Close())
	if _, err := os.Stat(s.link.Sockets[0]); err == nil {
		t.Error("the socket is still there")
	}
	out, _ = s.try(t, "git fetch")
	wantText(t, out, "lode: the repository is out of reach")
}

func TestAServersTimeoutsDoNotCutATransfer(t *testing.T) {
	t.Parallel()
	h := open(t, githost.Options{})
	server := httptest.NewUnstartedServer(h.Handler(githost.Client{Branch: "session/a"}))
	server.Config.ReadHeaderTimeout, server.Config.IdleTimeout, server.Config.ReadTimeout = time.Minute, time.Minute, time.Nanosecond
	server.Start()
	defer server.Close()
	h.session(t, viaSocket, "session/a").run(t, "head -c 100000 /dev/urandom >big; git add big; git commit -qm Big; git push "+server.URL+" HEAD")
}

func TestAStalledUploadHoldsUpNeitherOthersNorClose(t *testing.T) {
	t.Parallel()
	h := open(t, githost.Options{})
	server := httptest.NewServer(h.Handler(githost.Client{Branch: "session/raw"}))
	defer server.Close()
	body, stall := io.Pipe()
	defer stall.Close()
	request := gitRequest(t, http.MethodPost, server.URL+"/git-receive-pack", io.MultiReader(strings.NewReader(pushOf(h.main(t))+"PACK"), body))
	go func() {
		if reply, err := server.Client().Do(request); err == nil {
			reply.Body.Close()
		}
	}()
	eventually(t, "the upload has begun", func() bool {
		uploads, _ := filepath.Glob(h.dir + "/run/*/upload*")
		return len(uploads) > 0
	})
	h.session(t, viaSocket, "session/a").run(t, "add one; git push")
	must(t, h.Close())
	if _, err := h.Attach(githost.Client{}); err == nil {
		t.Error("a closed host made a link")
	}
}

func TestRequestsThatGitWouldNotSend(t *testing.T) {
	t.Parallel()
	h := open(t, githost.Options{})
	main, unknown := h.main(t), strings.Repeat("1", 40)
	const emptyPack = "PACK\x00\x00\x00\x02\x00\x00\x00\x00\x02\x9d\x08\x82\x3b\xd8\xa8\xea\xb5\x10\xad\x6a\xc7\x5c\x82\x3c\xfd\x3e\xd3\x1e"
	serve := func(r *http.Request) string {
		w := httptest.NewRecorder()
		h.Handler(githost.Client{Branch: "session/raw"}).ServeHTTP(w, r)
		return fmt.Sprintf("[%d] %s", w.Code, w.Body)
	}
	for _, c := range []struct{ method, path, body, want string }{
		{"GET", "/info/refs", "", "[404]"},
		{"GET", "/config", "", "[404]"},
		{"GET", "/git-receive-pack", "", "[405]"},
		{"POST", "/git-receive-pack", "hello", "[400] lode: not a git request"},
		{"POST", "/git-receive-pack", packet("a b c") + "0000", "[400] lode: not a git request"},
		{"POST", "/git-upload-pack", strings.Repeat("x", 4<<20+1), "[400] lode: the request is larger"},
		{"POST", "/git-receive-pack", pushOf(main) + "PACK", "checks of the objects failed"},
		{"POST", "/git-receive-pack", pushOf(unknown) + emptyPack, "checks of the objects failed"},
		{"POST", "/git-receive-pack", strings.TrimSuffix(pushOf(main), "0000") + pushOf(main), "more than once"},
		{"POST", "/git-receive-pack", pushOf(main) + emptyPack, "ok refs/heads/session/raw"},
	} {
		wantText(t, serve(gitRequest(t, c.method, c.path, strings.NewReader(c.body))), c.want)
	}

	form := gitRequest(t, http.MethodPost, "/git-receive-pack", strings.NewReader("0000"))
	form.Header.Set("Content-Type", "text/plain")
	wantText(t, serve(form), "[415]")

	var zipped bytes.Buffer
	zip := gzip.NewWriter(&zipped)
	fmt.Fprint(zip, packet("want "+main+"\n")+"0000"+packet("done\n"))
	must(t, zip.Close())
	fetch := gitRequest(t, http.MethodPost, "/git-upload-pack", &zipped)
	fetch.Header.Set("Content-Encoding", "gzip")
	wantText(t, serve(fetch), "[200]", "PACK")
}

func TestHTTPServesBothProtocolVersions(t *testing.T) {
	t.Parallel()
	s := open(t, githost.Options{}).session(t, viaHTTP, "")
	for _, version := range []string{"0", "2"} {
		out := s.run(t, "GIT_TRACE_PACKET=1 git -c protocol.version="+version+" clone $(git remote get-url origin) v"+version+"; test -f v"+version+"/index.md")
		if strings.Contains(out, "version 2") != (version == "2") {
			t.Errorf("version %s:\n%s", version, out)
		}
	}
}
