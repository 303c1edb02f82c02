package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"

	"github.com/lode-agent/lode/lode/mcpserver/leanhost"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/tool/lean/live"
)

const testedLean = "4.33"

var leanVersion = regexp.MustCompile(`Lean version (\d+\.\d+)`)

func lake(ctx context.Context, runner *sandbox.Runner) (string, error) {
	said, err := tryConfined(ctx, runner, "lake", "--version")
	if errors.Is(err, exec.ErrNotFound) {
		return "", errors.New("not on the PATH: install Lean with elan (https://lean-lang.org/install), and add its bin directory to the PATH")
	}
	if _, ok := errors.AsType[failure](err); ok {
		return "", fmt.Errorf("it does not run in the sandbox (%w): with elan, run `elan default stable`; "+
			"otherwise add Lean's directory to LODE_SANDBOX_READ", err)
	}
	return said, err
}

// knownOfLean says what is known of the version that Lake names.
func knownOfLean(lake Finding) []Finding {
	switch version := leanVersion.FindStringSubmatch(lake.Detail); {
	case lake.Verdict != OK || version == nil:
		return nil
	case version[1] == testedLean:
		return []Finding{{Verdict: OK, Subject: "lean", Detail: "diagnostics, goals, probes, axioms, profiles, saves, proof search and lemma search " +
			"are all tested on " + testedLean + "; in a project, `lode-cli lean doctor` tries each"}}
	default:
		return []Finding{{Verdict: Note, Subject: "lean", Detail: "lode is tested on " + testedLean + ", not " + version[1] +
			". Each feature fails alone, and in a Lean project doctor tries each, which takes a minute the first time"}}
	}
}

// UntestedLean reports whether [Examine] found a version of Lean whose features need trying.
func UntestedLean(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Subject == "lean" && f.Verdict == Note })
}

// TryLean says which features work on the toolchain of the project at root.
func TryLean(ctx context.Context, host *leanhost.Host, root string) (findings []Finding) {
	var tried struct {
		Problems []string
		Features []live.Feature
	}
	result, err := host.Call(ctx, root, "lean_doctor", []byte("{}"))
	if err != nil {
		tried.Problems = []string{err.Error()}
	} else if json.Unmarshal(result.Structured, &tried) != nil {
		tried.Problems = []string{result.Content}
	}
	for _, problem := range tried.Problems {
		findings = append(findings, Finding{Verdict: Warning, Subject: "lean", Detail: oneLine(problem)})
	}
	for _, feature := range tried.Features {
		finding := Finding{Verdict: OK, Subject: "lean", Detail: feature.Name}
		if !feature.Works {
			finding.Verdict, finding.Detail = Warning, feature.Name+": "+oneLine(feature.Detail)
		}
		findings = append(findings, finding)
	}
	return findings
}
