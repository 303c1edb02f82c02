package sandbox_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

func TestOnlyTheDirectoryOfAPathEntryIsShown(t *testing.T) {
	root := tree(t, map[string]string{
		"home/notes":                "",
		"home/.local/share/keys":    "",
		"home/.local/conda-meta/x":  "",
		"home/.local/bin/mine":      "#!/bin/sh\necho mine",
		"home/.local/bin/linked":    "-> ../../app/current/run",
		"home/.local/bin/data":      "-> $ROOT/home/notes",
		"home/.local/bin/directory": "-> $ROOT/home/app",
		"home/.local/bin/hidden":    "-> $ROOT/srv/state/bin/tool",
		"home/.local/bin/loop":      "-> loop",
		"home/app/current":          "-> v1",
		"home/app/v1/run":           "#!/bin/sh\necho linked",
		"home/app/v1/settings":      "",
		"srv/above":                 "#!/bin/sh",
		"srv/state/bin/tool":        "#!/bin/sh",
	})
	path := []string{"/", ".", "", root}
	for _, dir := range []string{"/home", "/home/.local", "/home/.local/bin", "/srv", "/srv/state/bin", "/missing"} {
		path = append(path, root+dir)
	}
	box := confined(t, t.TempDir(), sandbox.Options{
		Environ: []string{"HOME=" + root + "/home", "PATH=" + strings.Join(path, ":") + ":" + systemPath},
		Hide:    []string{root + "/srv/state"},
	})
	equal(t, readable(t, box, root), []string{"home/.local/bin/mine", "home/app/v1/run"})
	equal(t, sh(t, box, `mine; linked; echo "$PATH"`), "mine\nlinked\n"+root+"/home/.local/bin:"+systemPath)
	if _, err := box.LookPath("above"); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("LookPath of a program that commands cannot see: %v", err)
	}
}

func TestAPathEntryReplacedByALinkIsNotFollowed(t *testing.T) {
	root := tree(t, map[string]string{"bin/tool": "", "other/tool": "", "private/key": ""})
	box := confined(t, t.TempDir(), sandbox.Options{Environ: []string{"PATH=" + root + "/bin:" + root + "/other:" + systemPath}})
	must(t, os.RemoveAll(root+"/bin"))
	must(t, os.Symlink("private", root+"/bin"))
	equal(t, readable(t, box, root), []string{"other/tool"})
}

// These installations are doubles, with the layout of the real ones.
func TestCondaPyenvAndLeanAreShownWhole(t *testing.T) {
	root := tree(t, map[string]string{
		"conda/conda-meta/history":      "",
		"conda/bin/from-conda":          "#!/bin/sh\ncat $ROOT/conda/lib/data",
		"lean/bin/from-lean":            "#!/bin/sh\ncat $ROOT/lean/lib/lean/data",
		"lean/lib/lean/data":            "lean\n",
		"lean/include/lean/lean.h":      "",
		"conda/lib/data":                "conda\n",
		"pyenv/shims/from-pyenv":        "#!/bin/sh\nexec $ROOT/pyenv/versions/$PYENV_VERSION/bin/python",
		"pyenv/versions/3.1/bin/python": "#!/bin/sh\necho pyenv",
	})
	box := confined(t, t.TempDir(), sandbox.Options{Environ: []string{
		"PATH=" + root + "/conda/bin:" + root + "/pyenv/shims:" + root + "/lean/bin:" + systemPath, "PYENV_VERSION=3.1",
	}})
	equal(t, sh(t, box, `from-conda; from-pyenv; from-lean; touch "$1/conda/lib/data" || echo read-only`, root), "conda\npyenv\nlean\nread-only")
}

func TestGoBuildsFromTheHostsModuleCache(t *testing.T) {
	sandboxtest.Need(t, "go", "bwrap")
	var archive bytes.Buffer
	zipper := zip.NewWriter(&archive)
	source, err := zipper.Create("dep.test/d@v1.0.0/d.go")
	must(t, err)
	fmt.Fprintln(source, "package d; const N = 1")
	must(t, zipper.Close())
	root := tree(t, map[string]string{
		"proxy/dep.test/d/@v/v1.0.0.info": `{"Version":"v1.0.0"}`,
		"proxy/dep.test/d/@v/v1.0.0.mod":  "module dep.test/d\n",
		"proxy/dep.test/d/@v/v1.0.0.zip":  archive.String(),
		"project/go.mod":                  "module p\ngo 1.21\nrequire dep.test/d v1.0.0\n",
		"project/p.go":                    "package p\nimport \"dep.test/d\"\nconst N = d.N\n",
	})
	host := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + root + "/home", "GOPROXY=off"}
	download := exec.Command("go", "mod", "download", "-modcacherw", "dep.test/d")
	download.Dir = root + "/project"
	download.Env = append([]string{"GOSUMDB=off", "GOPROXY=file://" + root + "/proxy"}, host[:2]...)
	if out, err := download.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, network := range []bool{false, true} {
		box := confined(t, root+"/project", sandbox.Options{Environ: host, Network: network})
		equal(t, sh(t, box, `go build -v . 2>&1 | tail -n 1`), "p")
		equal(t, sh(t, box, `go build -v . 2>&1`), "") // the build cache has lasted
		equal(t, sh(t, box, `touch "$1/home/go/pkg/mod/new" || echo read-only`, root), "read-only")
	}
}

func TestAProjectOnPathShowsOnlyItsPrograms(t *testing.T) {
	root := tree(t, map[string]string{"app/go.mod": "", "app/.env.local": "", "app/config/master.key": "", "app/run": "#!/bin/sh\necho ran"})
	must(t, os.Chmod(root+"/app/go.mod", 0o644))
	must(t, os.Chmod(root+"/app/.env.local", 0o644))
	box := confined(t, t.TempDir(), sandbox.Options{Environ: []string{"PATH=" + root + "/app:" + systemPath}})
	equal(t, sh(t, box, "run; cat "+root+"/app/.env.local "+root+"/app/config/master.key 2>&1 | grep -c cat:"), "ran\n2")
}
