package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/tool/lean/leantest"
)

// inShell returns a function that runs "lode-cli lean" in a directory. The
// daemons that it starts end with the test.
func (u *user) inShell(dir string) func(args ...string) *process {
	u.Cleanup(func() {
		stop := exec.Command(u.program, "lean", "stop", "--all")
		stop.Env = u.env
		u.must(stop.Run())
	})
	return func(args ...string) *process {
		p := u.lode(append([]string{"lean"}, args...)...)
		p.Dir = dir
		return p
	}
}

func TestLeanFromAShell(t *testing.T) {
	u := newUser(t)
	project := u.leanProject()
	u.useSmallToolchain()
	lean := u.inShell(project + "/.lake")
	const file = "../A.lean"
	u.withoutPlugin()

	first, second := lean("sync", file).start(), lean("todo", file, "--kinds", "sorry,hole").start()
	first.exits(0).prints(`"path":"A.lean"`, `"sorries":1`)
	second.exits(0).prints(`"probeAt":{"line":3,"character":2}`)
	lean("goals", project+"/A.lean", "3", "2", "--mode", "after").exits(0).prints(`"goals":[]`)
	handle := u.decodeAnswer(lean("probe", "--declaration", "both", "constructor").exits(0).prints("case right").stdout.Bytes()).Handle
	lean("probe", file, "--handle", handle, "-").input("\ufeffrfl\r\nrfl\r\n").exits(0).prints(`"goals":[]`)
	lean("probe", file, "--handle", handle, "--candidates", "exact ⟨a, a⟩", "--candidates", "rfl").exits(0).prints(`"text":"exact ⟨a, a⟩"`)
	lean("run-with", file, handle, "exact nope", "--consume").exits(1).prints(`"success":false`)
	lean("run-with", file, handle, "rfl").exits(1).says("handle has ended")
	lean("axioms", "both", "--path", file).exits(0).prints(`"standard":false`)
	lean("probe", "#eval 6 * 7").exits(0).prints(`"text":"42"`)
	lean("hover", file, "99", "0").exits(1).says("past the end")

	lean("doctor").exits(0).prints(`"ok":true`, `{"name":"probes","works":true}`, `{"name":"lemma search","works":true}`,
		`{"name":"fast probes","works":false,"detail":"probes run in a second worker`)

	// A dependency that is added later is shown to Lean too.
	u.lay(map[string]string{
		"late/lakefile.toml": "name = \"Late\"\n[[lean_lib]]\nname = \"Late\"\n", "late/Late.lean": "def late := 1\n",
		"project/lakefile.toml":      "name = \"A\"\n[[require]]\nname = \"Late\"\npath = \"../../late\"\n",
		"project/lake-manifest.json": `{"version":"1.1.0","packages":[{"type":"path","name":"Late","dir":"../../late","inherited":false,"configFile":"lakefile.toml"}]}`,
		"project/A.lean":             "import Late\nexample : late = 2 := rfl\n",
	})
	lean("sync", file).exits(1).prints(`"errors":1`, `"line":1`, `"ready":false`)

	lean("status").exits(0).prints(`my projé","pid":`, `"calls":13}]`)
	lean("search", "late", "--path", file, "--limit", "1").exits(0).prints(`"name":"late"`, `"import":""`)
	lean("stop").exits(0).prints("my projé")
	lean("status").exits(0).prints(`{"daemons":[]}`)
	lean("prune").exits(0).prints(`{"sockets":0,"directories":0}`)
}

func TestLeanCommandLinesThatStartNoLean(t *testing.T) {
	u := newUser(t)
	u.lay(map[string]string{"p/lakefile.toml": "", "p/A.lean": ""})
	lean := u.inShell(u.home)
	lean("sync").exits(2).says("sync FILE")
	lean("run-at", "p/A.lean", "1", "1", "exact", "h").exits(2).says("quote a text")
	lean("hover", "p/A.lean", "one", "1").exits(2).says("line must be a whole number")
	lean("todo", "p/A.lean", "--range", "1:2").exits(2).says("range must be JSON")
	lean("sync", "A.lean").exits(1).says("no lakefile", "--root")
	lean("sync", "p/B.lean").exits(1).says("B.lean", "no such file")
	lean("stats", "--root", "p").exits(0).prints(`"calls":1`)
	u.lay(map[string]string{"bare/A.lean": ""})
	lean("doctor", "--root", "bare").exits(1).prints(`"ok":false`)

	u.setenv("LODE_SANDBOX=none", "LODE_SANDBOX_NETWORK=off")
	lean("stats", "--root", "p").exits(0).prints(`"calls":0`) // other settings, another daemon
	u.setenv("LODE_SANDBOX=jail")
	lean("stats", "--root", "p").exits(1).says(`no sandbox "jail"`)
	lean("daemon").exits(1).says("started by its clients")
}

func TestDoctorTriesEachFeatureOnAnotherLean(t *testing.T) {
	u := newUser(t)
	sandboxtest.Need(t, "lake")
	toolchain := u.TempDir()
	path, err := leantest.SmallToolchain(toolchain)
	u.must(err)
	lake := filepath.Join(toolchain, "bin/lake")
	script, err := os.ReadFile(lake)
	u.must(err)
	const otherVersion = `[ "$1" != --version ] || exec echo 'Lake (Lean version 4.21.0)'` + "\nexec"
	u.must(os.WriteFile(lake, bytes.Replace(script, []byte("exec"), []byte(otherVersion), 1), 0o700))
	u.setenv("PATH=" + path)
	u.lay(map[string]string{"p/lakefile.toml": `name = "p"`})
	u.withoutPlugin()

	p := u.lode("doctor")
	p.Dir = u.home + "/p"
	p.exits(1).prints("not 4.21", "ok       lean      probes", "warning  lean      fast probes: probes run in a second worker")
}
