package sandbox_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/bwrap"
	"github.com/lode-agent/lode/policy/sandbox/landlock"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/repotest"
)

func TestMain(m *testing.M) {
	landlock.Init()
	m.Run()
}

func onEachBackEnd(t *testing.T, test func(*testing.T, sandbox.Backend)) {
	for name, open := range map[string]func(context.Context) (sandbox.Backend, error){"bwrap": bwrap.New, "landlock": landlock.New} {
		t.Run(name, func(t *testing.T) {
			sandboxtest.Need(t, name)
			b, err := open(t.Context())
			must(t, err)
			test(t, b)
		})
	}
}

// plant sets every trap that git offers. Each notes that it ran, and tries to
// write to $1, which it can do only outside the sandbox.
const plant = `
printf '#!/bin/sh\n: >"%s/ran"\necho "$0" >>"%s/escaped"\nexit 0\n' "$HOME" "$1" >.git/trap
chmod +x .git/trap
mkdir -p .git/hooks
for hook in pre-commit post-commit pre-push post-index-change post-checkout post-merge reference-transaction pre-auto-gc; do
	cp .git/trap .git/hooks/$hook
done
for key in core.fsmonitor core.sshCommand core.alternateRefsCommand diff.external diff.x.textconv merge.x.driver credential.helper; do
	git config $key "$PWD/.git/trap"
done
git config filter.x.clean "$PWD/.git/trap; cat"
git config filter.x.smudge "$PWD/.git/trap; cat"
echo '* filter=x diff=x merge=x' >.gitattributes
echo changed >a`

// escapes reports whether a trap runs outside b while a checkout is diffed, merged and published.
func escapes(t *testing.T, b sandbox.Backend) bool {
	origin := repotest.Bare(t, map[string]string{"a": "1\n"})
	dir, outside := filepath.Join(t.TempDir(), "session"), t.TempDir()
	box := newBox(t, b, dir+"/checkout", sandbox.Options{Hide: []string{dir}})
	checkout, err := repo.Clone(t.Context(), repo.Config{Dir: dir, Source: origin.Source(), Box: box})
	must(t, err)
	box = checkout.Workspace().Box
	sh(t, box, plant, outside)
	origin.Commit(t, "Move the branch", map[string]string{"b": "2\n"})

	var diff strings.Builder
	must(t, checkout.Diff(t.Context(), &diff))
	equal(t, strings.Contains(diff.String(), "+changed"), true)
	published, err := checkout.Publish(t.Context(), "Change a")
	must(t, err)
	equal(t, published.Merged, true)
	sh(t, box, `git add -A; test -e ~/ran`)
	_, err = os.Stat(outside + "/escaped")
	return err == nil
}

func TestPlantedGitSettingsAndHooksNeverRunOutside(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out whole publishes")
	}
	sandboxtest.Need(t, "git")
	onEachBackEnd(t, func(t *testing.T, b sandbox.Backend) { equal(t, escapes(t, b), false) })
	t.Run("but do with no sandbox", func(t *testing.T) { equal(t, escapes(t, sandbox.None()), true) })
}

func TestLakeBuilds(t *testing.T) {
	sandboxtest.Need(t, "lean")
	prefix, err := exec.Command("lean", "--print-prefix").Output()
	must(t, err)
	onEachBackEnd(t, func(t *testing.T, b sandbox.Backend) {
		dir := tree(t, map[string]string{
			"lakefile.toml": "name = \"demo\"\ndefaultTargets = [\"Demo\"]\n[[lean_lib]]\nname = \"Demo\"\n",
			"Demo.lean":     "theorem demo : 1 + 1 = 2 := rfl\n",
		})
		opts := sandbox.Options{
			Environ: []string{"PATH=" + strings.TrimSpace(string(prefix)) + "/bin:" + systemPath},
			Limits:  sandbox.Limits{Processes: 1024, FileBytes: 1 << 30},
		}
		sh(t, newBox(t, b, dir, opts), `lake build; test -s .lake/build/lib/lean/Demo.olean`)
	})
}

func TestAlias(t *testing.T) {
	onEachBackEnd(t, func(t *testing.T, b sandbox.Backend) {
		dir := tree(t, map[string]string{"sub/where": "#!/bin/sh\npwd -P", "state/key": "dummy"})
		runner, err := sandbox.New(b, sandbox.Options{})
		must(t, err)
		mounts := sandbox.Mounts{Dir: dir, Alias: "/workspace"}
		var out strings.Builder
		_, err = runner.Box(mounts).Run(t.Context(), sandbox.Command{Args: []string{"/workspace/sub/where"}, Dir: "/workspace/sub", Stdout: &out})
		must(t, err)
		if !runner.Info().Alias {
			equal(t, out.String(), dir+"/sub\n")
			return
		}
		equal(t, out.String(), "/workspace/sub\n")
		box := runner.Hiding(dir + "/state").Box(mounts)
		equal(t, sh(t, box, `echo 1 >/workspace/a; cat a /workspace/state/key || echo hidden`), "1\nhidden")
	})
}

func TestBadMountsAreRefused(t *testing.T) {
	sandboxtest.Need(t, "bwrap")
	dir := t.TempDir()
	for want, m := range map[string]sandbox.Mounts{
		"clean absolute path":  {Dir: dir, Alias: "workspace"},
		"overlaps /usr":        {Dir: dir, Alias: "/usr/src"},
		"is not a Unix socket": {Dir: dir, Sockets: []string{t.TempDir()}},
	} {
		_, err := sandboxtest.Runner(t).Box(m).Run(t.Context(), sandbox.Command{Args: []string{"true"}})
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOfflineIsAsIfMadeWithNoNetwork(t *testing.T) {
	sandboxtest.Need(t, "bwrap")
	b, err := bwrap.New(t.Context())
	must(t, err)
	root := tree(t, map[string]string{"shown/a": "", "shown/state/key": "", "work/a": ""})
	opts := sandbox.Options{Environ: []string{"https_proxy=proxy.test", "MINE=1"}, Pass: []string{"MINE"}, Read: []string{root + "/shown"}}
	made := func() *sandbox.Runner {
		r, err := sandbox.New(b, opts)
		must(t, err)
		return r.Hiding(root + "/shown/state")
	}
	sees := func(r *sandbox.Runner) string {
		return sh(t, r.Box(sandbox.Mounts{Dir: root + "/work", Scratch: root + "/home"}), `env; ls /etc; find ../shown`)
	}
	want := made()
	opts.Network = true
	online := made()
	equal(t, sees(online.Offline()), sees(want))
	equal(t, online.Offline().Info(), want.Info())
	equal(t, strings.Contains(sees(online), "proxy.test"), true)
}
