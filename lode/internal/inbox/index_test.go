package inbox

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lode/internal/state"
)

func TestWordsMatchInAnyCaseAndAsText(t *testing.T) {
	x := newIndex()
	x.put(&Card{ID: "a", text: textOf("Gödel's ΟΔΟΣ, άλφα Straße İstanbul ışık: 修复折扣\r\n50% \"a_b\" C:\\x", "")})
	for words, want := range map[string]bool{
		"GO\u0308DEL'S": true, "οδος": true, "οδοσ": true, "istanbul IŞIK": true, "折扣": true, `"a_b" 50%`: true, `\x`: true, " ": true,
		"οδός ΑΛΦΑ": true, "STRASSE": true, "gödel’s “a_b”": true, "godel": false,
		"5%": false, "a_b c_": false, "%%": false, "'a": false, "折扣 nothing": false, "a%b": false,
	} {
		if page, _ := x.find(Query{Words: words}, nil); (len(page) == 1) != want {
			t.Errorf("%q finds %d, want a match: %v", words, len(page), want)
		}
	}
}

func TestPagesAreThoseOfAPlainScan(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	x, all := newIndex(), map[string]*Card{}
	for step := range 4000 {
		id := fmt.Sprint(random.IntN(900))
		c := &Card{
			ID: id, Owner: pick("ann", "bob", ""), Phase: state.Phase(pick("idle", "running")), Need: state.Need(pick("", "", "budget")),
			Updated: random.Int64N(50), text: text{pick("add", "fix") + " " + pick("tax", "taxi", id), pick("shop", "blog")},
		}
		if all[id] = c; step%7 == 0 {
			delete(all, id)
			x.remove(id)
		} else {
			x.put(c)
		}
		if step%40 != 0 {
			continue
		}
		q := Query{Words: pick("", "tax", "x FIX", "12"), Repo: pick("", "", "HO"), Owner: pick("", "", "ann"), States: strings.Fields(pick("", "", "needs", "running budget")), Limit: 30}
		var want, got []rank
		for _, c := range all {
			lacked := func(word string) bool { return !strings.Contains(c.task, strings.ToLower(word)) }
			inState := func(s string) bool {
				return s == string(c.Phase) || s == string(c.Need) || s == "needs" && c.Need != ""
			}
			if !slices.ContainsFunc(strings.Fields(q.Words), lacked) && strings.Contains(c.repo, strings.ToLower(q.Repo)) &&
				(q.Owner == "" || q.Owner == c.Owner) && (len(q.States) == 0 || slices.ContainsFunc(q.States, inState)) {
				want = append(want, c.rank())
			}
		}
		slices.SortFunc(want, rank.compare)
		for more := true; more; more = q.Cursor != "" {
			var page []Card
			page, q.Cursor = x.find(q, nil)
			for _, c := range page {
				got = append(got, c.rank())
			}
		}
		if diff := cmp.Diff(want, got, cmp.AllowUnexported(rank{})); diff != "" {
			t.Fatalf("%+v (-want +got):\n%s", q, diff)
		}
	}
}
