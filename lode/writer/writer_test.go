package writer_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/writer"
)

func fromEnv(t *testing.T, variables string) (writer.Settings, error) {
	s, _, err := writer.FromEnv(t.Context(), strings.Split("HOME=/home/u LODE_SANDBOX=none "+variables, " "))
	return s, err
}

func TestFromEnvReadsValuesAndFillsInDefaults(t *testing.T) {
	s, err := fromEnv(t, "LODE_MODEL_NAME=m\r LODE_MODEL_API= LODE_MAX_STEPS=7 LODE_GIT_TIMEOUT=5")
	if err != nil {
		t.Fatal(err)
	}
	want := writer.Endpoint{API: "anthropic", Name: "m", BaseURL: "https://api.anthropic.com/v1"}
	if diff := cmp.Diff(want, s.Endpoint) + cmp.Diff(lode.Limits{Steps: 7, Git: 5 * time.Second}, s.Limits) +
		cmp.Diff("/home/u/.local/state/lode", s.Dir); diff != "" {
		t.Error(diff)
	}
}

func TestFromEnvNamesAWrongVariable(t *testing.T) {
	for _, pair := range []string{
		"HOME=", "LODE_MODEL_API=fax", "LODE_MODEL_BASE_URL=host/v1", "LODE_MODEL_MAX_TOKENS=many", "LODE_MODEL_MAX_TOKENS=3",
		"LODE_MODEL_MAX_TOKENS=0", "LODE_MODEL_CONTEXT_WINDOW=10", "LODE_MODEL_CONTEXT_WINDOW=0", "LODE_CHECK_TIMEOUT=5s",
		"LODE_GIT_TIMEOUT=-1", "LODE_SANDBOX=box", "LODE_SANDBOX_NETWORK=yes", "LODE_SANDBOX_HOSTS=https://example.com",
		"LODE_SANDBOX_MEMORY_MIB=4G", "LODE_SANDBOX_PROCESSES=-1", "LODE_SANDBOX_DISK_MIB=none",
		"LODE_MODEL_REASONING=hard", "LODE_LIAISON_URL=broker", "LODE_CREDENTIALS_WAIT=1m",
		"LODE_LUN_URL=lun", "LODE_LUN_BUILD_TIMEOUT=1h", "LODE_LUN_CALL_TIMEOUT=-2",
	} {
		name, _, _ := strings.Cut(pair, "=")
		if _, err := fromEnv(t, "LODE_MODEL_NAME=m "+pair); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", pair, err)
		}
	}
}

func TestTheKeyIsOnlyForTheOperatorsEndpoint(t *testing.T) {
	s, err := fromEnv(t, "LODE_MODEL_NAME=m LODE_MODEL_API_KEY=k LODE_ALLOW_MODELS=one,other")
	if err != nil {
		t.Fatal(err)
	}
	if err := s.CheckModel(lode.Fields{"model": []byte(`{"name":"other"}`)}); err != nil {
		t.Error(err)
	}
	for _, model := range []string{`{"baseUrl":"https://other.example/v1"}`, `{"name":"dearer"}`} {
		if err := s.CheckModel(lode.Fields{"model": []byte(model)}); err == nil || !strings.Contains(err.Error(), "no model credentials") {
			t.Errorf("%s: got %v", model, err)
		}
	}
}

func TestLocalRequestsNeedLocalMode(t *testing.T) {
	s, err := fromEnv(t, "LODE_MODEL_NAME=m LODE_WORKDIR="+t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	cfg, err := writer.Config(s)
	if err != nil {
		t.Fatal(err)
	}
	engine, err := lode.Open(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	defer engine.Close()
	for _, request := range []string{
		`{"model":{"api":"scripted"}}`, `{"model":{"baseUrl":"http://other.example"}}`, `{"source":{"url":"` + t.TempDir() + `"}}`,
	} {
		spec, err := lode.ParseSpec([]byte(request))
		if err == nil {
			_, err = engine.Create(t.Context(), spec)
		}
		if !errors.Is(err, lode.ErrInvalid) || !strings.Contains(err.Error(), "local mode") {
			t.Errorf("%s: got %v", request, err)
		}
	}
}
