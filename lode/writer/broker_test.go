package writer_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/policy/liaison"
	"github.com/lode-agent/lode/policy/liaison/liaisontest"
)

const (
	write    = `write {"path":"new.txt","content":"hello\n"}`
	publish  = `publish {"message":"Greet"}`
	finished = string(lode.EventFinished)
)

func TestABrokeredSessionChecksOutConversesAndPublishes(t *testing.T) {
	h := newHost(t, func(h *host) { h.settings.Reasoning = "high" }).launch()
	contains(t, h.run(write), finished)
	contains(t, h.run(publish), "Published")
	contains(t, h.origin.Git(t, "show", "main"), h.status().RemoteHead, "Greet", "+hello")
	calls := h.broker.Calls()
	contains(t, calls[len(calls)-1].Payload, `"reasoning_effort":"high"`)

	fields := h.status().Fields
	contains(t, fields["credentials"], `{"execution":false,"lun":false,"model":true,"repo":true}`)
	contains(t, fields["model"], `{"api":"openai","name":"small","baseUrl":"https://api.mistral.ai/v1"}`)
	var model liaison.Credentials
	must(t, json.Unmarshal(h.minted[len(h.minted)-1], &model))
	contains(t, fields["credentialsExpire"], fmt.Sprintf(`{"lun":null,"model":%d,`, model.Expires().UnixMilli()))
}

func TestExpiryFailsUntilFreshCredentialsCome(t *testing.T) {
	h := newHost(t, nil).launch()
	contains(t, h.run(write), finished)
	h.broker.Advance(time.Hour)
	contains(t, h.run("hello"), "error", "expired", "fresh credentials")
	contains(t, h.status().Error, "expired", "fresh credentials")

	message := lode.Fields{"credentials": fmt.Appendf(nil, `{"model":%s}`, h.fresh()["model"])}
	_, err := h.session.Send(t.Context(), lode.Message{Text: "hello", Change: lode.Change{Fields: message}})
	must(t, err)
	_, err = h.session.Wait(t.Context())
	must(t, err)
	contains(t, h.run(publish), finished, "publish failed", "expired", "fresh credentials")

	_, err = h.create(launchRequest(h.fresh())) // a keyed retry
	must(t, err)
	contains(t, h.run(publish), "Published")
}

func TestWorkWaitsForARefreshIfTheOperatorSaysSo(t *testing.T) {
	h := newHost(t, func(h *host) { h.settings.CredentialsWait = time.Hour }).launch()
	contains(t, h.run(write), finished)
	for _, spoil := range []func(){func() { h.broker.Advance(time.Hour) }, h.restart} {
		spoil()
		from := h.status().Entries
		_, err := h.session.Send(t.Context(), lode.Message{Text: publish})
		must(t, err)
		var waits []string
		for entry, err := range h.session.Follow(t.Context(), from) {
			must(t, err)
			if entry.Kind == writer.EventCredentialsWait {
				slot := regexp.MustCompile(`for (\w+) credentials`).FindStringSubmatch(entry.Detail)[1]
				waits = append(waits, slot)
				must(t, h.session.Refresh(t.Context(), lode.Fields{slot: h.fresh()[slot]}))
			} else if entry.Kind == lode.EventFinished || entry.Kind == lode.EventError {
				break
			}
		}
		if diff := cmp.Diff([]string{"model", "repo"}, waits); diff != "" || h.status().Error != "" {
			t.Error(diff, h.status().Error)
		}
		contains(t, h.origin.Git(t, "show", "main"), "Greet")
		contains(t, h.run(strings.Replace(write, "hello", "again", 1)), finished)
	}
}

func TestAfterARestartNothingStandsInForTheWarrants(t *testing.T) {
	h := newHost(t, func(h *host) { h.settings.Key = lode.NewSecret("operator") }).launch()
	contains(t, h.run(write), finished)
	h.restart()
	contains(t, h.status().Fields["credentials"], `"model":false,"repo":false`)
	contains(t, h.run("hello"), "no model credentials", "fresh credentials")
	must(t, h.session.Refresh(t.Context(), lode.Fields{"model": h.fresh()["model"]}))
	contains(t, h.run(publish), "no repo credentials", "fresh credentials")

	err := h.session.Refresh(t.Context(), lode.Fields{"repo": h.mint(liaisontest.Grant{Account: "else/github"})})
	contains(t, err, "account cannot change")
}

