package state

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/lode-agent/lode/lode/internal/budget"
	"github.com/lode-agent/lode/lode/internal/loop"
	"github.com/lode-agent/lode/lode/internal/store"
	"github.com/lode-agent/lode/lode/internal/wire"
	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/policy/egress"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/repo"
)

// Format covers Meta, Note and stored entries. A session has the oldest format that
// can hold it, so that more versions of lode can read it.
const (
	Format        = 1
	RoamingFormat = 2 // its bundles' packs are blobs
)

// Meta is the data of a session's [store.Head]. It is copied to be changed, so its
// slices and maps are replaced, never written to.
//
// A retry of a creation is compared by the digest of its encoding. So its fields
// keep their order, and a new one is left out while it is zero.
type Meta struct {
	Format  int               `json:"format"`
	ID      string            `json:"id"`
	Created int64             `json:"created"`
	Owner   string            `json:"owner,omitzero"`
	Labels  map[string]string `json:"labels,omitzero"`

	RequestKey string `json:"requestKey,omitzero"`
	Launch     string `json:"launch"` // the digest of the Spec, which a retry must match

	Title string `json:"title,omitzero"`
	// Updated is when the state last changed, in Unix microseconds. See [Meta.Backfill] for zero.
	Updated int64 `json:"updated,omitzero"`

	Source    repo.Source   `json:"source,omitzero"`
	Dir       string        `json:"dir,omitzero"`
	Checkout  CheckoutState `json:"checkout"`
	Workspace repo.State    `json:"workspace"`
	InPlace   InPlace       `json:"inPlace,omitzero"`

	Agent    string                     `json:"agent"`
	Model    string                     `json:"model,omitzero"` // its name in Config.Models
	Tools    policy.Allowlist           `json:"tools"`
	Approve  []string                   `json:"approve,omitzero"`
	Budget   budget.Budget              `json:"budget,omitzero"`
	Toolkits map[string]json.RawMessage `json:"toolkits,omitzero"`

	// Hosts narrows what commands may reach. ProjectHosts are those that the kits named.
	Hosts        egress.Hosts `json:"hosts,omitzero"`
	ProjectHosts egress.Hosts `json:"projectHosts,omitzero"`
	Attended     bool         `json:"attended,omitzero"`
	AskFirst     bool         `json:"askFirst,omitzero"`
	Grants       []Grant      `json:"grants,omitempty"`

	// Only [Meta.Enter] changes Checkout and the rest of the state, which is here.
	Running  bool      `json:"running"` // also beside a Question that a call in progress waits for
	Queued   int       `json:"queued"`  // the last so many queued notes are not yet in the log
	Question *Question `json:"question"`
	Todos    []Todo    `json:"todos"`
	Error    string    `json:"error,omitzero"`
	Ending   Ending    `json:"ending,omitzero"`
	Since    int64     `json:"since,omitzero"` // when the run's time began to count, in Unix milliseconds
	// Form is the schema of the answer that is still owed, and Answer the latest given.
	Form   json.RawMessage `json:"form,omitzero"`
	Answer json.RawMessage `json:"answer,omitzero"`
	// Unpublished are the files that the latest run left so.
	Unpublished []string `json:"unpublished,omitempty"`
	// Refused says that the last publish since the user's latest task did not land.
	Refused bool `json:"refused,omitzero"`
	// Changed are those that it changed, unless it has been undone.
	Changed []string `json:"changed,omitempty"`

	// A step does not rewrite the head, so a reader brings these up to date by
	// counting the entries that follow.
	Entries int            `json:"entries"`
	Steps   int            `json:"steps"`
	Usage   provider.Usage `json:"usage"`
	Spent   budget.Budget  `json:"spent,omitzero"`
	// The loop sets what no entry says: the window, and what a compaction leaves.
	Context wire.Context `json:"context,omitzero"`
}

// InPlace has the terms on which a session works in its Dir.
type InPlace struct {
	Path         string   `json:"path,omitzero"`
	AllowSecrets []string `json:"allowSecrets,omitempty"`
	// Repository says that Dir was the top of a working tree before the session could write there.
	Repository bool `json:"repository,omitzero"`
	// Head is the commit that was then checked out there.
	Head string `json:"head,omitzero"`
}

