package main

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lode/settings"
)

func TestAddress(t *testing.T) {
	for env, want := range map[string]string{
		"":                                  "127.0.0.1:8080",
		"LODE_TOKEN= LODE_PORT=":            "127.0.0.1:8080",
		"LODE_TOKEN=\r LODE_PORT=9\r":       "127.0.0.1:9",
		"LODE_TOKEN=t":                      ":8080",
		"LODE_TOKEN=t LODE_PORT=9":          ":9",
		"LODE_PORT=tcp://lode.example:80":   "127.0.0.1:8080",
		"LODE_ADDR=0.0.0.0":                 "0.0.0.0:8080",
		"LODE_ADDR=::1 LODE_PORT=9":         "[::1]:9",
		"LODE_ADDR=[::1]":                   "[::1]:8080",
		"LODE_ADDR=localhost:7 LODE_PORT=9": "localhost:7",
	} {
		v, _ := settings.Read[variables](strings.Split(env, " "))
		if got, _, err := v.address(); got != want || err != nil {
			t.Errorf("%s: the address is %q, %v; want %q", env, got, err, want)
		}
	}
}

func TestSystemDirectoryOnlyIfWritableAndNoneIsNamed(t *testing.T) {
	writable, file := filepath.Join(t.TempDir(), "lode"), filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, tc := range []struct{ named, system, want string }{
		{"", writable, writable},
		{"/named", writable, "/named"},
		{"", filepath.Join(file, "lode"), ""},
	} {
		if got := settings.Values(preferDir([]string{"LODE_WORKDIR=" + tc.named}, tc.system))["LODE_WORKDIR"]; got != tc.want {
			t.Errorf("%+v: got %q", tc, got)
		}
	}
}

func TestTokenlessBeyondLoopbackIsLoud(t *testing.T) {
	if got := tokenlessWarnings(net.IPv4zero, false); len(got) != 1 || !strings.HasPrefix(got[0], "NO TOKEN") {
		t.Errorf("got %q", got)
	}
}
