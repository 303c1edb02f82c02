package search

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestTheBestResultComesFirst(t *testing.T) {
	p := builtShop(t)
	for query, want := range map[string]string{
		"eq_of_pairwise":              "List.Perm.eq_of_pairwise",
		"MERGESORT":                   "List.mergeSort",
		"List.foldl":                  "List.foldl",
		"lengths appended":            "List.length_append",
		"a stable sort":               "List.mergeSort",
		"what does the customer owe":  "Shop.Cart.total",
		"`List.mergeSort`, Nat.pred":  "",
		"List.mergeSort, List.length": "List.length_mergeSort",
		`"sort", _ ~ _`:               "List.mergeSort_perm",
		"List.length (_ ++ _) = _":    "List.length_append",
		"(xs ++ ys).length":           "List.length_append",
		"length (_ ++ _)":             "List.length_append",
		"?a + ?b = ?b + ?a":           "Nat.add_comm",
		"?a + ?a = ?a + ?b":           "",
		"a * (b + c) = a * b + a * c": "Nat.mul_add",
		"?m < ?k → ?n ≤ ?m → _ < ?k":  "Nat.lt_of_le_of_lt",
		"|- 0 < _ * _":                "Nat.mul_pos",
		"⊢ _ * _ > 0":                 "Nat.mul_pos",
		"⊢ _ ++ _":                    "",
		"(_ : Bool) + _ = _":          "",
		"_ ++ [] = _":                 "List.append_nil",
		"_ ∉ []":                      "",
		"(_ ⊎ _).total":               "Shop.total_merge",
	} {
		if got := append(p.names(query), ""); got[0] != want {
			t.Errorf("%s: got %q, want %q first", query, got, want)
		}
	}
}

func TestAHitSaysWhatItIsAndWhere(t *testing.T) {
	p := builtShop(t)
	found := p.ask(Query{Text: "Cart.total", Limit: 1, Source: true})
	equal(t, found, Result{Truncated: true, Hits: []Hit{{
		Name: "Shop.Cart.total", Kind: "def", Signature: "Shop.Cart.total (c : Shop.Cart) : Nat", Module: "Shop", Import: "import Shop",
		Path: "Shop.lean", Line: new(11), Doc: "Adds up what the customer owes.",
		Source: "/-- Adds up what the customer owes. -/\ndef Cart.total (c : Cart) : Nat := c.prices.sum",
	}}})

	hit := p.ask(Query{Text: "eq_of_pairwise", Source: true}).Hits[0]
	if hit.Kind != "theorem" || hit.Import != "" || !strings.HasPrefix(hit.Module, "Init.Data.List.") || !filepath.IsAbs(hit.Path) || !strings.Contains(hit.Source, "theorem Perm.eq_of_pairwise") {
		t.Errorf("got %+v", hit)
	}
	equal(t, p.ask(Query{Text: "HashMap.insert"}).Hits[0].Import, "import Std.Data.HashMap.Basic")
	if doc := p.ask(Query{Text: "String.replace"}).Hits[0].Doc; !strings.Contains(doc, "replacing") {
		t.Errorf("a structured docstring reads %q", doc)
	}
	for name, want := range map[string]string{
		"Shop.total_merge":    "(a b : Shop.Cart) : (a ⊎ b).total = a.total + b.total",
		"List.length_append":  "{α : Type u} {as bs : List α} : (as ++ bs).length = as.length + bs.length",
		"List.mergeSort":      "{α : Type u_1} (xs : List α) (le : α → α → Bool := ⋯) : List α",
		"Nat.not_lt_zero":     "(n : Nat) : ¬n < 0",
		"Nat.le_antisymm_iff": "{a b : Nat} : a = b ↔ a ≤ b ∧ b ≤ a",
	} {
		equal(t, p.ask(Query{Text: name}).Hits[0].Signature, name+" "+want)
	}
}