// DecodeMeta reads a head. For a session of lode 0.5.0 it returns the zero Meta.
func DecodeMeta(head store.Head) (Meta, error) {
	var m Meta
	err := json.Unmarshal(head.Data, &m)
	_, otherShape := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case head.IsDraft():
		return Meta{}, store.ErrNotFound
	case m.Format > RoamingFormat:
		return m, fmt.Errorf("session %s has format %d, and this version of lode reads up to %d: upgrade lode", head.ID, m.Format, RoamingFormat)
	case m.Legacy() && (err == nil || otherShape):
		return Meta{}, nil
	case err != nil:
		return m, fmt.Errorf("session %s has damaged metadata: %w", head.ID, err)
	}
	return m, nil
}

// Legacy reports whether the session is of lode 0.5.0, and has yet to be
// upgraded. Nothing else in m is set then.
func (m *Meta) Legacy() bool { return m.Format == 0 }

// Identity returns what a store knows the session by.
func (m *Meta) Identity() store.Identity {
	return store.Identity{ID: m.ID, Owner: m.Owner, Key: m.RequestKey}
}

// Project names what the owner's grants hold for.
func (m *Meta) Project() string { return cmp.Or(m.Source.URL, m.Dir) }

// Count takes the log's next entry into account.
func (m *Meta) Count(e *Entry) {
	m.Entries++
	m.Use(e.Usage, e.USD)
	if e.IsStep() {
		m.Steps++
	}
	switch {
	case e.Type == EntryAssistant && e.Usage.Total() > e.Usage.Output: // the input was counted
		m.Context.Tokens = e.Usage.Total()
	case e.Type == EntryAssistant, e.Type == EntryUser, e.Type == EntryResults:
		read := e.size()
		for _, result := range e.Results {
			read -= len(result.Diff)
		}
		m.Context.Tokens += loop.CodeTokens(read)
	case e.Kind == EventCleared:
		m.Context.Tokens = 0
	}
}

// Use adds a model call to what the session has spent.
func (m *Meta) Use(u provider.Usage, usd float64) {
	m.Usage = m.Usage.Add(u)
	m.Spent.Tokens += int64(u.Total())
	m.Spent.USD = budget.AddUSD(m.Spent.USD, usd)
}

// SpentBy counts in the run in progress, up to a time.
func (m *Meta) SpentBy(until time.Time) budget.Budget {
	used := m.Spent
	if m.Since != 0 {
		used.Seconds += float64(max(0, until.UnixMilli()-m.Since)) / 1000
	}
	return used
}

// NewID returns a random id, for a session, a question or a call.
func NewID() string {
	var id [store.IDLength / 2]byte
	rand.Read(id[:])
	return hex.EncodeToString(id[:])
}

// With returns a copy of m in which key has the value, or is absent.
func With[M ~map[string]V, V any](m M, key string, value V, present bool) M {
	next := make(M, len(m)+1)
	maps.Copy(next, m)
	delete(next, key)
	if present {
		next[key] = value
	}
	return next
}

// Digests identifies the request that m was made from. Toolkits may give several
// forms of their state: there is a digest for each choice, starting with their first.
func (m *Meta) Digests(forms map[string][]json.RawMessage) (digests []string, err error) {
	choices := []Meta{*m}
	choices[0].Updated = 0
	choices[0].InPlace.Repository, choices[0].InPlace.Head = false, "" // they were found, not asked for
	for toolkit, forms := range forms {
		var combined []Meta
		for _, choice := range choices {
			for _, form := range forms {
				choice.Toolkits = With(choice.Toolkits, toolkit, form, len(form) > 0)
				combined = append(combined, choice)
			}
		}
		if combined != nil {
			choices = combined
		}
	}
	for i := range choices {
		data, err := wire.Compact(&choices[i])
		if err != nil {
			return nil, err
		}
		digest := sha256.Sum256(data)
		digests = append(digests, hex.EncodeToString(digest[:]))
	}
	return digests, nil
}
