package lode_test

import (
	"go/build"
	"os"
	"regexp"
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
