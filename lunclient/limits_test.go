package lunclient_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/lode-agent/lode/lunclient"
)

// allowed spells out everything that b allows, among the resources that a test can name.
func allowed(b lunclient.Bounds) []string {
	all := slices.Concat(b.Policy.Effects, b.Policy.Domains, b.Graphs, []string{b.Binding.User})
	for _, g := range b.Connectors["f"] {
		for size := range g.Cell.MaxRequestBytes {
			for _, s := range g.Cell.Scopes {
				for _, r := range [][]string{{}, {"a"}, {"ab"}, {"a", "b"}, {"a", "b", "c"}, {"ab", "c"}} {
					if slices.Equal(r, s.Root) || s.Descendants && len(r) > len(s.Root) && slices.Equal(r[:len(s.Root)], s.Root) {
						all = append(all, fmt.Sprint(g.Bucket, size, s.Operation, r))
					}
				}
			}
		}
	}
	return all
}

func TestNoSequenceOfUpdatesWidens(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	narrowed := 0
	rapid.Check(t, func(t *rapid.T) {
		pick := func(from ...string) string { return rapid.SampledFrom(from).Draw(t, "one") }
		some := func(from ...string) []string {
			return rapid.SliceOfNDistinct(rapid.SampledFrom(from), 0, 2, rapid.ID).Draw(t, "some")
		}
		c := lunclient.Capability{Provider: "s3", Connection: "c", MaxRequestBytes: 2, MaxResponseBytes: 1, Scopes: []lunclient.Scope{{Operation: "read", Descendants: true}}}
		start, err := lunclient.NewExecution(lunclient.Bounds{
			Policy:  lunclient.Policy{Effects: []string{"Trace"}, Domains: []string{"a.example"}},
			Binding: lunclient.Binding{Org: "o", User: "u", Graph: "g"}, Functions: []string{"f"}, Graphs: []string{"g"},
			Connectors: map[string][]lunclient.Grant{"f": {{Provider: "s3", Connection: "c", Account: "u/c", Organization: c, ConnectionPermissions: c, Cell: c}}},
		})
		if err != nil {
			t.Fatal(err)
		}
		limits := lunclient.NewLimits(start)
		for range 12 {
			var b lunclient.Bounds // as after a restart
			if stored, err := json.Marshal(limits.Current); err != nil || json.Unmarshal(stored, &b) != nil || !b.Equal(limits.Current) {
				t.Fatalf("the bounds did not survive as %s", stored)
			}
			switch g := &b.Connectors["f"][0]; pick("scope", "effects", "domains", "graphs", "user", "bucket", "bytes") {
			case "scope":
				root := rapid.SampledFrom([][]string{{}, {"a"}, {"ab"}, {"a", "b"}}).Draw(t, "root")
				g.Cell.Scopes[0] = lunclient.Scope{Operation: pick("read", "write"), Root: root, Descendants: rapid.Bool().Draw(t, "below")}
			case "effects":
				b.Policy.Effects = some("Trace", "HTTP")
			case "domains":
				b.Policy.Domains = some("a.example", "b.example")
			case "graphs":
				b.Graphs = some("g", "h")
			case "user":
				b.Binding.User = pick("u", "v")
			case "bucket":
				g.Bucket = pick("", "b")
			case "bytes":
				g.Cell.MaxRequestBytes = rapid.Uint64Range(1, 3).Draw(t, "bytes")
			}
			update, err := lunclient.NewExecution(b)
			if err != nil {
				t.Fatal(err)
			}
			before, same := allowed(limits.Current), b.Equal(limits.Current)
			if err := limits.Refresh(update); (err == nil) != same {
				t.Fatalf("Refresh = %v, with equal bounds %v", err, same)
			}
			if limits, err = limits.Narrow(update); err == nil && !same {
				narrowed++
			}
			for _, right := range allowed(limits.Current) {
				if !slices.Contains(before, right) {
					t.Fatalf("gained %s", right)
				}
			}
		}
	})
	if narrowed == 0 {
		t.Error("no narrowing was accepted")
	}
}
