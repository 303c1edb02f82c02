package policytest

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lunclient"
)

// comparePairs tries the change from each of the limits to each other. Random events seldom
// meet a given pair, and cost far more than a comparison that needs no engine.
func comparePairs(t *testing.T, model *model, all []limits, within func(inner, outer limits) bool) {
	for _, from := range all {
		for _, to := range all {
			s := scenario{Config: limits{Hosts: []target{}}, Owners: []int{0}, Limits: from, Tools: []string{}, Events: []event{{"change": {Change: to}}}}
			want, err := model.play(s)
			if err != nil {
				t.Fatal(err)
			}
			if got := within(to, from); got != (want[0].Outcome == accepted) {
				pair, _ := json.Marshal([]limits{from, to}) // they have just been sent
				t.Fatalf("the model has %s the change, but that it narrows is %t in Go: %s", want[0].Outcome, got, pair)
			}
		}
	}
}

func eachScope() (all []limits) {
	add := func(s lunclient.Scope) {
		b := firstBounds()
		b.Grants[0].Cell = capability(2, 2, s)
		all = append(all, limits{Bounds: b})
	}
	for _, root := range roots {
		add(lunclient.Scope{Operation: "read", Root: root})
		add(lunclient.Scope{Operation: "read", Root: root, Descendants: true})
	}
	add(lunclient.Scope{Operation: "write", Root: roots[0], Descendants: true})
	return all
}

func scopeWithin(inner, outer limits) bool {
	connectors := func(l limits) lunclient.Bounds { return lunclient.Bounds{Connectors: l.Bounds.real().Connectors} }
	return connectors(inner).Within(connectors(outer)) == nil
}

func eachHost() (all []limits) {
	for _, host := range hostPatterns {
		for _, port := range append([]uint16{0}, ports...) {
			all = append(all, limits{Hosts: []target{{strings.Split(host, "."), port}}})
		}
	}
	return all
}

func hostsWithin(inner, outer limits) bool { return hostsOf(inner.Hosts).Within(hostsOf(outer.Hosts)) }
