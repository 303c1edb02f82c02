package sensitive

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestIsSecret(t *testing.T) {
	for want, names := range map[bool]string{
		true: ".env a/b/.env.production .ENV prod.env .npmrc id_ed25519 tls/example.com.key server.pem config/secrets.yml credentials.json " +
			"prod.tfvars terraform.tfstate.backup .aws/config secrets/db client_secret_1.json .env~ #.env# tls.key.bak .secrets.yml.swp .npmrc.old",
		false: ".env.example .env.sample example.env id_rsa.pub secrets.go secrets-server secrets/db.example environment.yml keys.ts .env/bin/python main.go main.go~ notes.bak",
	} {
		for name := range strings.FieldsSeq(names) {
			if IsSecret(name) != want {
				t.Errorf("IsSecret(%q) is %v", name, !want)
			}
		}
	}
}

func TestAPlaceholderLastsForItsLastUser(t *testing.T) {
	path := filepath.Join(t.TempDir(), SettingsName)
	reserve := func() func() {
		release, err := Reserve(path)
		if err != nil {
			t.Fatal(err)
		}
		return release
	}
	isThere := func(want bool, when string) {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s: %v", when, err)
		}
	}
	first, second := reserve(), reserve()
	first()
	isThere(true, "with one user left")
	second()
	isThere(false, "with none")
	for mode, stays := range map[os.FileMode]bool{0o755: true, os.ModeSticky | 0o755: false} { // the user's, and a crash's
		if err := os.Mkdir(path, mode); err != nil {
			t.Fatal(err)
		}
		reserve()()
		isThere(stays, mode.String())
		os.Remove(path)
	}
}

func TestTheUsersSettingsAreFoundThroughLinks(t *testing.T) {
	home, err := filepath.EvalSymlinks(t.TempDir())
	root, settings := filepath.Join(home, "dotfiles"), filepath.Join(home, "lode")
	if err := errors.Join(err, os.Mkdir(root, 0o755), os.Mkdir(settings, 0o755), os.WriteFile(filepath.Join(root, "lode.toml"), nil, 0o644),
		os.Symlink("../dotfiles/lode.toml", filepath.Join(settings, "settings.toml"))); err != nil {
		t.Fatal(err)
	}
	found, err := NewFinder(root, filepath.Join(home, "log"), nil, []string{settings}).Find(t.Context())
	if diff := cmp.Diff(Found{ReadOnly: []string{"lode.toml"}}, found); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}
