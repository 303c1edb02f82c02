package sandbox_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

// The installations are doubles, with the layouts of the real ones. What
// commands must be able to read says "shown", and what they must not, "secret".
func TestAProgramBringsItsInstallationAndNoSecret(t *testing.T) {
	const program = "#!/bin/sh\n# shown"
	files := map[string]string{
		"home/.git/HEAD": "secret", "home/.netrc": "secret", "home/bin/mine": program, "home/lib/notes": "secret",

		"home/.nvm/nvm.sh": "secret", "home/.nvm/.git/HEAD": "secret",
		"home/.nvm/versions/node/v1/bin/node":                     program,
		"home/.nvm/versions/node/v1/bin/npm":                      "-> ../lib/node_modules/npm/bin/cli",
		"home/.nvm/versions/node/v1/lib/node_modules/npm/bin/cli": program,
		"home/.nvm/versions/node/v1/lib/node_modules/npm/lib/a":   "shown",
		"home/.nvm/versions/node/v1/include/node.h":               "shown",
		"home/.nvm/versions/node/v1/etc/npmrc":                    "prefix=/a\n_authToken=secret",

		"home/.local/bin/tsc":                       "-> ../lib/node_modules/ts/tsc",
		"home/.local/lib/node_modules/ts/tsc":       program,
		"home/.local/lib/node_modules/helper/a":     "shown",
		"home/.local/lib/python3.9/site-packages/a": "shown",
		"home/.local/share/keyring":                 "secret",
		"home/.local/bin/black":                     "-> ../share/pipx/black/bin/black",
		"home/.local/share/pipx/black/bin/black":    program,
		"home/.local/share/pipx/black/pyvenv.cfg":   "home = $ROOT/python/bin\nx = shown",
		"home/.local/share/pipx/black/lib/a":        "shown",
		"home/.local/share/pipx/black/pip.conf":     "secret",
		"python/bin/python3":                        program, "python/lib/python3.9/os.py": "shown",
		"home/.local/bin/uv": program, "home/.local/share/uv/python/cpython-3/lib/a": "shown",
		"home/.local/share/uv/credentials/credentials.toml": "secret",

		"home/.cargo/bin/rustup": program, "home/.cargo/credentials.toml": "secret",
		"home/.cargo/config.toml":              "[registry]\ntoken = 'secret'",
		"home/.rustup/toolchains/stable/lib/a": "shown",

		"home/.asdf/shims/ruby": program, "home/.asdf/.git/config": "url = https://me@git.test/secret",
		"home/.asdf/installs/node/1/lib/a": "shown", "home/.asdf/installs/node/1/etc/npmrc": "secret",
		"conda/conda-meta/history": "shown", "conda/condabin/conda": program,
		"conda/.condarc": "secret", "conda/envs/a/.condarc": "secret", "conda/closed": "secret",

		"jdk/release": "shown", "jdk/bin/java": program, "jdk/jmods/a": "shown",
		"maven/bin/mvn": program, "maven/lib/a": "shown", "maven/conf/logging/a": "shown", "maven/conf/settings.xml": "secret",
		"opt/x/bin/x": program, "opt/x/share/a": "shown", "opt/x/etc/x/open": "shown", "opt/x/etc/x/closed": "secret",
		"opt/x/var/database": "secret", "opt/x/include": "-> $ROOT/home/lib",

		"app/.git/HEAD": "secret", "app/.env": "secret", "app/bin/run": program, "app/lib/a": "secret",
		"app/tools/bin/run": program, "app/tools/lib/a": "secret",
		"app/node_modules/.bin/lint": "-> ../lint/run", "app/node_modules/lint/run": program,
		"app/.venv/pyvenv.cfg": "home = $ROOT/vault/bin\nx = shown", "app/.venv/bin/a": program, "app/.venv/lib/a": "shown",
		"vault/bin/a": "secret", "vault/lib/a": "secret",
		"flat/pyvenv.cfg": "shown", "flat/bin/a": program, "flat/source.py": "secret",
	}
	root := tree(t, files)
	must(t, os.Chmod(root+"/conda/closed", 0o600))
	must(t, os.Chmod(root+"/opt/x/etc/x/closed", 0o640))
	var path []string
	for dir := range strings.FieldsSeq(`home/bin home/.nvm/versions/node/v1/bin home/.local/bin home/.cargo/bin home/.asdf/shims
		conda/condabin maven/bin opt/x/bin app/bin app/tools/bin app/node_modules/.bin app/.venv/bin flat/bin`) {
		path = append(path, filepath.Join(root, dir))
	}
	var names, want []string
	for name, content := range files {
		if !strings.HasPrefix(content, "->") {
			names = append(names, name)
		}
		if strings.HasSuffix(content, "shown") {
			want = append(want, name)
		}
	}
	slices.Sort(names)
	slices.Sort(want)

	onEachBackEnd(t, func(t *testing.T, b sandbox.Backend) {
		box := newBox(t, b, t.TempDir(), sandbox.Options{Environ: []string{"HOME=" + root + "/home", "JAVA_HOME=" + root + "/jdk", "PATH=" + strings.Join(path, ":") + ":" + systemPath}})
		got := sh(t, box, `cd "$1"; shift; for f; do if true <"$f"; then echo "$f"; fi; done`, append([]string{root}, names...)...)
		equal(t, strings.Fields(got), want)
		equal(t, sh(t, box, `echo $RUSTUP_HOME $JAVA_HOME; env | grep secret || grep -r secret ~ || ls "$1/maven/conf"`, root),
			root+"/home/.rustup "+root+"/jdk\nlogging\nsettings.xml")

		shown, err := box.Files()
		must(t, err)
		equal(t, slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			f, err := shown.Open(filepath.Join(root, name))
			return err != nil || f.Close() != nil
		}), want)
	})
}

