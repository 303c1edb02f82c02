package doctor

import (
	"fmt"
	"strconv"

	"github.com/lode-agent/lode/lode/settings"
	"github.com/lode-agent/lode/lode/writer"
)

// settingsFiles reports each setting of the project here, with where it came from.
// It also returns environ with the variables that the files stand in for.
func settingsFiles(environ []string, model Model) (_ []string, findings []Finding) {
	if _, err := writer.StateDir(environ); err != nil { // which Examine reports
		return environ, nil
	}
	files, merged, err := writer.ReadFiles(environ, ".")
	if err != nil {
		return environ, []Finding{{Verdict: Missing, Subject: "settings", Detail: err.Error()}}
	}
	command, manifest := writer.ProposedCheck(".")
	for _, o := range files.Origins {
		if o.Key == "model" && model.Name != "" {
			o.Value, o.From = strconv.Quote(model.Name), "--model"
		}
		if o.Key == "check" && o.From == settings.Default && command != "" {
			o.Value, o.From = strconv.Quote(command), "proposed from "+manifest
		}
		f := Finding{Verdict: OK, Subject: "setting", Detail: fmt.Sprintf("%s: %s (%s)", o.Key, o.Value, o.From)}
		if o.From != settings.Default {
			f.public = fmt.Sprintf("%s is set (%s)", o.Key, o.From)
		}
		findings = append(findings, f)
	}
	for _, notice := range files.Notices {
		findings = append(findings, Finding{Verdict: Warning, Subject: "settings", Detail: notice, public: "a project's file is not trusted, so parts of it are ignored"})
	}
	return merged, findings
}
