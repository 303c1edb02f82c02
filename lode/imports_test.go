package lode_test

import (
	"go/build"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

func TestCoreKnowsNoProviderToolOrLanguage(t *testing.T) {
	pkg, err := build.ImportDir(".", 0)
	ok(t, err)
	leaf := regexp.MustCompile(`^github.com/lode-agent/lode/((tool|provider|repo)/|lunclient|policy/liaison)`)
	for _, path := range pkg.Imports {
		if leaf.MatchString(path) {
			t.Errorf("the package imports %s", path)
		}
	}
	trade := regexp.MustCompile(`(?i:\b(lean|lun|liaison)(\b|_))|Lean|Lun|Liaison`)
	for _, name := range pkg.GoFiles {
		source, err := os.ReadFile(name)
		ok(t, err)
		if word := trade.Find(source); word != nil && name != "doc.go" {
			t.Errorf("%s mentions %s", name, word)
		}
	}
}

func TestOnlyTheCloudsOwnPackagesLinkTheirSDKs(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{if ne .Name "main"}}{{.ImportPath}} {{join .Deps " "}}{{end}}`, "../...").Output()
	ok(t, err)
	sdk := regexp.MustCompile(` (github.com/(aws|Azure|AzureAD)|cloud.google.com|golang.org/x/oauth2/google)\S*`)
	var linking []string
	for line := range strings.Lines(string(out)) {
		path, _, _ := strings.Cut(strings.TrimPrefix(line, "github.com/lode-agent/lode/"), " ")
		if sdk.MatchString(line) && !strings.HasPrefix(path, "cmd/") {
			linking = append(linking, path)
		}
	}
	same(t, linking, []string{"provider/azure", "provider/bedrock", "provider/vertex"})
}
