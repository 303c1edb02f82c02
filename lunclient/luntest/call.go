package luntest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// An outcome has at most one of its fields. A node that has none is waiting.
type outcome struct {
	Output  json.RawMessage `json:"output,omitempty"`
	Error   *string         `json:"error,omitempty"`
	Skipped *int            `json:"skipped,omitempty"`
}

func failure(message string) outcome { return outcome{Error: &message} }

func (o outcome) waiting() bool { return o.Output == nil && o.Error == nil && o.Skipped == nil }

func (o outcome) equal(other outcome) bool { return string(encode(o)) == string(encode(other)) }

type callReply struct {
	outcome
	Outputs []outcome `json:"outputs,omitzero"`
	*stepReply
	Log *string `json:"log,omitempty"`
}

func (s *Server) call(ctx context.Context, b *build, req Request) reply {
	current := b.current()
	if current.State != ready {
		return refuse(http.StatusConflict, "the build is %s, not ready", current.State)
	}
	index := b.spec.function(req.Name)
	if req.Route == Graph {
		index = b.spec.graph(req.Name)
	}
	if index < 0 {
		return refuse(http.StatusNotFound, "unknown %s %s", req.Route, req.Name)
	}
	if len(req.Body) == 0 {
		req.Body = []byte("{}")
	}
	body, err := parse(req.Body)
	if err != nil {
		return refuse(http.StatusBadRequest, "%v", err)
	}

	ctx, cancel := context.WithTimeout(ctx, s.opts.CallTimeout)
	defer cancel()
	r := newRun(b.worker, readAuthority(body))
	var result callReply
	if req.Route == Graph {
		result.stepReply, err = r.step(ctx, b, current.Graphs[index], body)
	} else {
		result, err = r.callFunction(ctx, current.Functions[index], body)
	}
	switch {
	case body.err() != nil:
		return refuse(http.StatusBadRequest, "%v", body.err())
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return refuse(http.StatusGatewayTimeout, "the call timed out")
	case err != nil:
		return refuse(http.StatusBadGateway, "%v", err)
	case r.log != nil:
		result.Log = new(strings.TrimSpace(strings.Join(r.log, "\n")))
	}
	return reply{http.StatusOK, result}
}

func (r *run) callFunction(ctx context.Context, f function, body value) (callReply, error) {
	batch := body.key("inputs")
	inputs := []value{body.key("input")}
	if batch.present {
		inputs = batch.items()
	}
	if err := body.err(); err != nil {
		return callReply{}, err
	}
	if f.Producer {
		return callReply{outcome: failure(f.Name + " is a producer: call it through a graph")}, nil
	}
	outcomes := make([]outcome, len(inputs))
	for i, input := range inputs {
		var err error
		if outcomes[i], err = r.apply(ctx, f, input); err != nil {
			return callReply{}, err
		}
	}
	if batch.present {
		return callReply{Outputs: outcomes}, nil
	}
	return callReply{outcome: outcomes[0]}, nil
}

func (r *run) apply(ctx context.Context, f function, input value) (outcome, error) {
	var args []json.RawMessage
	switch array, _ := input.tree.([]any); {
	case f.Arity == 0:
	case f.Arity == 1 && !input.present:
		return failure("missing input"), nil
	case f.Arity == 1:
		args = append(args, input.raw())
	case len(array) != f.Arity:
		return failure(fmt.Sprintf("expected an array of %d arguments", f.Arity)), nil
	default:
		for _, arg := range array {
			args = append(args, encode(arg))
		}
	}
	return r.invoke(ctx, "function "+f.Name, args...)
}
