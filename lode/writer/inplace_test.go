package writer_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/repo/repotest"
)

// A tree is a desk whose session works in a clone of the user's.
type tree struct {
	*desk
	*repotest.Repo
}

// newTree has no session yet. With no command the project is Lean's.
func newTree(t *testing.T, command string, files map[string]string) *tree {
	if testing.Short() {
		t.Skip("-short leaves out sessions in a working tree")
	}
	sandboxtest.Need(t, "bwrap")
	t.Parallel()
	d := &desk{host: &host{t: t, origin: repotest.Bare(t, files)}}
	d.settings = writer.Settings{Dir: t.TempDir(), Sandbox: sandboxtest.Runner(t), Local: true, Model: d, CheckCommand: command}
	d.restart()
	t.Cleanup(func() { must(t, d.engine.Close()) })
	return &tree{d, d.origin.Clone(t)}
}

// start makes a session in a directory below the tree.
func (u *tree) start(dir, fields string, allowSecrets ...string) {
	u.t.Helper()
	spec, err := lode.InPlace(u.t.Context(), filepath.Join(u.Dir, dir))
	must(u.t, err)
	asked, err := lode.ParseSpec([]byte("{" + fields + "}"))
	must(u.t, err)
	spec.Fields, spec.Allow, spec.AllowSecrets = asked.Fields, asked.Allow, allowSecrets
	u.session, err = u.engine.Create(u.t.Context(), spec)
	must(u.t, err)
}

// save writes pairs of a name and its content, as an editor does.
func (u *tree) save(pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		path := filepath.Join(u.Dir, pairs[i])
		must(u.t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path+"~", []byte(pairs[i+1]), 0o644), os.Rename(path+"~", path)))
	}
}

func (u *tree) has(name string) string {
	data, err := os.ReadFile(filepath.Join(u.Dir, name))
	if errors.Is(err, os.ErrNotExist) {
		return "(missing)"
	}
	must(u.t, err)
	return string(data)
}

// call takes pairs of an argument and its value.
func (u *tree) call(tool string, pairs ...string) string {
	u.t.Helper()
	arguments := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		arguments[pairs[i]] = pairs[i+1]
	}
	data, _ := json.Marshal(arguments)
	result, err := u.session.Call(u.t.Context(), tool, data)
	must(u.t, err)
	return result.Content
}

func (u *tree) sh(command string) string { return u.call("bash", "command", command) }

func (u *tree) git(args ...string) string { return u.Git(u.t, args...) }

func keepsSecret(t *testing.T, said string) {
	t.Helper()
	if strings.Contains(said, "hunter2") {
		t.Errorf("a secret was shown: %s", said)
	}
}

func TestInPlaceGitAndSettingsCannotBeWritten(t *testing.T) {
	u := newTree(t, "true", map[string]string{"app/a.txt": "a\n"})
	u.git("init", "--quiet", "deep/nested")
	u.git("remote", "add", "private", "https://ada:hunter2@git.test/a.git")
	u.save("app/a.txt", "dirty\n", "kept/.lode/settings.toml", "mine")
	config := u.has(".git/config")
	u.start("app", "")

	contains(t, u.sh("git status --short; git diff; git log --oneline; git remote -v"), " M a.txt", "+dirty", "First commit", "https://git.test/a.git")
	keepsSecret(t, u.sh("cat ../.git/config")+u.call("read", "path", "../.git/config"))
	contains(t, u.sh(`cd ..; ln -s .git link
		for try in 'touch .git/x' 'touch link/x' 'touch deep/nested/.git/x' 'mv -T .git g' 'mv -T deep d' 'mv -T app b' 'ln .git/HEAD h' 'git add -A' \
			'touch .lode/x' 'rmdir .lode' 'touch app/.lode/x' 'rm kept/.lode/settings.toml'; do $try 2>/dev/null && echo "could $try"; done; echo tried`), "exit code 0\ntried")
	for _, name := range []string{"../.git/x", "../link/config", "../deep/nested/.git/config", ".lode/settings.toml", "../.LODE/x", "../kept/.lode/settings.toml"} {
		contains(t, u.call("write", "path", name, "content", "x"), "may not be written")
	}
	equal(t, []string{u.has(".git/config"), u.has(".lode"), u.has("app/.lode")}, []string{config, "(missing)", "(missing)"})

	// A linked worktree's history lies outside it.
	linked := filepath.Join(t.TempDir(), "linked")
	u.git("worktree", "add", "--quiet", "--detach", linked)
	main := u.Dir
	u.Repo = &repotest.Repo{Dir: linked}
	u.start(".", "")
	contains(t, u.sh("echo b >app/a.txt; git status --short; git log --oneline; rm .git || echo x >.git || git commit -am x || cat "+main+"/app/a.txt || echo refused"),
		" M app/a.txt", "First commit", "refused")
	contains(t, u.call("publish", "message", "B"), "Published ", "detached")
	equal(t, u.git("show", "HEAD:app/a.txt"), "b")
}

