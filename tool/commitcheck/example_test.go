package commitcheck_test

import (
	"fmt"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/commitcheck"
)

func ExampleProtected() {
	changes := []repo.Change{{Path: "main.go", Kind: repo.Modified}, {Path: "tests/sum.py", Kind: repo.Deleted}}
	for _, violation := range commitcheck.Protected([]string{"tests/", "*.lock"}, changes) {
		fmt.Println(violation)
	}
	// Output: tests/sum.py: [protected] This file was deleted, but "tests/" is protected. Undo that change.
}
