package liaisontest

import (
	"context"
	"io"
	"net/http"
	"time"
)

// maxEnvelope leaves room for the largest payload that any ceiling allows, escaped.
const maxEnvelope = 256 << 20

// An exchange is a call that has passed every check and is ready for the provider.
type exchange struct {
	run func(context.Context) (*answer, *refusal)
	// severalSteps says that the broker reads the provider's answers itself,
	// so that an error among them is not relayed.
	severalSteps bool
}

func (b *Broker) egress(w http.ResponseWriter, r *http.Request) {
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxEnvelope))
	if err != nil || !b.begin() {
		panic(http.ErrAbortHandler)
	}
	var call Call
	relayed, refused := b.record(&call, data)
	w.Header().Set("Content-Type", "application/json")
	switch {
	case call.Lost:
		panic(http.ErrAbortHandler)
	case refused != nil:
		refused.write(w)
	default:
		relayed.write(w)
	}
}

// record serves a call and enters it in the ledger.
func (b *Broker) record(call *Call, data []byte) (*answer, *refusal) {
	defer b.end(call)
	select {
	case <-time.After(b.delay):
	case <-b.life.Done():
	}
	relayed, refused := b.serve(call, data)
	if refused != nil {
		call.Refusal, call.Why = refused.code, refused.why
		return nil, refused
	}
	call.Status = relayed.status
	return relayed, nil
}

// serve and the functions below it make the checks in liaison's order.
func (b *Broker) serve(call *Call, data []byte) (*answer, *refusal) {
	e, err := readEnvelope(data)
	*call = e.ledgerLine()
	if err != nil {
		return nil, refuseIf(err, malformedWarrant)
	}
	fault := b.faultFor(call)
	call.Lost = fault.LoseReply
	if fault.Before != nil {
		fault.Before()
	}
	if r := e.verify(b.rootKey, b.Now()); r != nil {
		return nil, r
	}
	if r := e.checkCall(); r != nil {
		return nil, r
	}
	held, r := b.hold(e.org, e.run, e.cost)
	if r != nil {
		return nil, r
	}
	relayed, r := b.forward(e, fault)
	if r != nil {
		b.release(e.org, held)
		return nil, r
	}
	call.Charged = held
	return relayed, nil
}

func (b *Broker) forward(e *envelope, fault Fault) (*answer, *refusal) {
	prepare := b.preparer(e.provider, e.operation)
	if prepare == nil {
		return nil, refuse(capabilityDenied, "provider %q has no operation %q", e.provider, e.operation)
	}
	a, r := b.authorityFor(e)
	if r != nil {
		return nil, r
	}
	if err := a.covers(e.operation, e.selector, false); err != nil {
		return nil, refuseIf(err, resourceDenied)
	}
	if len(e.payload) > a.maxRequest {
		return nil, refuse(capabilityDenied, "the payload has %d bytes, more than %d", len(e.payload), a.maxRequest)
	}
	x, r := prepare(e, a)
	if r != nil {
		return nil, r
	}
	if isHost(e.provider) {
		if refusal, over := b.limited(e.provider); over {
			fault = refusal
		}
	}
	relayed, r := x.attempt(b.life, fault)
	switch {
	case r != nil:
		return nil, r
	case len(relayed.body) > a.maxResponse:
		return nil, refuse(capabilityDenied, "the response has %d bytes, more than %d", len(relayed.body), a.maxResponse)
	case fault.RefuseAfter != "":
		return nil, refuse(fault.RefuseAfter, "injected after the call took effect")
	}
	return relayed, nil
}

// preparer returns what checks the payload of a provider's operation, or nil if it has no such operation.
func (b *Broker) preparer(provider, operation string) func(*envelope, *authority) (exchange, *refusal) {
	switch {
	case isHost(provider) && operation == opRead:
		return b.prepareRead
	case isHost(provider) && (operation == opWrite || operation == opDelete):
		return b.prepareCommit
	case apiFor(provider, "") != "" && operation == opGenerate:
		return b.prepareGeneration
	}
	return nil
}

func (x exchange) attempt(ctx context.Context, fault Fault) (*answer, *refusal) {
	switch {
	case fault.Refuse != "":
		return nil, refuse(fault.Refuse, "injected")
	case fault.Status != 0 && x.severalSteps:
		return nil, refuse(resourceDenied, "the host answered %d (injected)", fault.Status)
	case fault.Status != 0:
		return &answer{fault.Status, fault.Header, []byte(fault.Body)}, nil
	}
	return x.run(ctx)
}
