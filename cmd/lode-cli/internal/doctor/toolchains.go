package doctor

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/lode-agent/lode/policy/sandbox"
)

// A toolchain is used by the projects that have one of its manifests.
type toolchain struct {
	name      string
	manifests []string
	try       []string // prints a version, and fetches nothing
}

func knownToolchains() []toolchain {
	return []toolchain{
		{"go", []string{"go.mod", "go.work"}, []string{"go", "version"}},
		{"cargo", []string{"Cargo.toml"}, []string{"cargo", "--version"}},
		{"npm", []string{"package.json"}, []string{"npm", "--version"}},
		{"python", []string{"pyproject.toml", "requirements.txt", "setup.py"}, []string{"python3", "--version"}},
		{"uv", []string{"uv.lock"}, []string{"uv", "--version"}},
		{"maven", []string{"pom.xml"}, []string{"mvn", "--batch-mode", "--quiet", "--version"}},
		{"java", []string{"build.gradle", "build.gradle.kts"}, []string{"java", "--version"}},
	}
}

// toolchains tries those of the project in the working directory. Lake has a finding of its own.
func toolchains(ctx context.Context, runner *sandbox.Runner, environ []string) (findings []Finding) {
	for _, t := range knownToolchains() {
		if slices.ContainsFunc(t.manifests, func(name string) bool { _, err := os.Stat(name); return err == nil }) {
			findings = append(findings, t.examine(ctx, runner, environ))
		}
	}
	return findings
}

func (t toolchain) examine(ctx context.Context, runner *sandbox.Runner, environ []string) Finding {
	said, err := tryConfined(ctx, runner, t.try...)
	if err == nil {
		return Finding{Verdict: OK, Subject: t.name, Detail: said}
	}
	path, missing := exec.LookPath(t.try[0])
	if missing != nil {
		return Finding{Verdict: Warning, Subject: t.name, Detail: fmt.Sprintf("this project needs %s, which is not on the PATH: install it", t.try[0])}
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, t.try[1:]...)
	cmd.Dir, cmd.Env = "/", environ // not in the project, whose files could choose what runs
	if cmd.Run() != nil {
		return Finding{Verdict: Warning, Subject: t.name, Detail: fmt.Sprintf("%s does not run in the sandbox (%v), nor on the host: repair it there", path, err)}
	}
	return Finding{Verdict: Warning, Subject: t.name, Detail: fmt.Sprintf("%s runs on the host but not in the sandbox (%v): "+
		"add the directories that it needs to LODE_SANDBOX_READ, and the variables to LODE_SANDBOX_ENV", path, err)}
}

// tryConfined runs a program as a session would, since being on the PATH is not
// enough, and returns what it printed. Of the project it sees only the files that pin versions.
func tryConfined(ctx context.Context, runner *sandbox.Runner, args ...string) (string, error) {
	dir, err := os.MkdirTemp("", "lode-doctor-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	mounts := sandbox.Mounts{Dir: filepath.Join(dir, "work"), Scratch: filepath.Join(dir, "home")}
	if err := os.Mkdir(mounts.Dir, 0o700); err != nil {
		return "", err
	}
	for _, name := range []string{"lean-toolchain", "rust-toolchain", "rust-toolchain.toml", ".python-version", ".tool-versions"} {
		if pin, err := os.ReadFile(name); err == nil {
			if err := os.WriteFile(filepath.Join(mounts.Dir, name), pin, 0o600); err != nil {
				return "", err
			}
		}
	}
	stdout, stderr := sandbox.NewHead(500), sandbox.NewTail(500)
	exit, err := runner.Box(mounts).Run(ctx, sandbox.Command{Args: args, Stdout: stdout, Stderr: stderr, Timeout: patience, Offline: true})
	if err == nil && exit != (sandbox.Exit{}) {
		err = failure(oneLine(stdout.String() + " " + stderr.String()))
	}
	return oneLine(stdout.String()), err
}

// A failure is what a program printed before it failed.
type failure string

func (f failure) Error() string { return string(f) }