func TestFilesFollowsNoLinkMadeAfterResolve(t *testing.T) {
	root := tree(t, map[string]string{"project/dir/file": "", "other/file": ""})
	shown, err := newBox(t, sandbox.None(), root+"/project", sandbox.Options{}).Files()
	must(t, err)
	path, err := shown.Resolve(root + "/project/dir/file")
	must(t, err)
	must(t, os.RemoveAll(root+"/project/dir"))
	must(t, os.Symlink("../other", root+"/project/dir"))
	if f, err := shown.Open(path); err == nil {
		f.Close()
		t.Error("a link led out")
	}
}

func TestTheHostsToolchainsRun(t *testing.T) {
	sandboxtest.Need(t, "cargo", "java", "python3", "git")
	venv := filepath.Join(t.TempDir(), "venv")
	if out, err := exec.Command("python3", "-m", "venv", "--without-pip", venv).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	packages, _ := filepath.Glob(venv + "/lib/*/site-packages")
	must(t, os.WriteFile(packages[0]+"/installed.py", nil, 0o644))
	environ := append(os.Environ(), "PATH="+venv+"/bin:"+os.Getenv("PATH"))

	onEachBackEnd(t, func(t *testing.T, b sandbox.Backend) {
		runner, err := sandbox.New(b, sandbox.Options{Environ: environ})
		must(t, err)
		home := filepath.Join(t.TempDir(), "a 'long' "+strings.Repeat("name", 20))
		box := runner.Box(sandbox.Mounts{Scratch: home, Dir: tree(t, map[string]string{
			"Cargo.toml": "[package]\nname = 'a'\nversion = '0.1.0'",
			"src/lib.rs": "",
			"A.java": `class A { public static void main(String[] a) throws Exception {
				java.io.File.createTempFile("abc", ""); System.out.println(System.getProperty("user.home")); } }`,
		})})
		sh(t, box, `cargo check --offline`)
		equal(t, sh(t, box, `java -XX:TieredStopAtLevel=1 A.java`), home)
		sh(t, box, `python3 -c 'import installed'; test ${#TMPDIR} -lt 40`)
		if !strings.Contains(strings.Join(b.Info().Gaps, " "), "other commands can use none") { // of Unix sockets
			sh(t, box, `python3 -c 'import multiprocessing as m; m.Manager().dict()'`)
		}
		if b.Info().Backend == "bwrap" {
			sh(t, box, `python3 -c 'import multiprocessing as m; m.Lock()'; test "$(realpath "$TMPDIR")" = "$TMPDIR"`)
		}
		equal(t, sh(t, box, `export HOME=$(mktemp -d); git config --global a.b c; git config a.b; ls -A ~`), "c\n.gitconfig")
	})
}

func TestACheckoutOnPathChoosesNothingThatIsShown(t *testing.T) {
	root := tree(t, map[string]string{
		"project/bin/a": "-> $ROOT/installed/bin/a", "installed/bin/a": "#!/bin/sh", "installed/lib/a": "",
		"project/bin/b": "-> $ROOT/other/bin/b", "other/bin/b": "#!/bin/sh", "other/lib/b": "",
		"project/pyvenv.cfg": "", "project/pip.conf": "",
	})
	onEachBackEnd(t, func(t *testing.T, b sandbox.Backend) {
		box := newBox(t, b, root+"/project", sandbox.Options{Environ: []string{"PATH=" + root + "/project/bin:" + root + "/installed/bin:" + systemPath}})
		equal(t, sh(t, box, `cat pip.conf "$1/installed/lib/a"; cat "$1/other/lib/b" || echo closed`, root), "closed")
	})
}

// The default state directory is below HOME, and Cargo reads .cargo in each directory above a project.
func TestCargoRunsBelowAHomeWithSettings(t *testing.T) {
	sandboxtest.Need(t, "cargo")
	rustup := cmp.Or(os.Getenv("RUSTUP_HOME"), os.Getenv("HOME")+"/.rustup")
	home := tree(t, map[string]string{
		".cargo/config.toml": "[net]\nretry = 1",
		"p/Cargo.toml":       "[package]\nname = 'a'\nversion = '0.1.0'", "p/src/lib.rs": "",
	})
	onEachBackEnd(t, func(t *testing.T, b sandbox.Backend) {
		sh(t, newBox(t, b, home+"/p", sandbox.Options{Environ: []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "RUSTUP_HOME=" + rustup}}), `cargo check --offline`)
	})
}
