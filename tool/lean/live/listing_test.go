package live

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// It is here, and not beside its file, because the search is compiled here anyway.
func TestTheGoalsOfTheReadme(t *testing.T) {
	t.Parallel()
	p := warmProject(t)
	source := "set_option autoImplicit true\n" + string(get(os.ReadFile("../../../lode/prove/testdata/Readme.lean"))(t))
	path := p.write("Demo/Readme.lean", source)
	got := map[string]AutoOutcome{}
	for _, d := range Declarations(source) {
		for _, at := range d.Sorries {
			got[d.Name] = get(p.Auto(t.Context(), AutoRequest{At: At{Path: path, Position: PositionOf(source, at)}, Limit: patient}))(t).Outcome
		}
	}
	if diff := cmp.Diff(map[string]AutoOutcome{"total_eq": AutoProved, "rev_eq": AutoProved, "rev_self": AutoRefuted}, got); diff != "" {
		t.Error(diff)
	}
}
