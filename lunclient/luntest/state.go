package luntest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/big"
)

// state is all that a graph's execution remembers. The caller keeps it between steps.
type state struct {
	Now   *big.Int    `json:"now"`
	Nodes []nodeState `json:"nodes"`
	Queue []emission  `json:"queue"`
	// Seal ties the rest to one graph of one build, and shows any change to it.
	Seal string `json:"seal"`
}

type nodeState struct {
	outcome
	Continuation json.RawMessage `json:"continuation,omitempty"`
	WakeAt       *big.Int        `json:"wakeAt,omitempty"`
}

// An emission is a producer's value that awaits its own pass.
type emission struct {
	Node  int             `json:"node"`
	Value json.RawMessage `json:"value"`
}

func (s state) sealed(build, graph string) state {
	s.Seal = ""
	s.Seal = fmt.Sprintf("%x", sha256.Sum256(encode([]any{build, graph, s})))
	return s
}

func readState(v value, build string, g graph) state {
	if !v.given() {
		return state{Now: new(big.Int), Nodes: make([]nodeState, len(g.Nodes))}
	}
	var s state
	ok := json.Unmarshal(v.raw(), &s) == nil && s.Seal == s.sealed(build, g.Name).Seal
	if v.must(ok, "be as a step of this graph and build returned it"); !ok {
		return state{Now: new(big.Int)}
	}
	return s
}

// earliest returns the producer that wakes first, or -1 if none will.
func (s state) earliest() int {
	first := -1
	for id, n := range s.Nodes {
		if n.WakeAt != nil && (first < 0 || n.WakeAt.Cmp(s.Nodes[first].WakeAt) < 0) {
			first = id
		}
	}
	return first
}

func (s state) nextCallAt() *big.Int {
	id := s.earliest()
	switch {
	case len(s.Queue) > 0 || id >= 0 && s.due(id):
		return s.Now
	case id >= 0:
		return s.Nodes[id].WakeAt
	}
	return nil
}

func (s state) due(id int) bool { return s.Nodes[id].WakeAt.Cmp(s.Now) <= 0 }
