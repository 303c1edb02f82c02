package client_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/lode-agent/lode/lode/hub/api"
	"github.com/lode-agent/lode/lode/hub/client"
	"github.com/lode-agent/lode/repo/githost"
)

func TestMain(m *testing.M) {
	githost.Init()
	goleak.VerifyTestMain(m)
}

func TestARefusalByAnotherServerIsExplained(t *testing.T) {
	for status, want := range map[int]api.Error{
		404: {Code: api.Unavailable, Message: "is /hub missing"},
		413: {Code: api.Invalid, Message: "too large"},
		431: {Code: api.Invalid, Message: "send a script"},
		502: {Code: api.Unavailable, Message: "cannot reach the hub"},
	} {
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "<html>", status) }))
		_, err := try(client.New(proxy.URL, client.Options{HTTPClient: proxy.Client()})).Me(t.Context())
		proxy.Close()
		if got, ok := errors.AsType[*api.Error](err); !ok || got.Code != want.Code || !strings.Contains(got.Message, want.Message) {
			t.Errorf("%d: got %#v, want %#v", status, err, want)
		}
	}
}
