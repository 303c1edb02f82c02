package httpapi_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/httpapi"
	"github.com/lode-agent/lode/provider/scripted"
)

func TestEventsResumeStayAliveAndEndOnDrain(t *testing.T) {
	s := serve(t, lode.Config{}, httpapi.Options{KeepAlive: 5 * time.Millisecond}, scripted.Say("hi"))
	session, path := s.session(lode.Spec{})
	_, err := session.Run(t.Context(), "go")
	ok(t, err)
	s.want("GET "+path+"/events", "", 400, "index", "Last-Event-ID", "x")
	resp := s.open("GET "+path+"/events?after=0", "", "Last-Event-ID", "1")
	defer resp.Body.Close()
	schemas := dig(s.doc, "paths", "/v0/sessions/{id}/events", "get", "responses", "200", "content", "text/event-stream", "x-events")
	var seen []string
	for lines := bufio.NewScanner(resp.Body); lines.Scan(); {
		switch field, value, _ := strings.Cut(lines.Text(), ": "); {
		case field == "id" || field == "event":
			seen = append(seen, value)
		case field == "data":
			ok(t, s.validate(dig(schemas, seen[len(seen)-1]), value))
		case value == "keep-alive" && slices.Contains(seen, "rest"):
			s.api.Drain()
		}
	}
	if got, want := strings.Join(seen, " "), "2 entry 3 entry rest failure"; got != want {
		t.Errorf("events = %s, want %s", got, want)
	}
	s.want("GET /_ready", "", 503, "shutting down")
	s.want("POST "+path+"/messages", `{"text": "x"}`, 503, "shutting down")
	s.want("GET "+path, "", 200, "")
}

func TestAPollWaitsAMinuteAtMostAndEndsOnDrain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine, err := lode.Open(t.Context(), lode.Config{Model: scripted.New(scripted.Use("hold", "{}")), Tools: []lode.Tool{hold}})
		ok(t, err)
		defer engine.Close()
		session, err := engine.Create(t.Context(), lode.Spec{Message: "go"})
		ok(t, err)
		api := httpapi.New(engine, httpapi.Options{})
		time.AfterFunc(70*time.Second, api.Drain)
		for _, want := range []time.Duration{time.Minute, 10 * time.Second} {
			start, w := time.Now(), httptest.NewRecorder()
			api.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "http://localhost/v0/sessions/"+session.ID()+"/messages?after=3&wait=999", nil))
			if got := time.Since(start); got != want || !strings.Contains(w.Body.String(), `"running":true`) {
				t.Errorf("after %v, want %v: %s", got, want, w.Body)
			}
		}
	})
}

// A stalled writer stands in for a client that reads nothing after the header.
type stalled struct {
	*httptest.ResponseRecorder
	stuck, released chan struct{}
}

func (w stalled) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	close(w.stuck)
	<-w.released
	return 0, io.ErrClosedPipe
}

func TestAStalledReaderHoldsUpNoRun(t *testing.T) {
	s := serve(t, lode.Config{}, httpapi.Options{})
	session, path := s.session(lode.Spec{Message: "go"})
	w, done := stalled{httptest.NewRecorder(), make(chan struct{}), make(chan struct{})}, make(chan struct{})
	go func() {
		defer close(done)
		defer func() { _ = recover() }() // http.ErrAbortHandler
		s.api.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "http://localhost"+path+"/events", nil))
	}()
	<-w.stuck
	for range 20 {
		_, err := session.Run(t.Context(), "again")
		ok(t, err)
	}
	close(w.released)
	<-done
}

// BenchmarkPollWake times from just before an entry is stored, so with its
// sync, until a client that was waiting has read it.
func BenchmarkPollWake(b *testing.B) {
	envs := make(chan *lode.Env, 1)
	kit := lode.Toolkit{Name: "k", Open: func(_ context.Context, env *lode.Env) (*lode.Kit, error) { envs <- env; return nil, nil }}
	s := serve(b, lode.Config{Toolkits: []lode.Toolkit{kit}}, httpapi.Options{}, scripted.Use("hold", "{}"))
	_, path := s.session(lode.Spec{Message: "go"})
	env := <-envs
	s.raw("GET "+path+"/messages?after=2&wait=60", "")
	var took []time.Duration
	for next := 3; b.Loop(); next++ {
		emitted := make(chan time.Time, 1)
		time.AfterFunc(2*time.Millisecond, func() { // by when the poll is waiting
			emitted <- time.Now()
			_ = env.Emit("tick", "") // a failure shows below
		})
		_, page := s.raw(fmt.Sprintf("GET %s/messages?after=%d&wait=5", path, next), "")
		if took = append(took, time.Since(<-emitted)); !strings.Contains(page, "tick") {
			b.Fatal(page)
		}
	}
	slices.Sort(took)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(took[len(took)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(took[len(took)*99/100].Seconds()*1000, "p99-ms")
}

func TestAClientThatAcceptsNoWriteIsDropped(t *testing.T) {
	s := serve(t, lode.Config{}, httpapi.Options{})
	session, path := s.session(lode.Spec{})
	api, dropped := httpapi.New(s.engine, httpapi.Options{ClientTimeout: 50 * time.Millisecond}), make(chan struct{})
	listener := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer close(dropped)
		api.ServeHTTP(w, r)
	}))
	listener.Config.ConnContext = func(ctx context.Context, c net.Conn) context.Context {
		_ = c.(*net.TCPConn).SetWriteBuffer(4096) // so that one message fills the connection
		return ctx
	}
	listener.Start()
	defer listener.Close()
	conn, err := net.Dial("tcp", listener.Listener.Addr().String())
	ok(t, err)
	defer conn.Close()
	ok(t, conn.(*net.TCPConn).SetReadBuffer(4096))
	_, err = fmt.Fprintf(conn, "GET %s/events HTTP/1.1\r\nHost: localhost\r\n\r\n", path)
	ok(t, err)
	_, err = session.Run(t.Context(), strings.Repeat("x", lode.MaxMessageBytes))
	ok(t, err)
	select {
	case <-dropped:
	case <-time.After(30 * time.Second):
		t.Error("the stream is still open")
	}
}
