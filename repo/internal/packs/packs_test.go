package packs

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestToExtendReplacesOnlySmallPacks(t *testing.T) {
	const large, small = 40 << 20, 1 << 10
	for _, c := range []struct {
		sizes []int64
		want  int
	}{
		{[]int64{large, small, small}, 3},
		{[]int64{small, large, small, small, small, small, small, small, small, small}, 2},
		{[]int64{large, large, large, large, large, large, large, large, large}, 9},
	} {
		var chain Chain
		for _, size := range c.sizes {
			chain = append(chain, Pack{Size: size})
		}
		if got := len(chain.ToExtend()); got != c.want {
			t.Errorf("%v: kept %d, want %d", c.sizes, got, c.want)
		}
	}
}

func TestAChainNeedsAllItsPacks(t *testing.T) {
	root, child := Pack{Tip: "a"}, Pack{Tip: "b", Parent: "a"}
	got := Index{root, child, {Tip: "d", Parent: "c"}}.Chains()
	if diff := cmp.Diff(map[string]Chain{"a": {root}, "b": {root, child}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestCopiesShareNoFile(t *testing.T) {
	mirror := t.TempDir()
	for _, file := range files(mirror, "1") {
		if err := os.WriteFile(file, nil, 0o444); err != nil {
			t.Fatal(err)
		}
	}
	for _, copies := range []bool{true, false} {
		s := Store{dir: t.TempDir(), Copies: copies}
		if err := s.place(Pack{Name: "1"}, mirror, s.dir, nil); err != nil {
			t.Fatal(err)
		}
		if linked := isSame(Path(mirror, "1"), Path(s.dir, "1")); linked == copies {
			t.Errorf("with Copies %t, linked is %t", copies, linked)
		}
	}
}
