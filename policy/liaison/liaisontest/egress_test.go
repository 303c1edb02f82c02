package liaisontest_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lode-agent/lode/policy/liaison/liaisontest"
)

const hello = `{"messages":[]}`

func modelBroker(t *testing.T) *liaisontest.Broker {
	t.Helper()
	b := liaisontest.New(t, liaisontest.Options{Now: func() time.Time { return time.Unix(1_800_000_000, 0) }})
	b.AddModel("anthropic", says("hi"))
	return b
}

func modelCall(b *liaisontest.Broker, g liaisontest.Grant) string {
	g.Provider, g.Session, g.Cost = "anthropic", "s1", 10
	return envelope(b.Credentials(g), "s1", "m", hello)
}

func TestTagSignedElsewhereVerifies(t *testing.T) {
	const tag = "6f8d5d17f52b58d59aea9576da314e6672f5edcf5e53067c77852cae6a9b49b4"
	call := envelope([]byte(`{"account":"user1/conn1","warrant":{"id":"w1","orgId":"00000000-0000-4000-8000-000000000001","tag":"`+tag+`",
		"caveats":[{"kind":"runId","value":"00000000-0000-4000-8000-000000000002"},{"kind":"budget","value":"10"},
		{"kind":"resource","value":"conn1"},{"kind":"capability","provider":"anthropic","action":"inference.generate"},
		{"kind":"expiresAt","value":"1800000300"}]}}`), "", "m", hello)
	b := modelBroker(t)
	expect(t, b, call, capability, "no projection") // a check that comes after the tag's
	expect(t, b, edit(t, call, tag, strings.ToUpper(tag)), capability, "no projection")
	expect(t, b, edit(t, call, "1800000300", "1800000301"), "403 tag_invalid", "")
}

func TestEnvelope(t *testing.T) {
	b := modelBroker(t)
	call := modelCall(b, liaisontest.Grant{})
	for _, c := range []struct{ old, new, outcome, why string }{
		{`"now":"1"`, `"now":"9999999999","extra":1`, "200", "hi"},
		{`"now":"1",`, ``, malformed, "now is missing"},
		{`"now":"1"`, `"now":"1","now":"1"`, malformed, "repeats"},
		{`"now":"1"`, "\"now\":\"1\",\"x\":\"\xff\"", malformed, "UTF-8"},
		{`"cost":"10"`, `"cost":10`, malformed, "cost is not a string"},
		{`"cost":"10"`, `"cost":"+1"`, malformed, "cost"},
		{`"kind":"budget"`, `"kind":"quota"`, malformed, "kind"},
		{`"1800000300"`, `"18446744073709551616"`, malformed, "64 bits"},
		{`"kind":"connector"`, `"kind":"connector","url":""`, malformed, "url is not an allowed key"},
		{`["m"]`, `["a%b"]`, malformed, "selector"},
		{`["m"]`, `[".."]`, malformed, "selector"},
		{`["m"]`, `null`, malformed, "not an array"},
		{`"user"`, `"tool"`, malformed, "initiator"},
		{`"typednotes-lode"`, `"lode"`, malformed, "client"},
		{`"value":"10"`, `"value":"11"`, "403 tag_invalid", ""},
		{`"orgId":"0`, `"orgId":"1`, resource, "orgId"},
		{`"runId":"0`, `"runId":"1`, "403 wrong_run", ""},
		{`"cost":"10"`, `"cost":"11"`, "403 budget_exceeded", ""},
		{`"cost":"10","provider":"anthropic"`, `"cost":"11","provider":"xai"`, "403 budget_exceeded", ""},
		{`"provider":"anthropic"`, `"provider":"xai"`, capability, "the warrant is for"},
		{`"resource":"anthropic"`, `"resource":"other"`, resource, "connection"},
		{`user1/anthropic`, `user1/other`, capability, "{user}/anthropic"},
		{`user1/`, `user2/`, capability, "belongs to account"},
		{`"operation":"inference.generate"`, `"operation":"x"`, capability, "not the action"},
		{`"connector"`, `"provider"`, capability, "no longer"},
		{`"connector"`, `"inference"`, "501 inference_not_implemented", ""},
		{`"s1"`, `"s2"`, capability, "bound to session"},
		{`["m"]`, `["vendor","m"]`, capability, "not a model"},
	} {
		t.Run(c.new, func(t *testing.T) { expect(t, b, edit(t, call, c.old, c.new), c.outcome, c.why) })
	}
	if b.Charged() != 10 {
		t.Errorf("charged %d credits; want 10, for the one relayed call", b.Charged())
	}
}

