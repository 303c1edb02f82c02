package terminal

import (
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
)

func TestAnswersAsPeopleTypeThem(t *testing.T) {
	const asTyped = ""
	for q, answers := range map[*lode.Question]map[string]string{
		{Call: &provider.Call{}, Options: []string{"yes", "no"}}: {
			"Y": "yes", "Yes!": "yes", "n": "no", "No.": "no", "a": "always", "ALWAYS": "always",
			"n use make": "no: use make", "No, use\nmake": "no: use\nmake", "no: a: b": "no: a: b", "No. Never": "no: Never",
			"always ./run.sh -v": "always: ./run.sh -v", "always:git": "always: git",
			"not sure": asTyped, "nothing": asTyped, "yes, but later": asTyped, "a moment": asTyped, "yesterday": asTyped, "1": asTyped,
		},
		{Host: "a.test", Options: []string{"once", "session", "always", "no"}}: {
			"1": "once", "Session": "session", "n": "no", "no, use the mirror": "no: use the mirror", "y": "once", "a": "always", "always ask": asTyped,
		},
		{Options: []string{"red", "1"}, FreeText: true}: {"1": "1", "2": "1", "RED": "red", "no, blue": asTyped, "y": asTyped},
	} {
		for text, want := range answers {
			if want == asTyped {
				want = text
			}
			if got := choice(q, text); got != want {
				t.Errorf("among %q, %q stands for %q, want %q", q.Options, text, got, want)
			}
		}
	}
}
