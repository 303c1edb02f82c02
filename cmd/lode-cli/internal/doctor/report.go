package doctor

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/lode-agent/lode/lode/report"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/tool/lean/incident"
)

var (
	versionNumber = regexp.MustCompile(`\d+(\.\d+){1,2}`)
	backendName   = regexp.MustCompile(`^[a-z]+`)
)

// Checks returns findings as a bug report has them.
func Checks(findings []Finding) (checks []report.Check) {
	for _, f := range findings {
		c := report.Check{Verdict: string(f.Verdict), Subject: f.Subject, Detail: cmp.Or(f.public, f.Detail)}
		isProgram := f.Subject == "git" || f.Subject == "lake" || slices.ContainsFunc(knownToolchains(), func(t toolchain) bool { return t.name == f.Subject })
		if isProgram && f.Verdict == OK {
			c.Public = strings.Join(versionNumber.FindAllString(f.Detail, 2), ", ") // Lake gives its own and Lean's
		} else if f.Subject == "sandbox" && f.Verdict != Note {
			c.Public = backendName.FindString(f.Detail)
		}
		checks = append(checks, c)
	}
	return checks
}

// Incidents lists the recorded deaths of Lean's processes, the oldest first.
func Incidents(environ []string) (findings []Finding) {
	state, _ := writer.StateDir(environ) // Examine says why there is none
	list, err := incident.In(state).List()
	for _, i := range slices.Backward(list) {
		findings = append(findings, Finding{Verdict: Note, Subject: "incident", Detail: i.String()})
	}
	if err != nil {
		findings = append(findings, Finding{Verdict: Warning, Subject: "incident", Detail: oneLine(err.Error())})
	}
	return findings
}