func TestExpiryIsOnTheBrokersClock(t *testing.T) {
	b := modelBroker(t)
	call := modelCall(b, liaisontest.Grant{})
	b.Advance(299 * time.Second)
	expect(t, b, call, "200", "hi")
	b.Advance(time.Second)
	if got := expect(t, b, call, "403 expired", ""); got.raw != `{"error":"expired"}` {
		t.Errorf("the refusal says more than its code: %s", got.raw)
	}
	expect(t, b, modelCall(b, liaisontest.Grant{}), "200", "hi")
}

func TestGrants(t *testing.T) {
	b := modelBroker(t)
	none := &liaisontest.Ceiling{}
	for _, c := range []struct {
		grant        liaisontest.Grant
		outcome, why string
	}{
		{liaisontest.Grant{Root: []string{"m"}}, "200", "hi"},
		{liaisontest.Grant{Cell: none}, resource, "cell ceiling"},
		{liaisontest.Grant{Warrant: none}, resource, "warrant ceiling"},
		{liaisontest.Grant{Root: []string{"other"}, MaxRequestBytes: 1}, resource, "ceiling"},
		{liaisontest.Grant{MaxRequestBytes: len(hello) - 1}, capability, "the payload has"},
		{liaisontest.Grant{MaxRequestBytes: len(hello)}, capability, "the body for the provider"},
		{liaisontest.Grant{MaxResponseBytes: 1}, capability, "the response has"},
		{liaisontest.Grant{Unbound: true}, capability, "no conversation binding"},
		{liaisontest.Grant{Org: "acme"}, noCredit, "UUID"},
		{liaisontest.Grant{Operations: []string{"repositories.read"}}, capability, "has no operation"},
	} {
		expect(t, b, modelCall(b, c.grant), c.outcome, c.why)
	}
	expect(t, b, envelope(b.Credentials(liaisontest.Grant{Provider: "xai"}), "", "m", hello), "502 credential_unavailable", "AddModel")
}

func TestBindingAndRevocation(t *testing.T) {
	b := modelBroker(t)
	credentials := b.Credentials(liaisontest.Grant{Provider: "anthropic", Unbound: true})
	call := envelope(credentials, "s1", "m", hello)
	check(b.Bind(credentials, liaisontest.Grant{Session: "s1"}))
	expect(t, b, call, "200", "hi")
	b.Revoke()
	expect(t, b, call, capability, "revoked")
	if b.Bind(credentials, liaisontest.Grant{}) == nil {
		t.Error("a revoked warrant was bound")
	}

	call = modelCall(b, liaisontest.Grant{})
	b.SetConnectionCeiling("user1/anthropic", liaisontest.Ceiling{})
	expect(t, b, call, capability, "revoked")
	call = modelCall(b, liaisontest.Grant{})
	expect(t, b, call, resource, "connection ceiling")
	b.SetOrgCeiling(liaisontest.DefaultOrg, liaisontest.Ceiling{})
	expect(t, b, call, capability, "revoked")
	expect(t, b, modelCall(b, liaisontest.Grant{}), resource, "organization ceiling")
}

func TestRelayedAnswersAreChargedAndRefusalsAreFree(t *testing.T) {
	b := modelBroker(t)
	call := modelCall(b, liaisontest.Grant{})
	b.SetCredits(liaisontest.DefaultOrg, 39)
	b.Inject(liaisontest.Fault{Operation: "repositories.read", Refuse: "url_denied"})
	b.Inject(liaisontest.Fault{Status: 429, Skip: 1, Header: http.Header{"Via": {"a", "b"}}, Body: "{}"})
	b.Inject(liaisontest.Fault{Refuse: "upstream_failed", Times: 2})
	b.Inject(liaisontest.Fault{LoseReply: true})
	b.Inject(liaisontest.Fault{Refuse: "url_denied", Times: -1})()

	expect(t, b, call, "200", "hi")
	if got := post(b, call).raw; got != `{"status":429,"headers":{"Via":"a","Via":"b"},"body":"7b7d"}` {
		t.Errorf("relayed %s", got)
	}
	for _, outcome := range []string{"502 upstream_failed", "502 upstream_failed", "lost", noCredit} {
		expect(t, b, call, outcome, "")
	}
	if b.Charged() != 30 || len(b.Refused()) != 3 {
		t.Errorf("charged %d for %v; want 30, and three refusals", b.Charged(), b.Calls())
	}
}

func TestCallsRunSideBySide(t *testing.T) {
	b := modelBroker(t)
	call := modelCall(b, liaisontest.Grant{})
	var arrived, done sync.WaitGroup
	arrived.Add(8)
	b.Inject(liaisontest.Fault{Times: 8, Before: func() { arrived.Done(); arrived.Wait() }})
	for range 8 {
		done.Go(func() { expect(t, b, call, "200", "hi") })
	}
	done.Wait()
	if b.Peak() != 8 {
		t.Errorf("the peak was %d calls, not 8", b.Peak())
	}
}
