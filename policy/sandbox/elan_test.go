package sandbox_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

func TestLakeBuildsThroughElan(t *testing.T) { onEachBackEnd(t, lakeBuildsThroughElan) }

func lakeBuildsThroughElan(t *testing.T, b sandbox.Backend) {
	sandboxtest.Need(t, "elan", "lean")
	elan, err := exec.LookPath("elan")
	must(t, err)
	prefix, err := exec.Command("lean", "--print-prefix").Output()
	must(t, err)
	root := tree(t, map[string]string{
		"project/lean-toolchain": "linked\n",
		"project/lakefile.toml":  "name = \"demo\"\ndefaultTargets = [\"Demo\"]\n[[lean_lib]]\nname = \"Demo\"\n",
		"project/Demo.lean":      "theorem demo : ∀ n : Nat, n + 0 = n := fun _ => rfl\n",
	})
	host := []string{"PATH=" + filepath.Dir(elan) + ":" + systemPath, "ELAN_HOME=" + root + "/elan", "HOME=" + root + "/home"}
	box := newBox(t, b, root+"/project", sandbox.Options{Environ: host})

	// Linked after the runner was made, as a user may do while a server runs.
	link := exec.Command(elan, "toolchain", "link", "linked", strings.TrimSpace(string(prefix)))
	link.Dir, link.Env = root, host
	if out, err := link.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	must(t, box.InstallToolchain(t.Context(), "linked"))
	sh(t, box, `lake build; test -s .lake/build/lib/lean/Demo.olean`)
	equal(t, sh(t, box, `touch "$ELAN_HOME/toolchains/new" || echo read-only`), "read-only")
}

// elanDouble stands in for an elan that can download. It logs each call.
const elanDouble = `#!/bin/sh
echo "$* ${API_KEY-}$https_proxy" >>"$ELAN_HOME/calls"
case $3 in *4.99.0) printf 'info: downloading\nerror: no such release\n' >&2; exit 1;; esac
mkdir -p "$ELAN_HOME/toolchains/leanprover--lean4---${3#*:}/bin"
`

func withElanDouble(t *testing.T) (home string, opts sandbox.Options, calls func() string) {
	home = tree(t, map[string]string{".elan/bin/elan": elanDouble, ".elan/bin/lake": "-> elan", "plain/lake": "#!/bin/sh"})
	opts.Environ = []string{"HOME=" + home, "PATH=" + home + "/.elan/bin:" + systemPath, "API_KEY=dummy", "https_proxy=me:pw@proxy.test"}
	return home, opts, func() string {
		log, _ := os.ReadFile(home + "/.elan/calls") // none before the first call
		return string(log)
	}
}

func TestAMissingReleaseIsInstalledOnce(t *testing.T) {
	_, opts, calls := withElanDouble(t)
	box := confined(t, t.TempDir(), opts)
	var wg sync.WaitGroup
	for _, name := range []string{"leanprover/lean4:v4.33.0", "\uFEFFleanprover/lean4:v4.33.0\r\n", "leanprover/lean4:4.33.0", "v4.33.0"} {
		wg.Go(func() {
			if err := box.InstallToolchain(t.Context(), name); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	equal(t, calls(), "toolchain install leanprover/lean4:v4.33.0 me:pw@proxy.test\n")
	equal(t, sh(t, box, `ls "$ELAN_HOME/toolchains/"`), "leanprover--lean4---v4.33.0")
}

func TestOnlyOfficialReleasesAreInstalled(t *testing.T) {
	_, opts, calls := withElanDouble(t)
	box := unconfined(t, opts)
	for _, name := range []string{
		"someone/lean4:v4.33.0", "leanprover/lean4-pr-releases:pr-release-1", "leanprover/lean4:nightly-2026-01-01",
		"stable", "--help", "..", "/usr", "v4.33.0 x", "v4.33.0\nv4.32.0", "leanprover/lean4:v4.33.0/../x", strings.Repeat("4", 1e5),
	} {
		got := fmt.Sprint(box.InstallToolchain(t.Context(), name))
		if !strings.Contains(got, "not an official release") || strings.Contains(got, "\n") || len(got) > 300 {
			t.Errorf("%.40q: %.400s", name, got)
		}
	}
	equal(t, calls(), "")
}

func TestAFailedInstallSaysWhy(t *testing.T) {
	_, opts, _ := withElanDouble(t)
	equal(t, fmt.Sprint(unconfined(t, opts).InstallToolchain(t.Context(), "v4.99.0")),
		"install the Lean toolchain leanprover/lean4:v4.99.0: elan exited with 1: info: downloading error: no such release")
}

func TestNothingIsInstalledForALakeThatIsNotElans(t *testing.T) {
	home, opts, calls := withElanDouble(t)
	opts.Environ = append(opts.Environ, "PATH="+home+"/plain:"+home+"/.elan/bin:"+systemPath)
	must(t, unconfined(t, opts).InstallToolchain(t.Context(), "v4.33.0"))
	equal(t, calls(), "")
}

func TestAnElanThatCommandsCanChangeIsNotRun(t *testing.T) {
	home, opts, calls := withElanDouble(t)
	if err := newBox(t, sandbox.None(), home, opts).InstallToolchain(t.Context(), "v4.33.0"); err == nil {
		t.Error("no error")
	}
	equal(t, calls(), "")
}

func TestLeanToolchainIsFoundWithNoProcess(t *testing.T) {
	home, opts, calls := withElanDouble(t)
	release := home + "/.elan/toolchains/leanprover--lean4---v4.33.0"
	must(t, os.MkdirAll(release+"/bin", 0o700))
	project := tree(t, map[string]string{"own/bin/lake": "#!/bin/sh"})
	must(t, os.Symlink(project+"/own", home+"/.elan/toolchains/planted"))
	box := newBox(t, sandbox.None(), project, opts)
	for name, want := range map[string]string{"leanprover/lean4:v4.33.0": release, "4.33.0": release, "stable": "", "": "", "planted": "", "../..": ""} {
		equal(t, box.LeanToolchain(name), want)
	}
	equal(t, calls(), "")

	plain := tree(t, map[string]string{"lean/bin/lake": "#!/bin/sh"})
	equal(t, newBox(t, sandbox.None(), project, sandbox.Options{Environ: []string{"PATH=" + plain + "/lean/bin"}}).LeanToolchain("any"), plain+"/lean")
}