func TestLemmasFitTheGoal(t *testing.T) {
	p := builtShop(t)
	for goal, want := range map[string]string{
		"a b : Nat\n⊢ a + b = b + a":         "apply Nat.add_comm",
		"n : Nat\n⊢ LE.le (OfNat.ofNat 0) n": "apply Nat.zero_le",
		"case inl\nx✝ y : Nat\nh✝ : x✝ < y\nodd : x✝ ⊗ y\n⊢ x✝ ≤ y\n\ncase inr\n⊢ False": "apply Nat.le_of_lt",
		"l : List Int\nle :\n  Int → Int → Bool\n⊢ (l.mergeSort le).Perm l":              "apply List.mergeSort_perm",
		"∀ (l m : List Nat), l.length + m.length = (l ++ m).length":                      "apply Eq.symm; apply List.length_append",
		"c : Shop.Cart\n⊢ (c ⊎ c).total ≠ 7":                                             "rw [Shop.total_merge]",
	} {
		equal(t, p.ask(Query{Goal: goal}).Hits[0].Tactic, want)
	}
	if got := namesOf(p.ask(Query{Goal: "a b : Int\n⊢ a + b = b + a", Limit: 50})); slices.Contains(got, "Nat.add_comm") {
		t.Errorf("a lemma of Nat fits a goal of Int: %q", got)
	}
	equal(t, p.names("a b : Nat\n⊢ a * b = b * a")[0], "Nat.mul_comm")
	equal(t, p.names("⊢ (7 + 1) * a = a * (7 + 1)")[0], "Nat.mul_comm")
	equal(t, namesOf(p.ask(Query{Text: `"_comm"`, Goal: "a b : Nat\n⊢ 1 ≤ a + b"})), []string{"Nat.add_comm"})

	odd := p.ask(Query{Goal: "⊢ Shop.merge ⊗ Shop.Cart.total"})
	if !slices.Contains(namesOf(odd), "Shop.total_merge") || !strings.Contains(odd.Notes[0], "could not be read") {
		t.Errorf("got %+v", odd)
	}
}

func TestAPlaceSeesOnlyWhatLeanWouldThere(t *testing.T) {
	p := builtShop(t)
	p.write(map[string]string{
		"Use.lean":    "import Shop\ntheorem again (a b : Shop.Cart) : (a ⊎ b).total = a.total + b.total := sorry\n",
		"Other.lean":  "theorem totally : 1 = 1 := rfl\n",
		"Module.lean": "module\nimport Facade\n", "Facade.lean": "module\nimport Other\n", "Plain.lean": "import Facade\n",
	})
	const goal = "a b : Shop.Cart\n⊢ (a ⊎ b).total = a.total + b.total"
	lemmas := func(from Place) []string {
		return slices.Sorted(slices.Values(slices.DeleteFunc(namesOf(p.ask(Query{Goal: goal, From: from, Imported: true, Limit: 20})), func(name string) bool {
			return name != "again" && !strings.HasPrefix(name, "Shop.")
		})))
	}
	equal(t, lemmas(Place{Path: "Use.lean"}), []string{"Shop.old", "Shop.total_merge", "again"})
	equal(t, lemmas(Place{Path: "Use.lean", Line: 2}), []string{"Shop.old", "Shop.total_merge"})
	equal(t, lemmas(Place{Path: p.dir + "/Shop.lean", Declaration: "total_merge"}), []string{"Shop.helper"})
	equal(t, lemmas(Place{Path: "Other.lean"}), nil)

	for path, want := range map[string]string{"Use.lean": "import Other", "Module.lean": "import Other", "Facade.lean": "", "Plain.lean": ""} {
		equal(t, p.ask(Query{Text: "totally", From: Place{Path: path}}).Hits[0].Import, want)
	}
	equal(t, namesOf(p.ask(Query{Text: `"again"`, From: Place{Path: "Shop.lean"}})), nil) // importing it would make a cycle
}

func TestBadQueriesSayWhy(t *testing.T) {
	p := builtShop(t)
	for _, c := range []struct {
		Query
		want string
	}{
		{Query{Text: " , "}, "empty"},
		{Query{Text: "List.extent (_ ++ _)"}, `no constant is called "List.extent"`},
		{Query{Text: "_ ⊗⊗ _"}, `at "⊗⊗ _"`},
		{Query{Text: "List.length (_ ++"}, "ends too early"},
		{Query{Text: strings.Repeat("(", 4000)}, "cannot be read"},
		{Query{Text: strings.Repeat("word ", 40)}, "over 32"},
		{Query{Text: "\xff"}, "UTF-8"},
		{Query{Text: "x", From: Place{Path: "../Nope.lean"}}, "not a Lean file of the project"},
	} {
		if _, err := p.Search(t.Context(), c.Query); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: got %.200v, want %q", c.Text, err, c.want)
		}
	}
	must(t, p.Close())
	if _, err := p.Search(t.Context(), Query{Text: "x"}); !errors.Is(err, ErrClosed) {
		t.Errorf("after Close: %v", err)
	}
}