func TestInPlaceSecretsAreNeitherReadNorRemoved(t *testing.T) {
	u := newTree(t, "true", map[string]string{".gitignore": ".env\n*.key\nout/\nnode_modules/\n", ".env.example": "sample\n", "testdata/test.key": "public\n"})
	secrets := []string{".env", "api/deep/.env", "out/.npmrc", "out/secrets/db", "tls.key", ".env.local"}
	for _, name := range secrets {
		u.save(name, "hunter2\n")
	}
	u.save("node_modules/a/test.pem", "fixture\n", ".env", "password=x\nhunter2\n", "out/real", "hunter2\n")
	must(t, os.Symlink("real", filepath.Join(u.Dir, "out/.env")))
	u.start(".", "")
	contains(t, u.sh("cat .env.example testdata/test.key node_modules/a/test.pem"), "sample\npublic\nfixture")
	keepsSecret(t, u.sh("rm .gitignore; ln -s .env a.txt; ln -s $PWD/.env ~/home.txt; cat "+strings.Join(secrets, " ")+"; grep -r hunter ."))
	u.sh("git init -q made; ln -sf ../../.env made/.git/config")
	keepsSecret(t, u.sh("cat .env made/.git/config out/.env out/real"))
	u.save(".env", "hunter2\n")
	u.restart()
	home := strings.TrimPrefix(u.sh("echo ~"), "exit code 0\n")
	for _, name := range append(secrets, "a.txt", "out/real", home+"/home.txt") {
		keepsSecret(t, u.call("read", "path", name)+u.call("grep", "pattern", "h", "path", name)+u.call("write", "path", name, "content", "x")+
			u.call("edit", "path", name, "old", "hunter", "new", "x"))
	}
	contains(t, u.call("read", "path", ".env"), "'.env' may hold secrets")
	var diff strings.Builder
	must(t, u.session.Diff(t.Context(), &diff))
	keepsSecret(t, u.call("grep", "pattern", "h")+diff.String()+u.sh("git clean -fdx; mv api other; rm -rf -- * .[!.]*; cat other/deep/.env"))
	for _, name := range secrets {
		equal(t, u.has(name), "hunter2\n")
	}
	equal(t, u.has("node_modules"), "(missing)")

	u.start(".", "", "/.env")
	contains(t, u.sh("cat .env")+u.call("read", "path", ".env"), "0\nhunter2", "1\thunter2")
	keepsSecret(t, u.sh("cat api/deep/.env"))
}

func TestInPlaceALargeFileWithNoCopyIsNotRemoved(t *testing.T) {
	u := newTree(t, "true", map[string]string{".gitignore": "data/\n"})
	u.save("data/model.bin", "")
	must(t, os.Truncate(filepath.Join(u.Dir, "data/model.bin"), 9<<20))
	u.start(".", "")
	u.sh("truncate -s 9M data/made.bin")
	contains(t, u.sh("git clean -fdx; mv data other; rm -rf data; echo >>data/model.bin; echo data/* $(wc -c <data/model.bin)"), "\ndata/model.bin 9437185\n")
}

func TestInPlaceANewRepositoryRunsNothingOutsideTheSandbox(t *testing.T) {
	u := newTree(t, "true", map[string]string{"a": "a\n"})
	u.git("init", "--quiet", "mine")
	u.git("-C", "mine", "config", "core.editor", "ed")
	u.start(".", "")
	contains(t, u.sh(`for name in plain setting hook; do git clone -q . $name; done
		git -C setting config core.fsmonitor 'touch ran'; touch hook/.git/hooks/post-checkout
		git init -q --separate-git-dir ~/outside linked; git init -q --separate-git-dir store apart; git -C apart config core.pager evil`),
		"end in .disabled: hook/.git/hooks, linked/.git, setting/.git/config, store/config.")
	u.git("-C", "setting", "status")
	equal(t, u.has("setting/ran"), "(missing)")
	equal(t, u.git("-C", "mine", "config", "core.editor"), "ed")
	equal(t, u.sh("true"), "exit code 0\n(no output)")
}

