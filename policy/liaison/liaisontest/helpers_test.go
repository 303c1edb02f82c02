package liaisontest_test

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/lode-agent/lode/policy/liaison/liaisontest"
)

// envelope writes a call under the primary warrant of the credentials.
// The selector's components are separated by slashes.
func envelope(credentials json.RawMessage, session, selector, payload string) string {
	var c struct {
		Warrant json.RawMessage
		Account string
		Cost    int
	}
	var w struct {
		OrgID   string
		Caveats []struct{ Value, Provider, Action string }
	}
	check(json.Unmarshal(credentials, &c))
	check(json.Unmarshal(c.Warrant, &w))
	quoted, err := json.Marshal(payload)
	check(err)
	if session != "" {
		session = fmt.Sprintf(`,"context":{"sessionId":%q,"initiator":"user","client":"typednotes-lode"}`, session)
	}
	return fmt.Sprintf(`{"warrant":%s,"now":"1","cost":"%d","provider":%q,"action":%q,"resource":%q,"runId":%q,"orgId":%q,`+
		`"call":{"kind":"connector","account":%q,"operation":%[4]q,"resource":["%[9]s"],"payload":%s%s}}`,
		c.Warrant, c.Cost, w.Caveats[3].Provider, w.Caveats[3].Action, w.Caveats[2].Value, w.Caveats[0].Value, w.OrgID,
		c.Account, strings.ReplaceAll(selector, "/", `","`), quoted, session)
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

type reply struct {
	// outcome is "lost", a refusal such as "403 expired", or a relayed status such as "200".
	outcome   string
	body, raw string
}

func post(b *liaisontest.Broker, envelope string) reply {
	request, err := http.NewRequestWithContext(context.Background(), http.MethodPost, b.URL+"/v0/egress", strings.NewReader(envelope))
	check(err)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return reply{outcome: "lost"}
	}
	defer response.Body.Close()
	raw, err := io.ReadAll(response.Body)
	check(err)
	var fields struct {
		Status      int
		Body, Error string
	}
	check(json.Unmarshal(raw, &fields))
	if response.StatusCode != http.StatusOK {
		return reply{outcome: fmt.Sprint(response.StatusCode, " ", fields.Error), raw: string(raw)}
	}
	body, err := hex.DecodeString(fields.Body)
	check(err)
	return reply{fmt.Sprint(fields.Status), string(body), string(raw)}
}

const (
	malformed  = "400 malformed_warrant"
	noCredit   = "402 budget_unavailable"
	capability = "403 capability_denied"
	resource   = "403 resource_denied"
)

// expect posts a call and checks its outcome, and that detail is part of the
// reason for the refusal or else of the relayed body.
func expect(t *testing.T, b *liaisontest.Broker, envelope, outcome, detail string) reply {
	t.Helper()
	got := post(b, envelope)
	calls := b.Calls()
	if said := calls[len(calls)-1].Why + got.body; got.outcome != outcome || !strings.Contains(said, detail) {
		t.Errorf("got %s: %.300s\nwant %s: %s", got.outcome, said, outcome, detail)
	}
	return got
}

// edit replaces the last occurrence of old, which must be there.
func edit(t *testing.T, text, old, replacement string) string {
	t.Helper()
	i := strings.LastIndex(text, old)
	if i < 0 {
		t.Fatalf("there is no %s in %s", old, text)
	}
	return text[:i] + replacement + text[i+len(old):]
}

func says(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}
