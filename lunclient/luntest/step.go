package luntest

import (
	"context"
	"encoding/json"
	"math/big"
	"slices"
	"time"
)

// maxEvents bounds the queued emissions and wake-ups of one step.
const maxEvents = 256

type stepReply struct {
	Nodes      []nodeReply `json:"nodes"`
	Changed    []nodeReply `json:"changed"`
	State      state       `json:"state"`
	NextCallAt *big.Int    `json:"nextCallAt"`
}

type nodeReply struct {
	node
	outcome
	Timestamp *big.Int `json:"timestamp,omitempty"`
}

// A stepper takes one step of a graph. Once the worker has failed, it calls nothing more.
type stepper struct {
	state
	spec    spec
	graph   graph
	call    func(entry string, args ...json.RawMessage) (outcome, error)
	changed []nodeReply
	err     error
}

// A feed is a value for an input node, or the reason why it cannot be one.
type feed struct {
	id int
	outcome
}

func (r *run) step(ctx context.Context, b *build, g graph, body value) (*stepReply, error) {
	s := &stepper{state: readState(body.key("state"), b.id, g), spec: b.spec, graph: g, changed: []nodeReply{}}
	s.call = func(entry string, args ...json.RawMessage) (outcome, error) { return r.invoke(ctx, entry, args...) }
	now := big.NewInt(time.Now().UnixMilli())
	if body.key("now").present {
		now = body.key("now").natural()
	}
	body.key("now").must(now.Cmp(s.Now) >= 0, "not precede the state's time, %v", s.Now)
	s.Now = now
	feeds := s.readInputs(body)
	if err := body.err(); err != nil {
		return nil, err
	}

	if r.worker == nil {
		return nil, errNoWorker
	}
	if !body.key("state").given() {
		s.runConstants()
	}
	for _, f := range feeds {
		if f.Output == nil || !f.equal(s.Nodes[f.id].outcome) {
			s.set(f.id, f.outcome)
			s.propagate(f.id)
		}
	}
	s.drain()

	result := &stepReply{Changed: s.changed, State: s.sealed(b.id, g.Name), NextCallAt: s.nextCallAt()}
	for id, n := range g.Nodes {
		result.Nodes = append(result.Nodes, nodeReply{node: n, outcome: s.Nodes[id].outcome})
	}
	return result, s.err
}

// readInputs returns the request's inputs in the order of their names.
func (s *stepper) readInputs(body value) []feed {
	recovering := body.key("recoverInputs").or(false).boolean()
	if !body.key("inputs").present {
		return nil
	}
	var feeds []feed
	pins := s.spec.Graphs[s.spec.graph(s.graph.Name)].InputTypes
	for name, input := range body.key("inputs").members() {
		id := slices.IndexFunc(s.graph.Nodes, func(n node) bool { return n.Function == "" && n.Input == name })
		input.must(id >= 0, "be an input of the graph")
		f := feed{id, outcome{Output: input.raw()}}
		if pin, pinned := pins[name]; pinned && body.err() == nil {
			if check := s.invoke("input "+s.graph.Name+" "+name, f.Output); check.Error != nil {
				input.must(recovering, "have the type %s: %s", pin, *check.Error)
				f.outcome = check
			}
		}
		feeds = append(feeds, f)
	}
	return feeds
}

func (s *stepper) invoke(entry string, args ...json.RawMessage) (result outcome) {
	if s.err == nil {
		result, s.err = s.call(entry, args...)
	}
	return result
}

func (s *stepper) runConstants() {
	for id, n := range s.graph.Nodes {
		if n.Function != "" && len(n.Args) == 0 && s.evaluate(id) {
			s.propagate(id)
		}
	}
}

// drain works through queued emissions, and then due wake-ups.
func (s *stepper) drain() {
	for range maxEvents {
		if len(s.Queue) > 0 {
			next := s.Queue[0]
			s.Queue = s.Queue[1:]
			s.set(next.Node, outcome{Output: next.Value})
			s.propagate(next.Node)
			continue
		}
		id := s.earliest()
		if id < 0 || !s.due(id) {
			return
		}
		if s.evaluate(id) {
			s.propagate(id)
		}
	}
}

func (s *stepper) set(id int, o outcome) {
	if !o.equal(s.Nodes[id].outcome) {
		s.changed = append(s.changed, nodeReply{s.graph.Nodes[id], o, s.Now})
	}
	s.Nodes[id].outcome = o
}

// propagate makes one pass over the nodes after one that has emitted.
func (s *stepper) propagate(from int) {
	emitted := map[int]bool{from: true}
	for _, n := range s.graph.Nodes[from+1:] {
		if !slices.ContainsFunc(n.Args, func(arg int) bool { return emitted[arg] }) {
			continue
		}
		// A producer starts afresh.
		s.Nodes[n.ID] = nodeState{outcome: s.Nodes[n.ID].outcome}
		s.Queue = slices.DeleteFunc(s.Queue, func(e emission) bool { return e.Node == n.ID })
		emitted[n.ID] = s.evaluate(n.ID)
	}
}

// evaluate runs a function node on its arguments' latest values, and reports whether it emitted.
func (s *stepper) evaluate(id int) bool {
	n := s.graph.Nodes[id]
	if slices.ContainsFunc(n.Args, func(arg int) bool { return s.Nodes[arg].waiting() }) {
		return false
	}
	var args []json.RawMessage
	for _, arg := range n.Args {
		if s.Nodes[arg].Output == nil {
			s.set(id, outcome{Skipped: &arg})
			return true
		}
		args = append(args, s.Nodes[arg].Output)
	}
	if s.spec.Functions[s.spec.function(n.Function)].Producer {
		return s.produce(id, args)
	}
	s.set(id, s.invoke("function "+n.Function, args...))
	return true
}

// produce takes one step of a producer, and reports whether it emitted.
func (s *stepper) produce(id int, args []json.RawMessage) bool {
	current := &s.Nodes[id]
	args = append(args, encode(s.Now))
	if current.Continuation != nil {
		args = append(args, current.Continuation)
	}
	current.Continuation, current.WakeAt = nil, nil

	var step struct {
		Values       []json.RawMessage
		Continuation json.RawMessage
		WakeAt       *big.Int
	}
	result := s.invoke("function "+s.graph.Nodes[id].Function, args...)
	if result.Output != nil {
		s.err = json.Unmarshal(result.Output, &step)
	}
	if step.WakeAt != nil && step.WakeAt.Cmp(s.Now) <= 0 {
		result = failure("a producer's wake-up must be after now")
	}
	if result.Output == nil {
		s.set(id, result)
		return true
	}
	if step.WakeAt != nil {
		current.Continuation, current.WakeAt = step.Continuation, step.WakeAt
	}
	if len(step.Values) == 0 {
		return false
	}
	s.set(id, outcome{Output: step.Values[0]})
	for _, value := range step.Values[1:] {
		s.Queue = append(s.Queue, emission{id, value})
	}
	return true
}