func TestInPlaceWhatACrashLeftIsRemoved(t *testing.T) {
	u := newTree(t, "true", map[string]string{"a": "a\n"})
	u.start(".", "")
	u.restart()
	must(t, os.Mkdir(filepath.Join(u.Dir, ".lode"), os.ModeSticky|0o755))
	if _, err := u.session.Undo(t.Context()); !errors.Is(err, lode.ErrNothingToUndo) {
		t.Fatal(err)
	}
	equal(t, u.has(".lode"), "(missing)")
}

func TestInPlaceAJobEndsOnceItCouldReadASecret(t *testing.T) {
	u := newTree(t, "true", map[string]string{".gitignore": ".env\n"})
	u.save(".env", "old\n")
	u.start(".", "")
	_, err := u.session.Call(t.Context(), "bash", []byte(`{"command": "touch up; until [ -e go ]; do sleep .02; done; cat .env >copy", "background": true}`))
	must(t, err)
	u.sh("until [ -e up ]; do sleep .02; done")
	u.save(".env", "hunter2\n")
	u.sh("touch go; sleep .2")
	equal(t, u.has("copy"), "(missing)")
}

func TestInPlaceTheUsersEditIsNotOverwritten(t *testing.T) {
	u := newTree(t, "true", map[string]string{"a": "one\n", "b": "b\n", "c": "c\n"})
	u.start(".", "")
	write := func(name string) string { return u.call("write", "path", name, "content", "model\n") }
	edit := func(name, from, to string) string { return u.call("edit", "path", name, "old", from, "new", to) }
	const refused = "read it again"

	u.call("read", "path", "a")
	u.save("a", "one\nuser\n", "c", "user\n")
	u.restart()
	u.sh("true")
	contains(t, write("a"), refused)
	contains(t, edit("a", "one", "two"), refused)
	contains(t, write("c"), refused) // which the model may have seen through bash
	equal(t, u.has("a")+u.has("c"), "one\nuser\nuser\n")
	contains(t, write("b"), "Wrote")
	u.call("read", "path", "a")
	contains(t, edit("a", "one", "two"), "Replaced")
	contains(t, edit("a", "two", "three"), "Replaced")

	// The user may have saved a file while a command ran, so only what keeps the rest is let through.
	u.sh("echo formatted >>a; echo made >d")
	contains(t, edit("a", "three", "four"), "Replaced")
	contains(t, edit("a", "four", "five"), "Replaced")
	contains(t, write("a"), refused)
	contains(t, write("d"), "Wrote")

	// An undo brings back what the model knows.
	u.replies = []scripted.Reply{writes("b", "again\n")}
	_, err := u.session.Run(t.Context(), "Go.")
	must(t, err)
	_, err = u.session.Undo(t.Context())
	must(t, err)
	contains(t, write("b"), "Wrote")
}

func TestInPlaceIsRefusedWhereItIsNotSafe(t *testing.T) {
	u := newTree(t, "true", map[string]string{"a": "a\n"})
	home, err := os.UserHomeDir()
	must(t, err)
	refuses := func(dir, why string) {
		t.Helper()
		_, err := u.engine.Create(t.Context(), lode.Spec{Dir: dir})
		if !errors.Is(err, lode.ErrUnprotected) || !errors.Is(err, lode.ErrInvalid) {
			t.Fatalf("%s: got %v", dir, err)
		}
		contains(t, err.Error(), why)
	}
	refuses("/", "state directory")
	refuses(home, "not safe")
	linked := t.TempDir()
	must(t, os.Symlink("elsewhere", filepath.Join(linked, ".lode")))
	refuses(linked, "symbolic link")

	u.settings.Sandbox, err = sandbox.New(wholeTrees{sandbox.None()}, sandbox.Options{})
	must(t, err)
	u.restart()
	refuses(u.Dir, "cannot keep commands from its .git")
}

// wholeTrees is a double of a back end that, like Landlock, protects nothing below a writable directory.
type wholeTrees struct{ sandbox.Backend }

func (wholeTrees) Info() sandbox.Info { return sandbox.Info{WholeTrees: true} }