func TestARefusedRefreshChangesNothing(t *testing.T) {
	h := newHost(t, nil).launch()
	before := h.status().Fields
	h.broker.Advance(time.Minute)
	type grant = liaisontest.Grant
	for want, bad := range map[string]lode.Fields{
		"provider cannot change":     {"model": h.mint(grant{Provider: "groq"})},
		"account cannot change":      {"model": h.mint(grant{Provider: "mistral", Account: "else/mistral"})},
		"organization cannot change": {"model": h.mint(grant{Provider: "mistral", Org: otherOrg})},
		"inference.generate":         {"model": h.mint(grant{Provider: "mistral", Operations: []string{liaison.Read}})},
		"one organization":           {"lun": h.mint(grant{Org: otherOrg})},
		`needs "github"`:             {"lun": h.mint(grant{Provider: "gitlab"})},
		"lun: warrant is required":   {"lun": []byte(`{}`)},
		"tools cannot":               {"tools": []byte(`[]`)},
	} {
		bad["repo"] = h.mint(grant{})
		inMessage, err := json.Marshal(bad)
		must(t, err)
		for _, err := range []error{
			h.session.Refresh(t.Context(), bad),
			h.session.Update(t.Context(), lode.Change{Fields: lode.Fields{"credentials": inMessage}}),
		} {
			if contains(t, err, want); !errors.Is(err, lode.ErrInvalid) {
				t.Errorf("%s: %v is not ErrInvalid", want, err)
			}
		}
	}
	other := h.fresh()
	other["repo"] = h.mint(grant{Account: "else/github"})
	if _, err := h.create(launchRequest(other)); !errors.Is(err, lode.ErrConflict) {
		t.Errorf("a keyed retry as somebody else: %v", err)
	}
	if diff := cmp.Diff(before, h.status().Fields); diff != "" {
		t.Error(diff)
	}
	must(t, h.session.Refresh(t.Context(), lode.Fields{"lun": h.mint(grant{})}))
	contains(t, h.status().Fields["credentials"], `"lun":true`)
}

func TestCredentialsMustSuitTheSourceAndTheModel(t *testing.T) {
	h := newHost(t, nil)
	creds := h.fresh()
	for want, request := range map[string]string{
		"github.com and gitlab.com":   fmt.Sprintf(`{"lun":{"credentials":%s}}`, creds["repo"]),
		`model.api is "gemini"`:       fmt.Sprintf(`{"model":{"api":"gemini","credentials":%s}}`, creds["model"]),
		`model credentials: unknown `: fmt.Sprintf(`{"model":{"credentials":%s}}`, creds["repo"]),
	} {
		_, err := h.create(request)
		contains(t, err, want)
	}
}

func TestAnEmbeddersSourceIsAskedForEachAttemptAndHeldToOneIdentity(t *testing.T) {
	var account atomic.Value
	account.Store("ada/conn")
	h := newHost(t, func(h *host) {
		h.settings.Credentials = func(_ context.Context, session *lode.Env, slot writer.Slot) (creds liaison.Credentials, err error) {
			g := liaisontest.Grant{Account: account.Load().(string), Session: session.ID, Tools: h.engine.Tools().Names()}
			if slot == writer.ModelSlot {
				g.Provider = "mistral"
			}
			err = json.Unmarshal(h.broker.Credentials(g), &creds)
			return creds, err
		}
	})
	var err error
	h.session, err = h.create(`{"source":{"url":"https://github.com/acme/books"}}`)
	must(t, err)
	contains(t, h.run(write), finished)
	h.broker.Advance(time.Hour)
	h.restart()
	contains(t, h.run(publish), "Published")
	account.Store("bob/conn")
	contains(t, h.run("hello"), "account cannot change")
}

func TestKeysAndWarrantsAreFoundNowhere(t *testing.T) {
	const key = "sk-planted-4f1c"
	h := newHost(t, func(h *host) {
		h.settings.Key, h.settings.Local = lode.NewSecret(key), true
		h.settings.HTTPClient = &http.Client{Transport: echoingDirect{}}
	}).launch()
	seen := h.run(`bash {"command":"env | tee env.txt"}`) + h.run(publish)
	contains(t, seen, "PATH=", "Published")
	h.broker.Advance(time.Hour)
	seen += h.run("hello") + fmt.Sprint(h.session.Refresh(t.Context(), lode.Fields{"model": h.fresh()["repo"]}))
	status, err := json.Marshal(h.status())
	must(t, err)

	h.session, err = h.create(`{}`)
	must(t, err)
	direct := h.run("hello")
	contains(t, direct, "bad key Bearer [redacted]")
	seen += direct + fmt.Sprintf("%s %+v %+v", status, h.status(), h.settings)
	must(t, h.engine.Close())
	for _, root := range []string{h.settings.Dir, h.logFile} {
		must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			content, err := os.ReadFile(path)
			seen += string(content)
			return err
		}))
	}
	contains(t, seen, `"account":"user1/github"`) // so the stored state was searched

	secrets := regexp.MustCompile(`\b[0-9a-f]{64}\b`).FindAllString(fmt.Sprintf("%s", h.minted), -1)
	if len(secrets) < len(h.minted) {
		t.Fatalf("%d tags in %d credentials", len(secrets), len(h.minted))
	}
	for _, secret := range append(secrets, key) {
		if strings.Contains(seen, secret) {
			t.Errorf("%s leaked", secret)
		}
	}
}

// echoingDirect plays a model server that quotes the key it refuses.
type echoingDirect struct{}

func (echoingDirect) RoundTrip(req *http.Request) (*http.Response, error) {
	if !strings.HasPrefix(req.URL.Path, "/direct/") {
		return http.DefaultTransport.RoundTrip(req)
	}
	return transport(func(req *http.Request) (int, string) {
		return http.StatusUnauthorized, fmt.Sprintf(`{"error":{"message":"bad key %s"}}`, req.Header.Get("Authorization"))
	}).RoundTrip(req)
}
