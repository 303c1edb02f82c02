package liaisontest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// A Ceiling bounds calls whatever their warrant says. Four apply to each call:
// the organization's, the connection's, the cell's and the warrant's.
type Ceiling struct {
	Scopes []Scope
	// MaxRequestBytes bounds the payload, and the body sent to a model. Zero means 1 MiB.
	MaxRequestBytes int
	// MaxResponseBytes bounds the provider's answer. Zero means 16 MiB.
	MaxResponseBytes int
}

// A Scope allows an operation on the selector Root and, with Descendants, on
// those that start with it.
type Scope struct {
	Operation   string
	Root        []string
	Descendants bool
}

// SetOrgCeiling replaces an organization's ceiling, which at first allows every
// operation. Like any edit of a policy, it revokes the warrants minted under it.
func (b *Broker) SetOrgCeiling(org string, c Ceiling) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.orgs[org] = c
	maps.DeleteFunc(b.projections, func(key projectionKey, _ projection) bool { return key.org == org })
}

// SetConnectionCeiling is [Broker.SetOrgCeiling] for the connection of an account.
func (b *Broker) SetConnectionCeiling(account string, c Ceiling) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.connections[account] = c
	maps.DeleteFunc(b.projections, func(_ projectionKey, p projection) bool { return p.account == account })
}

// authority is all that bounds one call, read anew for each.
type authority struct {
	projection
	ceilings                [4]Ceiling
	maxRequest, maxResponse int
}

func (b *Broker) authorityFor(e *envelope) (*authority, *refusal) {
	b.mu.Lock()
	defer b.mu.Unlock()
	p, ok := b.projections[projectionKey{e.org, e.run, e.warrant.ID}]
	if !ok {
		return nil, refuse(capabilityDenied, "the warrant has no projection: it was revoked, or minted elsewhere")
	}
	if p.account != e.account {
		return nil, refuse(capabilityDenied, "the warrant belongs to account %q, not %q", p.account, e.account)
	}
	a := &authority{projection: p, maxRequest: 64 << 20, maxResponse: 64 << 20}
	a.ceilings = [4]Ceiling{storedCeiling(b.orgs, e.org), storedCeiling(b.connections, e.account), p.cell, p.warrant}
	for _, c := range a.ceilings {
		a.maxRequest = min(a.maxRequest, cmp.Or(c.MaxRequestBytes, 1<<20))
		a.maxResponse = min(a.maxResponse, cmp.Or(c.MaxResponseBytes, 16<<20))
	}
	return a, nil
}

func storedCeiling(stored map[string]Ceiling, key string) Ceiling {
	if c, ok := stored[key]; ok {
		return c
	}
	return Grant{Operations: []string{opRead, opWrite, opDelete, opGenerate}}.ceiling(nil)
}

// covers reports the first ceiling that does not allow the operation on the
// selector or, with subtree, on all that lies under it.
func (a *authority) covers(operation string, selector []string, subtree bool) error {
	for i, name := range []string{"organization", "connection", "cell", "warrant"} {
		if !slices.ContainsFunc(a.ceilings[i].Scopes, func(s Scope) bool {
			if s.Descendants {
				return s.Operation == operation && hasPrefix(selector, s.Root)
			}
			return s.Operation == operation && !subtree && slices.Equal(selector, s.Root)
		}) {
			return fmt.Errorf("the %s ceiling does not grant %s on %q", name, operation, selector)
		}
	}
	return nil
}

func hasPrefix(selector, root []string) bool {
	return len(selector) >= len(root) && slices.Equal(selector[:len(root)], root)
}
