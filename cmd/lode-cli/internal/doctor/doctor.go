// Package doctor tries what lode needs of a machine.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/policy/sandbox"
)

// A Verdict says whether a finding stands in lode's way.
type Verdict string

// The verdicts. Only Missing keeps lode from working.
const (
	OK      Verdict = "ok"
	Note    Verdict = "note"
	Warning Verdict = "warning"
	Missing Verdict = "missing"
)

// A Finding is one line of the report. If something is missing, Detail says how to get it.
type Finding struct {
	Verdict Verdict
	Subject string
	Detail  string

	public string // if not empty, what a bug report says in place of Detail
}

// String returns the finding as a line of a table.
func (f Finding) String() string { return fmt.Sprintf("%-8s %-9s %s", f.Verdict, f.Subject, f.Detail) }

const (
	gitMajor, gitMinor = 2, 38
	patience           = 30 * time.Second
)

// Examine reports on git, the sandbox, Lake, the project's toolchains, the model's
// settings and the state directory. It makes no state directory, and calls no model unless asked to.
func Examine(ctx context.Context, environ []string, model Model) []Finding {
	environ, files := settingsFiles(environ, model)
	// Each part sees the other's variables as unset, so that one fault hides no other.
	machine, warnings, err := writer.FromEnv(ctx, WithoutModels(environ))
	findings := append([]Finding{judge("git")(git(ctx))}, files...)
	if err != nil {
		return append(findings, Finding{Verdict: Missing, Subject: "settings", Detail: err.Error()})
	}
	for _, warning := range warnings {
		findings = append(findings, Finding{Verdict: Warning, Subject: "settings", Detail: warning})
	}
	findings = append(findings, confinement(machine.Sandbox.Info())...)
	builder := judge("lake")(lake(ctx, machine.Sandbox))
	if _, manifest := writer.ProposedCheck("."); machine.CheckCommand+manifest != "" && builder.Verdict == Missing {
		builder = Finding{Verdict: Note, Subject: "lake", Detail: "it does not run here, and is not needed with a check command, or for another language"}
	}
	findings = slices.Concat(findings, []Finding{builder}, knownOfLean(builder), toolchains(ctx, machine.Sandbox, environ))
	return append(findings,
		judge("model")(model.examine(ctx, append(slices.Clip(environ), "LODE_SANDBOX=none"))),
		judge("state")(stateDir(machine.Dir)))
}

func judge(subject string) func(detail string, err error) Finding {
	return func(detail string, err error) Finding {
		if err != nil {
			return Finding{Verdict: Missing, Subject: subject, Detail: err.Error()}
		}
		return Finding{Verdict: OK, Subject: subject, Detail: detail}
	}
}

func git(ctx context.Context) (string, error) {
	fix := fmt.Sprintf("install git %d.%d or later (https://git-scm.com/downloads)", gitMajor, gitMinor)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	out, err := exec.CommandContext(ctx, "git", "--version").Output()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, fix)
	}
	var major, minor int
	found := oneLine(string(out))
	if _, err := fmt.Sscanf(found, "git version %d.%d", &major, &minor); err != nil ||
		slices.Compare([]int{major, minor}, []int{gitMajor, gitMinor}) < 0 {
		return "", fmt.Errorf("found %q: %s", found, fix)
	}
	return found, nil
}

func confinement(info sandbox.Info) []Finding {
	findings := []Finding{{Verdict: OK, Subject: "sandbox", Detail: info.Backend}}
	if info.Backend == "none" {
		findings[0] = Finding{Verdict: Warning, Subject: "sandbox", Detail: "none: to confine commands, install bubblewrap and leave LODE_SANDBOX unset"}
	}
	for _, gap := range info.Gaps {
		findings = append(findings, Finding{Verdict: Note, Subject: "sandbox", Detail: gap})
	}
	return findings
}

// stateDir writes in dir or, if that is yet to be made, in the directory that would hold it.
func stateDir(dir string) (string, error) {
	for parent := dir; ; parent = filepath.Dir(parent) {
		probe, err := os.MkdirTemp(parent, ".lode-doctor-")
		if err == nil {
			return dir, os.Remove(probe)
		}
		if !errors.Is(err, os.ErrNotExist) || parent == filepath.Dir(parent) {
			return "", fmt.Errorf("%s: %w: set LODE_WORKDIR to a directory that you can write", dir, errors.Unwrap(err))
		}
	}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
