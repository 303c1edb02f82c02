package liaison_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/policy/liaison"
)

const (
	tag     = "5ec2e75ec2e75ec2e7"
	warrant = `{"id":"w1","orgId":"org","tag":"` + tag + `","caveats":[{"kind":"runId","value":"run"},` +
		`{"kind":"budget","value":"10"},{"kind":"resource","value":"conn"},` +
		`{"kind":"capability","provider":"github","action":"repositories.read"},{"kind":"expiresAt","value":"1800000300"}]}`
)

func edit(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

var (
	writeWarrant = edit(warrant, ".read", ".write", `"run"`, `"run2"`, "1800000300", "1800000200")
	writeEntry   = `{"operation":"repositories.write","warrant":` + writeWarrant + `}`
	credentials  = `{"warrant":` + warrant + `,"account":"user/conn","cost":3,"operations":[` + writeEntry + `]}`
)

func decode[T any](t *testing.T, text string) (v T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatal(err)
	}
	return v
}

func TestRepeatedCaveatsGiveTheLeastBudgetAndExpiry(t *testing.T) {
	text := edit(warrant, `]}`, `,{"kind":"budget","value":"7"},{"kind":"budget","value":"99999999999999999999999"},`+
		`{"kind":"expiresAt","value":"18446744073709551615"},{"kind":"resource","value":"later","extra":1}]}`)
	w := decode[liaison.Warrant](t, text)
	got := fmt.Sprintln(w.Provider(), w.Action(), w.Resource(), w.Org(), w.Run(), w.Budget(), w.Expires().Unix())
	if diff := cmp.Diff("github repositories.read conn org run 7 1800000300\n", got) + cmp.Diff(text, string(w.Reveal())); diff != "" {
		t.Error(diff)
	}
}

func TestBadCredentialsAreNamedAndNotQuoted(t *testing.T) {
	withEntry := func(pairs ...string) string { return edit(credentials, writeEntry, edit(writeEntry, pairs...)) }
	for text, want := range map[string]string{
		`[]`:                                  "not a JSON object",
		`{"account":"user/conn"}`:             "warrant is required",
		edit(credentials, `"10"`, `10`):       "wrong JSON type",
		edit(credentials, `"10"`, `"+1"`):     "string of digits",
		edit(credentials, `"10"`, `""`):       "string of digits",
		edit(credentials, "budget", "moon"):   "unknown kind",
		edit(credentials, tag, tag+"zz"):      "hexadecimal",
		edit(credentials, `"run"`, `""`):      "no runId",
		edit(credentials, `"w1"`, "\"\xff\""): "UTF-8",
		edit(credentials, "r/conn", "r/con"):  "account",
		edit(credentials, `:3`, `:-3`):        "cost",
		edit(credentials, `:3`, `:1.5`):       "cost",

		edit(credentials, "1800000300", "18446744073709551616"):  "2^64",
		edit(credentials, `"id":"w1"`, `"id":"a","\u0069d":"b"`): `repeats the key "id"`,
		edit(credentials, writeEntry, writeEntry+","+writeEntry): "twice",
		withEntry(`"org"`, `"other"`):                            "organization",
		withEntry("github", "gitlab"):                            "provider",
		withEntry(`"conn"`, `"conn2"`):                           "connection",
		withEntry(`"operation":"r`, `"operation":"x`):            "action",
	} {
		err := json.Unmarshal([]byte(text), new(liaison.Credentials))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), tag) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestWarrantsDoNotShow(t *testing.T) {
	creds := decode[liaison.Credentials](t, credentials)
	holder := struct {
		Shown  liaison.Credentials
		One    liaison.Warrant
		hidden liaison.Credentials
	}{creds, creds.Primary(), creds}
	var out strings.Builder
	fmt.Fprintf(&out, "%v %+v %#v", holder, holder, holder)
	slog.New(slog.NewJSONHandler(&out, nil)).Info("", "holder", holder)
	if strings.Contains(out.String(), tag) || !strings.Contains(out.String(), `{"Shown":"[redacted]","One":"[redacted]"}`) {
		t.Error(&out)
	}
}

