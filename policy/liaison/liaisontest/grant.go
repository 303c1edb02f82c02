package liaisontest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"
)

// DefaultOrg is the organization of a [Grant] that names none.
const DefaultOrg = "00000000-0000-4000-8000-000000000001"

const (
	opRead     = "repositories.read"
	opWrite    = "repositories.write"
	opDelete   = "repositories.delete"
	opGenerate = "inference.generate"
)

// A Grant says what a set of credentials allows.
type Grant struct {
	// Provider is "github", "gitlab" or a model provider. Empty means "github".
	Provider string
	// Org must be a UUID, or calls end in "budget_unavailable". Empty means [DefaultOrg].
	Org string
	// Account is "{user}/{connection}". Empty means "user1/{Provider}".
	Account string
	// Operations get a warrant each; the first is the primary. Nil means
	// repositories.read and repositories.write, or inference.generate.
	Operations []string
	// Delete adds repositories.delete to the ceilings without a warrant of its own.
	Delete bool
	// TTL is the time to expiry on the broker's clock. Zero means 300 seconds.
	TTL time.Duration
	// Cost is the price of a call, and the warrants' budget.
	Cost int

	// Root limits selectors to those that start with it.
	Root []string
	// MaxRequestBytes and MaxResponseBytes are as in [Ceiling].
	MaxRequestBytes, MaxResponseBytes int
	// Cell and Warrant replace the ceilings made from the fields above.
	Cell, Warrant *Ceiling

	// Session and Tools are the conversation binding. Without a Session there
	// is none, and a model call that has a context or names a tool is refused.
	Session string
	Tools   []string
	// Branch and PublishRoot are the publication binding. Empty means "main",
	// and the whole repository.
	Branch      string
	PublishRoot []string
	// Unbound leaves both bindings out, until [Broker.Bind].
	Unbound bool
}

func (g Grant) withDefaults() Grant {
	g.Provider = cmp.Or(g.Provider, "github")
	g.Org = cmp.Or(g.Org, DefaultOrg)
	g.Account = cmp.Or(g.Account, "user1/"+g.Provider)
	g.TTL = cmp.Or(g.TTL, 300*time.Second)
	if len(g.Operations) == 0 {
		g.Operations = []string{opGenerate}
		if isHost(g.Provider) {
			g.Operations = []string{opRead, opWrite}
		}
	}
	return g
}

func (g Grant) ceiling(given *Ceiling) Ceiling {
	if given != nil {
		return *given
	}
	c := Ceiling{MaxRequestBytes: g.MaxRequestBytes, MaxResponseBytes: g.MaxResponseBytes}
	for _, operation := range g.Operations {
		c.Scopes = append(c.Scopes, Scope{operation, g.Root, true})
	}
	if g.Delete {
		c.Scopes = append(c.Scopes, Scope{opDelete, g.Root, true})
	}
	return c
}

// A projection is what the broker stores for one warrant.
type projection struct {
	account       string
	cell, warrant Ceiling
	session       string // empty without a conversation binding
	tools         []string
	branch        string // empty without a publication binding
	publishRoot   []string
}

type projectionKey struct{ org, run, warrantID string }

func (p *projection) bind(g Grant) {
	p.session, p.tools = g.Session, slices.Clone(g.Tools)
	p.branch, p.publishRoot = cmp.Or(g.Branch, "main"), slices.Clone(g.PublishRoot)
}

type credentials struct {
	Warrant    warrant            `json:"warrant"`
	Account    string             `json:"account"`
	Cost       int                `json:"cost"`
	Operations []operationWarrant `json:"operations,omitempty"`
}

type operationWarrant struct {
	Operation string  `json:"operation"`
	Warrant   warrant `json:"warrant"`
}

// Credentials mints fresh warrants for the grant and stores their projections.
// It returns them as lode takes them: {warrant, account, cost, operations}.
func (b *Broker) Credentials(g Grant) json.RawMessage {
	g = g.withDefaults()
	stored := projection{account: g.Account, cell: g.ceiling(g.Cell), warrant: g.ceiling(g.Warrant)}
	if !g.Unbound {
		stored.bind(g)
	}
	minted := credentials{Warrant: b.mint(g, g.Operations[0], stored), Account: g.Account, Cost: g.Cost}
	for _, operation := range g.Operations[1:] {
		minted.Operations = append(minted.Operations, operationWarrant{operation, b.mint(g, operation, stored)})
	}
	return encode(minted)
}

func (b *Broker) mint(g Grant, operation string, stored projection) warrant {
	expires := b.Now().Add(g.TTL).Unix()
	_, connection, _ := strings.Cut(g.Account, "/")
	b.mu.Lock()
	defer b.mu.Unlock()
	b.minted++
	run := fmt.Sprintf("00000000-0000-4000-9000-%012d", b.minted)
	w := warrant{ID: fmt.Sprint("w", b.minted), Org: g.Org, Caveats: []caveat{
		{Kind: "runId", Value: run},
		numericCaveat("budget", big.NewInt(int64(g.Cost))),
		{Kind: "resource", Value: connection},
		{Kind: "capability", Provider: g.Provider, Action: operation},
		numericCaveat("expiresAt", big.NewInt(expires)),
	}}
	w.Tag = w.sign(b.rootKey)
	b.projections[projectionKey{w.Org, run, w.ID}] = stored
	return w
}

// Bind gives credentials from [Broker.Credentials] the Session, Tools, Branch
// and PublishRoot of g, as is done once a new session's id is known.
func (b *Broker) Bind(minted json.RawMessage, g Grant) error {
	var c credentials
	if err := json.Unmarshal(minted, &c); err != nil {
		return fmt.Errorf("liaisontest: bind: %w", err)
	}
	ids := []string{c.Warrant.ID}
	for _, o := range c.Operations {
		ids = append(ids, o.Warrant.ID)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	bound := 0
	for key, p := range b.projections {
		if slices.Contains(ids, key.warrantID) {
			p.bind(g)
			b.projections[key] = p
			bound++
		}
	}
	if bound != len(ids) {
		return fmt.Errorf("liaisontest: bind: warrant %q was revoked, or not minted by this broker", c.Warrant.ID)
	}
	return nil
}

// Revoke deletes every projection: the warrants minted so far end in
// "capability_denied", and later ones work.
func (b *Broker) Revoke() {
	b.mu.Lock()
	defer b.mu.Unlock()
	clear(b.projections)
}
