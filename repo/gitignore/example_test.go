package gitignore_test

import (
	"fmt"

	"github.com/lode-agent/lode/repo/gitignore"
)

func Example() {
	var rules *gitignore.Rules
	rules = rules.With("", "*.log\n").With("docs/", "!changes.log\n")
	fmt.Println(rules.Ignore("docs/build.log", false), rules.Ignore("docs/changes.log", false))
	// Output: true false
}