func FuzzWarrant(f *testing.F) {
	for _, seed := range []string{warrant, writeWarrant, `{"a":{"a":"\\\":"},"b":[{"a":1}]}`, `null`, ``} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var w, again liaison.Warrant
		if w.UnmarshalJSON(data) != nil {
			return
		}
		if w.Provider() == "" || w.Action() == "" || w.Resource() == "" || w.Org() == "" || w.Run() == "" {
			t.Error("accepted a warrant that an envelope cannot be made from")
		}
		if err := json.Unmarshal(w.Reveal(), &again); err != nil || string(again.Reveal()) != string(w.Reveal()) || !again.Expires().Equal(w.Expires()) {
			t.Errorf("a revealed warrant does not decode to itself: %v", err)
		}
	})
}

// A broker answers in memory, given each request's body.
type broker func(request string) (status int, body string)

func (b broker) RoundTrip(req *http.Request) (*http.Response, error) {
	request, err := io.ReadAll(req.Body)
	status, body := b(string(request))
	header := http.Header{"Location": {"https://elsewhere.example"}}
	return &http.Response{StatusCode: status, Header: header, Body: io.NopCloser(strings.NewReader(body))}, err
}

func (b broker) route(t *testing.T, opts liaison.Options, source func() string) *liaison.Route {
	opts.HTTPClient = &http.Client{Transport: b}
	client, err := liaison.NewClient("https://broker.example/", opts)
	if err != nil {
		t.Fatal(err)
	}
	return client.Route(func(context.Context) (liaison.Credentials, error) {
		if text := source(); text != "" {
			return decode[liaison.Credentials](t, text), nil
		}
		return liaison.Credentials{}, nil
	})
}

func fixed() string { return credentials }

const relayed = `{"status":429,"headers":{"retry-after":"3"},"body":"7b7d"}`

func TestTheEnvelopeComesFromTheChosenWarrant(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sent string
		route := broker(func(request string) (int, string) { sent = request; return 200, relayed }).route(t, liaison.Options{}, fixed)
		reply, err := route.Do(t.Context(), liaison.Call{Operation: liaison.Write, Payload: []byte(`{"a":"<"}`)})
		want := `{"warrant":` + writeWarrant + `,"now":"946684800","cost":"3","provider":"github","action":"repositories.write",` +
			`"resource":"conn","runId":"run2","orgId":"org","call":{"kind":"connector","account":"user/conn",` +
			`"operation":"repositories.write","resource":[],"payload":"{\"a\":\"<\"}"}}` + "\n"
		wantReply := &liaison.Reply{Status: 429, Header: http.Header{"Retry-After": {"3"}}, Body: []byte("{}")}
		if diff := cmp.Diff(want, sent) + cmp.Diff(wantReply, reply); diff != "" || err != nil {
			t.Error(diff, err)
		}
	})
}

