package brief

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func goal(target string) string {
	var b strings.Builder
	for i := range 250 {
		fmt.Fprintf(&b, "h%d : a rather long\n  hypothesis\n", i)
	}
	return b.String() + "⊢ " + target
}

func TestTextKeepsEveryTargetAndWholeHypotheses(t *testing.T) {
	got := Text("unsolved goals\ncase left\n"+goal("A")+"\n\ncase right\n"+goal("B"), 500)
	for _, want := range []string{"unsolved goals\ncase left\nh0 : ", "lines are left out …]\n⊢ A\n\ncase right\n[… ", "h249 : a rather long\n  hypothesis\n⊢ B"} {
		if !strings.Contains(got, want) || len(got) > 600 || strings.Count(got, "a rather") != strings.Count(got, "hypothesis") {
			t.Fatalf("want %q in:\n%s", want, got)
		}
	}
	if got := Text(goal("start "+strings.Repeat("é", 5000)+" end"), 600); !strings.Contains(got, "⊢ start é") || !strings.HasSuffix(got, "é end") || len(got) > 1200 {
		t.Errorf("a long target became:\n%s", got)
	}
}

func TestJSONFitsAndSaysWhatItLeftOut(t *testing.T) {
	type result struct {
		Goals     []string `json:"goals"`
		Script    string   `json:"script"`
		Shortened string   `json:"shortened,omitempty"`
	}
	long := result{Goals: slices.Repeat([]string{goal("A < B")}, 100), Script: strings.Repeat("x", 5000)}
	content, err := JSON(long, 25_000)
	var got result
	if err := errors.Join(err, json.Unmarshal(content, &got)); err != nil {
		t.Fatal(err)
	}
	if len(content) > 25_000 || got.Script != long.Script || !strings.HasSuffix(got.Goals[0], "⊢ A < B") ||
		!strings.HasPrefix(got.Shortened, fmt.Sprint(100-len(got.Goals), " more entries of goals")) {
		t.Errorf("%d bytes, %d goals, %q", len(content), len(got.Goals), got.Shortened)
	}
	if _, err := JSON(long, 4000); !errors.Is(err, ErrTooLong) {
		t.Errorf("got %v", err)
	}
}
