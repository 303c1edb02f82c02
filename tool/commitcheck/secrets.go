package commitcheck

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/ledger"
)

// maxSecretsPerFile bounds the lines that are named in one file.
const maxSecretsPerFile = 5

// A finding is something in a file that looks like a secret.
type finding struct {
	kind   string
	value  string // without white space; empty if the file as a whole is the secret
	offset int
	line   int // zero if there is none to name
}

// newSecrets refuses the secrets in files that are nowhere in base.
func newSecrets(ctx context.Context, m *repo.Mirror, base, work tree, files []file) ([]ledger.Violation, error) {
	if len(files) == 0 {
		return nil, nil
	}
	rules, err := loadRules()
	if err != nil {
		return nil, err
	}
	found, unseen := map[string][]finding{}, map[string]bool{}
	err = readTexts(ctx, m, files, func(f file, text string) {
		for _, secret := range findSecrets(rules, f.path, text) {
			found[f.path] = append(found[f.path], secret)
			if secret.value != "" {
				unseen[secret.value] = true
			}
		}
	})
	if err != nil {
		return nil, err
	}
	// An old secret is nearly always in a file that changed, which saves reading the others.
	for _, old := range [][]file{base.without(work), base.without(nil)} {
		if err := deleteSeen(ctx, m, old, unseen); err != nil {
			return nil, err
		}
	}

	var violations []ledger.Violation
	for _, f := range files {
		fresh := slices.DeleteFunc(found[f.path], func(s finding) bool { return s.value != "" && !unseen[s.value] })
		fresh = slices.CompactFunc(fresh, func(a, b finding) bool { return a.line == b.line })
		for _, secret := range fresh[:min(len(fresh), maxSecretsPerFile)] {
			violations = append(violations, refuse(ledger.RuleSecret, f, secret.line,
				fmt.Sprintf("This looks like a secret (%s). Remove it from the file, or remove the file or list it in .gitignore.", secret.kind)))
		}
	}
	return violations, nil
}

// deleteSeen deletes the values that occur in files.
func deleteSeen(ctx context.Context, m *repo.Mirror, files []file, values map[string]bool) error {
	if len(values) == 0 {
		return nil
	}
	files, _, err := splitBySize(ctx, m, files)
	if err != nil {
		return err
	}
	words := newWordSet(maps.Keys(values))
	return readTexts(ctx, m, files, func(_ file, text string) {
		for _, value := range words.in(withoutSpace(text)) {
			delete(values, value)
		}
	})
}

// findSecrets returns the findings in a file by line, and on each line the most specific first.
func findSecrets(rules *ruleSet, path, text string) []finding {
	found := append(rules.find(path, text), findSettings(path, text)...)
	if strings.Contains(text, "\x00") {
		return found // a binary file has no lines
	}
	byOffset := make([]*finding, len(found))
	for i := range found {
		byOffset[i] = &found[i]
	}
	slices.SortFunc(byOffset, func(a, b *finding) int { return cmp.Compare(a.offset, b.offset) })
	line, counted := 1, 0
	for _, f := range byOffset {
		line += strings.Count(text[counted:f.offset], "\n")
		f.line, counted = line, f.offset
	}
	slices.SortStableFunc(found, func(a, b finding) int { return cmp.Compare(a.line, b.line) })
	return found
}
