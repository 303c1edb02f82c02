package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

func TestDoctorSeesAVendorsKey(t *testing.T) {
	u := newUser(t)
	u.onlyGit()
	u.setenv("LODE_MODEL_NAME=claude-sonnet-5-5", "ANTHROPIC_API_KEY=k")
	u.lode("doctor").exits(1).prints("with a key")
	u.setenv("LODE_MODEL_NAME=", "LODE_CHECK_COMMAND=true")
	u.lode("doctor").exits(0).prints("claude-sonnet-5-5", "because ANTHROPIC_API_KEY is set", "not tried")
}

func TestDoctorWantsNoLakeWithACheckCommand(t *testing.T) {
	u := newUser(t)
	u.onlyGit()
	u.setenv("LODE_MODEL_NAME=claude-sonnet-5-5", "ANTHROPIC_API_KEY=k", "LODE_CHECK_COMMAND=make test")
	u.lode("doctor").exits(0).prints("note     lake", "not needed")
}

func TestDoctorReportHasNoSecretAndNoHome(t *testing.T) {
	u := newUser(t)
	u.onlyGit()
	base := u.env
	for want, settings := range map[string][]string{
		"~/.local/state/lode": {"LODE_MODEL_NAME=claude-sonnet-5-5", "ANTHROPIC_API_KEY=hush-vendor", "LODE_TOKEN=hush-token", "LODE_DATABASE_URL=postgres://u:hush@db/x"},
		"https://gate.test":   {"LODE_MODEL_NAME=claude-sonnet-5-5", "LODE_MODEL_BASE_URL=https://gate.test/hush/v1", "LODE_MODEL_API_KEY=hush-key"},
		"LODE_LUN_URL":        {"LODE_LUN_URL=ftp://me:hush@lun.test/?token=hush"},
		"[removed]":           {"LODE_SANDBOX=hush-pasted-key", "OPENAI_API_KEY=hush-pasted-key"},
		"~/lean":              {"LODE_SANDBOX_READ=/home/hush/lean"},
	} {
		u.env = slices.Concat(base, settings)
		card := u.lode("doctor", "--report").exits(0).prints("## Machine", "ok       git", "LODE_SANDBOX=", want).stdout.String()
		if strings.Contains(card, "hush") || strings.Contains(card, filepath.Dir(u.home)) {
			t.Errorf("the card gives something away:\n%s", card)
		}
	}
}

func TestDoctorTriesTheProjectsToolchains(t *testing.T) {
	sandboxtest.Need(t, "bwrap")
	u := newUser(t)
	bin := u.TempDir()
	for path, content := range map[string]string{
		bin + "/go":    "#!/bin/sh\necho go 1",
		bin + "/cargo": "#!/bin/sh\ncat " + u.write("{}"),
		bin + "/npm":   "#!/bin/sh\nexit 1",

		u.home + "/go.mod": "", u.home + "/Cargo.toml": "", u.home + "/package.json": "",
	} {
		u.must(os.WriteFile(path, []byte(content), 0o700))
	}
	u.setenv("PATH="+bin+":/usr/bin:/bin", "LODE_MODEL_NAME=claude-sonnet-5-5", "ANTHROPIC_API_KEY=k", "LODE_CHECK_COMMAND=true")
	out := u.lode("doctor").exits(0).prints("ok       go        go 1", "cargo runs on the host but not in the sandbox", "npm does not run").stdout.String()
	if strings.Contains(out, "python") {
		t.Errorf("the project has no Python:\n%s", out)
	}
}
