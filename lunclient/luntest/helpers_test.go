package luntest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const granted = `"policy": {"effects": ["Trace", "Error"], "domains": []}, "binding": {"org_id": "o", "user_id": "u"}`

// send makes a request such as "GET /_health", with the server's token.
func send(t *testing.T, s *Server, request, body string) (int, string) {
	t.Helper()
	code, text, err := try(t, s, s.opts.Token, request, body)
	if err != nil {
		t.Fatal(err)
	}
	return code, text
}

func try(t *testing.T, s *Server, token, request, body string) (int, string, error) {
	t.Helper()
	method, path, _ := strings.Cut(request, " ")
	req, err := http.NewRequestWithContext(t.Context(), method, s.URL+path, strings.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := s.http.Client().Do(req)
	if err != nil {
		return 0, "", err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	return resp.StatusCode, string(text), err
}

// expect checks a reply's status, and that its body has a fragment.
func expect(t *testing.T, s *Server, request, body string, want int, fragment string) string {
	t.Helper()
	code, text := send(t, s, request, body)
	if code != want || !strings.Contains(text, fragment) {
		t.Errorf("%s %.300s\n got %d %.600s\nwant %d with %s", request, body, code, text, want, fragment)
	}
	return text
}

func decode[T any](t *testing.T, text string) (v T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatalf("%v in %.600s", err, text)
	}
	return v
}

func sameJSON(t *testing.T, got, want string) {
	t.Helper()
	g, gotErr := parse([]byte(got))
	w, wantErr := parse([]byte(want))
	if diff := cmp.Diff(w.tree, g.tree); diff != "" || gotErr != nil || wantErr != nil {
		t.Errorf("got %.600s (%v, %v); -want +got:\n%s", got, gotErr, wantErr, diff)
	}
}

func submit(t *testing.T, s *Server, request string) string {
	t.Helper()
	return decode[status](t, expect(t, s, "POST /v0/builds", request, http.StatusAccepted, `"diagnostics":[]`)).ID
}

// await polls a build until it is in the given state.
func await(t *testing.T, s *Server, id, state string) status {
	t.Helper()
	for ; ; time.Sleep(20 * time.Millisecond) {
		_, text := send(t, s, "GET /v0/builds/"+id, "")
		switch got := decode[status](t, text); got.State {
		case state:
			return got
		case ready, failed, "":
			t.Fatalf("want state %s, got %s", state, text)
		}
	}
}

func warrantJSON(org, provider, action string, expires time.Time) string {
	return fmt.Sprintf(`{"id": "w", "orgId": %q, "tag": "00ff", "caveats": [
		{"kind": "runId", "value": "r"}, {"kind": "budget", "value": "10"}, {"kind": "resource", "value": "c"},
		{"kind": "capability", "provider": %q, "action": %q}, {"kind": "expiresAt", "value": "%d"}]}`,
		org, provider, action, expires.Unix())
}

func credentialsJSON(org, action string, ttl time.Duration) string {
	return `{"account": "u/c", "warrant": ` + warrantJSON(org, "github", action, time.Now().Add(ttl)) + `}`
}
