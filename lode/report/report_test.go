package report_test

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lode/report"
	"github.com/lode-agent/lode/tool/lean/incident"
	"github.com/lode-agent/lode/tool/lean/live"
)

// saying returns sources that have text wherever a project or a program could put it.
func saying(t *testing.T, text string, environ ...string) report.Sources {
	log := incident.In(t.TempDir())
	if err := log.Record(incident.Incident{Kind: incident.Worker, Root: "/" + text, Output: text}); err != nil {
		t.Fatal(err)
	}
	return report.Sources{
		Environ: append(environ, "LODE_MODEL_NAME="+text), Incidents: log,
		Checks: func(context.Context) []report.Check {
			return []report.Check{{Verdict: "ok", Subject: "git", Detail: text, Public: "2.47.3"}}
		},
		Lean: []func(context.Context) ([]live.Overview, error){func(context.Context) ([]live.Overview, error) {
			return []live.Overview{{Root: text, Stats: live.Stats{Calls: 7}, Files: []live.OpenFile{{Path: text, Version: 3}}}}, errors.New(text)
		}},
	}
}

func has(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestNoSecretIsShown(t *testing.T) {
	for text, variable := range map[string]string{
		"key hush-1234":                           "ANTHROPIC_API_KEY=hush-1234\r\n",
		`key hush"1234`:                           `LODE_TOKEN=hush"1234`,
		"proxy me:hush@proxy.test":                "https_proxy=me:hush@proxy.test:3128",
		"wrong password hush/word":                "HTTPS_PROXY=http://me:hush%2Fword@proxy.test",
		"Authorization: Bearer hush56789012345":   "",
		"found sk-ant-hush5678901234567890":       "",
		"api_key=hush56789012345":                 "",
		"cc -I/srv/hush/project":                  "HOME=/srv/hush/",
		"in /home/hush/project":                   "",
		`in /srv/"hush" é/project`:                `HOME=/srv/"hush" é`,
		"in /srv/hush\u00a0x/project":             "HOME=/srv/hush\u00a0x",
		"in /home/annhush/project":                "HOME=/home/ann",
		"as hush-1":                               "MYSQL_PWD=hush-1",
		"as hush-2":                               "npm_config__auth=hush-2",
		"as hush-3":                               "GH_PAT=hush-3",
		"line hush-4":                             "A_KEY=first line\r\nhush-4",
		"password=hush, TOKEN=hush":               "",
		`{"secret": "two hush"}`:                  "",
		"tool --api-key hush":                     "",
		"me:hush@db.test git@git.test:hush/a.git": "",

		strings.Repeat("x ", 148) + "hush-1234": "A_SECRET=hush-1234", // where a line is cut
	} {
		if got := saying(t, text, variable).Markdown(t.Context(), report.Form{}); strings.Contains(got, "hush") {
			t.Errorf("%q gives:\n%s", text, got)
		}
	}
	sources := saying(t, "")
	sources.Checks = func(context.Context) []report.Check {
		return []report.Check{{Detail: "https://a.test/me@hush https://me:hush/hush@a.test https://hush@git.test/hush?token=hush, and -----BEGIN RSA PRIVATE KEY-----\nhush"}}
	}
	if got := sources.Markdown(t.Context(), report.Form{}); strings.Contains(got, "hush") || !strings.Contains(got, "https://git.test, and") {
		t.Error(got)
	}
}

func TestWhatIsNoSecretIsKept(t *testing.T) {
	const text = "/srv/s/A.lean:3:4: error: unexpected token ':='; expected 'fun'. h : key = token, inst@2.1"
	has(t, saying(t, text, "HOME=/s", "PWD=/srv/s", "GIT_AUTHOR_NAME=expected").Markdown(t.Context(), report.Form{}), text)
}

func TestAConfidentialReportHasNothingOfTheProject(t *testing.T) {
	sources := saying(t, "Merger.lean", "ACME_API_KEY=1", "ACME_PROXY=1")
	if got := sources.Markdown(t.Context(), report.Form{}); strings.Count(got, "Merger.lean") != 7 {
		t.Errorf("the ordinary report lacks something:\n%s", got)
	}
	got := sources.Markdown(t.Context(), report.Form{Confidential: true})
	has(t, got, "2.47.3", "calls 7", "version 3", "the Lean worker died", "LODE_MODEL_NAME is set", "not complete")
	if strings.Contains(got, "Merger") || strings.Contains(got, "ACME") {
		t.Error(got)
	}
}

func TestTextStaysInItsBlock(t *testing.T) {
	got := saying(t, "a\n```\n# b\r````\r# c\n~~~\n\x1b[2J\u202e\xff<img src=x>").Markdown(t.Context(), report.Form{})
	var outside []string
	fence := ""
	for _, line := range regexp.MustCompile("[\r\n]+").Split(strings.TrimSpace(got), -1) {
		switch mark := strings.TrimSpace(line); {
		case fence == "" && strings.HasPrefix(mark, "```"):
			fence = mark
		case fence == "":
			outside = append(outside, line)
		case strings.HasPrefix(mark, fence):
			fence = ""
		}
	}
	if diff := cmp.Diff([]string{"## Machine", "## Settings", "## Lean", "## Incidents"}, outside[4:]); diff != "" || strings.ContainsAny(got, "\x1b\u202e") {
		t.Errorf("%s\n%q", diff, got)
	}
}

func TestAPartThatHangsOrPanicsSpoilsNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		never := make(chan struct{})
		defer close(never)
		sources := saying(t, "text")
		sources.Checks = func(context.Context) []report.Check { <-never; return nil }
		sources.Lean[0] = func(context.Context) ([]live.Overview, error) { panic("broken") }
		has(t, sources.Markdown(t.Context(), report.Form{}), "no answer within 45s", "panic: broken", "the Lean worker died", "LODE_MODEL_NAME=")
	})
}
