package liaisontest

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An envelope is a request that has parsed.
type envelope struct {
	warrant                                warrant
	cost                                   *big.Int
	provider, action, connection, run, org string

	kind, account, operation string
	selector                 []string
	payload                  string
	body                     node   // the payload, parsed; its errors wait for their turn
	session, initiator       string // empty without a context
}

const clientName = "typednotes-lode"

var (
	sessionPattern = regexp.MustCompile(`^[A-Za-z0-9_-]{1,128}$`)
	accountPattern = regexp.MustCompile(`^[A-Za-z0-9_-]+/[A-Za-z0-9_-]+$`)
)

func readEnvelope(data []byte) (*envelope, error) {
	n := parse("envelope", data)
	e := &envelope{
		warrant:    readWarrant(n.get("warrant")),
		cost:       n.get("cost").digits(),
		provider:   n.get("provider").text(),
		action:     n.get("action").text(),
		connection: n.get("resource").text(),
		run:        n.get("runId").text(),
		org:        n.get("orgId").text(),
		kind:       n.get("call").get("kind").oneOf("connector", "provider", "inference"),
		payload:    "{}",
	}
	n.get("now").digits()
	if e.kind == "connector" {
		e.readCall(n.get("call"))
	}
	e.body = parse("payload", []byte(e.payload))
	return e, n.err()
}

func (e *envelope) readCall(call node) {
	shape{
		"kind":      anything,
		"account":   func(n node) { e.account = n.text() },
		"operation": func(n node) { e.operation = n.sized(64) },
		"resource":  func(n node) { e.selector = readSelector(n) },
		"payload?": func(n node) {
			if !n.null() {
				e.payload = n.text()
			}
		},
		"context?": shape{
			"sessionId": func(n node) { e.session = n.matching(sessionPattern) },
			"initiator": func(n node) { e.initiator = n.oneOf("user", "agent") },
			"client":    oneOf(clientName),
		}.check,
	}.check(call)
}

func readSelector(n node) []string {
	var selector []string
	for _, item := range n.items() {
		selector = append(selector, item.text())
	}
	n.check(checkSelector(selector))
	return selector
}

func checkSelector(selector []string) error {
	if len(selector) > 32 {
		return fmt.Errorf("%d components are more than 32", len(selector))
	}
	for _, c := range selector {
		if c == "" || c == "." || c == ".." || len(c) > 255 || !utf8.ValidString(c) ||
			strings.ContainsAny(c, `/\%`) || strings.ContainsFunc(c, unicode.IsControl) {
			return fmt.Errorf("%q cannot be part of a selector", c)
		}
	}
	return nil
}

// checkCall checks that the call is the one that the envelope's warrant was verified for.
func (e *envelope) checkCall() *refusal {
	switch {
	case e.kind == "inference":
		return refuse(inferenceNotImplemented, "calls of kind inference are no longer served")
	case e.kind == "provider":
		return refuse(capabilityDenied, "calls of kind provider are no longer served")
	case !accountPattern.MatchString(e.account) || !strings.HasSuffix(e.account, "/"+e.connection):
		return refuse(capabilityDenied, "account %q is not {user}/%s", e.account, e.connection)
	case e.operation != e.action:
		return refuse(capabilityDenied, "operation %q is not the action %q", e.operation, e.action)
	}
	return nil
}

// view names what a repository call asks for.
func (e *envelope) view() string {
	fields, _ := e.body.value.(map[string]any)
	view, named := fields["view"].(string)
	if !named && e.operation == opRead {
		return "file"
	}
	return view
}

func (e *envelope) ledgerLine() Call {
	return Call{
		Provider: e.provider, Operation: e.operation, View: e.view(), Selector: e.selector, Payload: e.payload,
		Org: e.org, WarrantID: e.warrant.ID, Session: e.session, Initiator: e.initiator,
	}
}