func TestCallsAreMeteredUnlessRefused(t *testing.T) {
	var spent int64
	ctx := policy.WithMeter(t.Context(), func(credits int64) error {
		if spent+credits > 7 {
			return errors.New("over budget")
		}
		spent += credits
		return nil
	})
	var got []string
	for _, status := range []int{200, 403, 200, 200} {
		sent := false
		route := broker(func(string) (int, string) { sent = true; return status, relayed }).route(t, liaison.Options{}, fixed)
		_, _ = route.Do(ctx, liaison.Call{Operation: liaison.Read})
		got = append(got, fmt.Sprint(sent, spent))
	}
	if diff := cmp.Diff([]string{"true 3", "true 3", "true 6", "false 6"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestABrokenRuleIsNamedAndNothingIsSent(t *testing.T) {
	route := broker(func(string) (int, string) { t.Error("sent"); return 200, relayed }).route(t, liaison.Options{}, fixed)
	for want, call := range map[string]liaison.Call{
		`"50%"`:         {Operation: liaison.Read, Selector: []string{"50%"}},
		`".."`:          {Operation: liaison.Read, Selector: []string{".."}},
		"control":       {Operation: liaison.Read, Selector: []string{"a\u0085"}},
		"32 components": {Operation: liaison.Read, Selector: make([]string, 33)},
		`key "b"`:       {Operation: liaison.Read, Payload: []byte(`{"b":[{"b":1},{"b":{},"b":2}]}`)},
		"context: only": {Operation: liaison.Read, Context: &liaison.Context{SessionID: "s", Initiator: "user"}},
		"session id":    {Operation: liaison.Generate, Context: &liaison.Context{SessionID: "a b", Initiator: "user"}},
		"initiator":     {Operation: liaison.Generate, Context: &liaison.Context{SessionID: "s"}},
		"no warrant":    {Operation: liaison.Delete},
	} {
		if _, err := route.Do(t.Context(), call); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %s, got %v", want, err)
		}
	}
}

func TestFailuresAreToldApartAfterOneAttempt(t *testing.T) {
	for _, tt := range []struct {
		status    int
		body      string
		code      string // none if the outcome is unknown
		temporary bool
	}{
		{403, `{"error":"expired"}`, "expired", false},
		{402, `{"error":"budget_unavailable"}`, "budget_unavailable", true},
		{403, `{"error":"bad ` + tag + `"}`, "bad [redacted]", false},
		{500, `{}`, "unknown", false},
		{502, `<html>` + tag, "", false},
		{307, ``, "", false},
		{200, `{"status":200,"headers":{},"body":"xyz"}`, "", false},
		{200, `{}`, "", false},
	} {
		attempts := 0
		route := broker(func(string) (int, string) { attempts++; return tt.status, tt.body }).route(t, liaison.Options{}, fixed)
		_, err := route.Do(t.Context(), liaison.Call{Operation: liaison.Read})
		right := errors.Is(err, liaison.ErrNoReply) && tt.code == ""
		if refusal, ok := errors.AsType[*liaison.Refusal](err); ok {
			right = *refusal == liaison.Refusal{Code: tt.code, Status: tt.status} && refusal.Temporary() == tt.temporary
		}
		if !right || attempts != 1 || strings.Contains(err.Error(), tag) {
			t.Errorf("%d %s: %d attempts, %v", tt.status, tt.body, attempts, err)
		}
	}
}

func TestWaitingForFreshCredentials(t *testing.T) {
	for name, tt := range map[string]struct {
		first      string
		freshAfter time.Duration
		sent       int
		want       string
	}{
		"expired, then refreshed": {credentials, 30 * time.Second, 2, "<nil>"},
		"missing, then refreshed": {"", 30 * time.Second, 1, "<nil>"},
		"never refreshed":         {credentials, time.Hour, 1, "expired; send fresh credentials (none came in 1m0s)"},
	} {
		synctest.Test(t, func(t *testing.T) {
			start, sent, told := time.Now(), 0, 0
			opts := liaison.Options{Wait: time.Minute, Waiting: func(context.Context, error) { told++ }}
			route := broker(func(request string) (int, string) {
				if sent++; strings.Contains(request, tag) {
					return 403, `{"error":"expired"}`
				}
				return 200, relayed
			}).route(t, opts, func() string {
				if time.Since(start) < tt.freshAfter {
					return tt.first
				}
				return edit(credentials, tag, "00")
			})
			_, err := route.Do(t.Context(), liaison.Call{Operation: liaison.Read})
			if !strings.HasSuffix(fmt.Sprint(err), tt.want) || sent != tt.sent || told != 1 || time.Since(start) > time.Minute {
				t.Errorf("%s: sent %d, told %d, after %v: %v", name, sent, told, time.Since(start), err)
			}
		})
	}
}
