package inbox

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/lode-agent/lode/lode/internal/state"
)

// The bounds of a [Query].
const (
	defaultLimit  = 50
	maxLimit      = 500
	maxQueryBytes = 1024
)

// anyNeed is the state of every session that needs a person.
const anyNeed = "needs"

var states = []string{
	string(state.Opening), string(state.Failed), string(state.Waiting), string(state.Running), string(state.Idle), anyNeed,
	string(state.NeedAnswer), string(state.NeedApproval), string(state.NeedRefused),
	string(state.NeedBudget), string(state.NeedResume), string(state.NeedRepair),
}

// A Query is lode's.
type Query struct {
	Words  string
	States []string
	Repo   string
	Owner  string
	Limit  int
	Cursor string
}

// Check refuses a query that makes no sense.
func (q Query) Check() error {
	for _, name := range q.States {
		if !slices.Contains(states, name) {
			return fmt.Errorf("there is no state %.64q; the states are: %s", name, strings.Join(states, ", "))
		}
	}
	_, err := parseRank(q.Cursor)
	switch {
	case len(q.Words) > maxQueryBytes || len(q.Repo) > maxQueryBytes || !utf8.ValidString(q.Words) || !utf8.ValidString(q.Repo):
		return fmt.Errorf("a search takes at most %d bytes of UTF-8", maxQueryBytes)
	case q.Limit < 0:
		return errors.New("the limit is negative")
	}
	return err
}

func (q Query) hasText() bool { return strings.TrimSpace(q.Words+q.Repo) != "" }

var (
	// In Turkish, I is the capital of ı, and İ of i. Phones type curly quotes for straight ones.
	alike = strings.NewReplacer("i\u0307", "i", "ı", "i", "‘", "'", "’", "'", "“", `"`, "”", `"`)
	// Greek leaves the accents off a word in capitals.
	accentedGreek = regexp.MustCompile(`(\p{Greek})\p{Mn}+`)
)

// fold returns the same text however its letters are cased or composed.
func fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text) // the same, and much quicker
	}
	text = alike.Replace(cases.Fold().String(norm.NFD.String(text)))
	return norm.NFC.String(accentedGreek.ReplaceAllString(text, "$1"))
}

// wordsOf returns each word once, folded.
func wordsOf(text string) []string {
	words := strings.Fields(fold(text))
	slices.Sort(words)
	return slices.Compact(words)
}

// A rank is a session's place in the order. As text, it is a cursor.
type rank struct {
	group   int // 1 if it needs a person, and otherwise 2; the zero rank comes before all
	updated int64
	id      string
}

func (r rank) compare(other rank) int {
	return cmp.Or(cmp.Compare(r.group, other.group), cmp.Compare(other.updated, r.updated), strings.Compare(r.id, other.id))
}

func (r rank) String() string { return fmt.Sprintf("%d-%d-%s", r.group, r.updated, r.id) }

func parseRank(cursor string) (r rank, err error) {
	if cursor == "" {
		return r, nil
	} else if _, err := fmt.Sscanf(cursor, "%d-%d-%s", &r.group, &r.updated, &r.id); err != nil {
		return r, errors.New("the cursor is not one that a search has returned")
	}
	return r, nil
}
