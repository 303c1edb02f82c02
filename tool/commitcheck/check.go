// Package commitcheck finds what a careful person would not commit: new
// secrets, huge files, folders of installed dependencies, and changes to
// protected paths.
//
// Secrets are recognised by the default rules of gitleaks
// (https://github.com/gitleaks/gitleaks, MIT licence), which are built in.
// Nothing in the repository that is checked can turn a rule off.
package commitcheck

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/ledger"
)

// MaxFileSize is the size in bytes of the largest file that [Check] accepts.
const MaxFileSize = 10 << 20

// Check returns the new secrets, huge files and dependency folders in c, sorted
// by file and line. What the base already has is not new, even at another path.
// Each violation is lifted by allowing its path, and none quotes a secret.
// A huge file or a dependency folder is refused without being read.
func Check(ctx context.Context, m *repo.Mirror, c repo.Candidate) ([]ledger.Violation, error) {
	violations, err := check(ctx, m, c)
	if err != nil {
		return nil, fmt.Errorf("check the files to commit: %w", err)
	}
	slices.SortStableFunc(violations, func(a, b ledger.Violation) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return violations, nil
}

func check(ctx context.Context, m *repo.Mirror, c repo.Candidate) ([]ledger.Violation, error) {
	base, err := listTree(ctx, m, c.Base)
	if err != nil {
		return nil, err
	}
	work, err := listTree(ctx, m, c.Tree)
	if err != nil {
		return nil, err
	}
	violations, rest := dependencyFolders(base, work, work.without(base))

	known := map[string]bool{}
	for id := range maps.Values(base) {
		known[id] = true
	}
	small, huge, err := splitBySize(ctx, m, slices.DeleteFunc(rest, func(f file) bool { return known[f.id] }))
	if err != nil {
		return nil, err
	}
	for _, f := range huge {
		violations = append(violations, refuse(ledger.RuleSize, f, 0,
			fmt.Sprintf("This file has %.1f MiB, and the limit is %d MiB. Remove it, or list it in .gitignore.", float64(f.size)/(1<<20), MaxFileSize>>20)))
	}
	secrets, err := newSecrets(ctx, m, base, work, small)
	return append(violations, secrets...), err
}

func refuse(rule ledger.Rule, f file, line int, detail string) ledger.Violation {
	return ledger.Violation{
		Entry: ledger.Entry{File: f.path, Line: line},
		Rule:  rule, Detail: detail, Digest: f.id,
		Needs: ledger.Grants{Allow: []string{f.path}},
	}
}
