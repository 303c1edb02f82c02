package policy_test

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/lode-agent/lode/policy"
)

func TestAllowlistsBehaveAsSets(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, aBits := drawList(t)
		b, bBits := drawList(t)
		if got := bitsOf(a.Intersect(b)); got != aBits&bBits {
			t.Errorf("(%v) ∩ (%v) allows %05b, want %05b", a, b, got, aBits&bBits)
		}
		if got, want := a.Within(b), aBits&^bBits == 0; got != want {
			t.Errorf("(%v).Within(%v) = %t, want %t", a, b, got, want)
		}
		if restored := throughJSON(t, a); !restored.Equal(a) || bitsOf(restored) != aBits {
			t.Errorf("%v came back from JSON as %v", a, restored)
		}
	})
}

func TestNoListIsNotTheEmptyList(t *testing.T) {
	type spec struct {
		Tools policy.Allowlist `json:"tools,omitzero"`
	}
	none, empty := policy.Allowlist{}, policy.Allow()
	if none.Equal(empty) || none.Names() != nil || empty.Names() == nil {
		t.Error("no list and the empty list cannot be told apart")
	}
	for _, tt := range []struct {
		in, out string
		allows  bool
	}{
		{`{}`, `{}`, true},
		{`{"tools":null}`, `{}`, true},
		{`{"tools":[]}`, `{"tools":[]}`, false},
	} {
		var s spec
		if err := json.Unmarshal([]byte(tt.in), &s); err != nil {
			t.Fatal(err)
		}
		out, err := json.Marshal(s)
		if err != nil || string(out) != tt.out || s.Tools.Allows("read") != tt.allows {
			t.Errorf("%s allows %v, and encodes as %s, %v", tt.in, s.Tools, out, err)
		}
	}
}

func TestMalformedJSONLeavesAListAsItWas(t *testing.T) {
	for _, in := range []string{`"read"`, `{}`, `["bash",1]`, `true`} {
		list := policy.Allow("read")
		if err := json.Unmarshal([]byte(in), &list); err == nil || !list.Equal(policy.Allow("read")) {
			t.Errorf("%s: the list is %v, and the error %v", in, list, err)
		}
	}
}

func TestAllowKeepsItsOwnOrderedCopy(t *testing.T) {
	names := []string{"b", "a", "b"}
	list := policy.Allow(names...)
	clear(names)
	if diff := cmp.Diff([]string{"b", "a"}, list.Names()); diff != "" {
		t.Errorf("names (-want +got):\n%s", diff)
	}
}
