package ledger_test

import (
	"fmt"

	"github.com/lode-agent/lode/tool/ledger"
)

func Example() {
	weakened := ledger.Entry{Name: "srt_sorted", File: "Sort.lean", Line: 9, Before: "Sorted (srt l)", After: "False → Sorted (srt l)"}
	l := ledger.Ledger{
		Level: ledger.Strict, Compared: true,
		Open:    []ledger.Entry{{Name: "srt_perm", File: "Sort.lean", Line: 12}},
		Changed: []ledger.Entry{weakened},
		Violations: []ledger.Violation{{
			Entry: weakened, Rule: ledger.RuleStatement, Detail: "the statement of srt_sorted changed.",
			Needs: ledger.Grants{Change: []string{"srt_sorted"}},
		}},
	}
	fmt.Println(l.Refusal())

	l.Lift(ledger.Grants{Change: []string{"srt_*"}}.Cover)
	fmt.Println(l.Passed(), l.String())
	// Output:
	// - Sort.lean:9: [statement] the statement of srt_sorted changed.
	//     was: Sorted (srt l)
	//     now: False → Sorted (srt l)
	// true Proved none; still open 1: srt_perm; statement changed 1: srt_sorted; granted 1: srt_sorted.
}
