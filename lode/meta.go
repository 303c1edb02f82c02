package lode

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/lode-agent/lode/lode/internal/loop"
	"github.com/lode-agent/lode/policy/egress"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/repo"
)

// formatVersion covers meta, note and stored entries.
const formatVersion = 1

// meta is the data of a session's [Head]. It is copied to be changed, so its
// slices and maps are replaced, never written to.
//
// A retry of a creation is compared by the digest of its encoding. So its fields
// keep their order, and a new one is left out while it is zero.
type meta struct {
	Format  int               `json:"format"`
	ID      string            `json:"id"`
	Created int64             `json:"created"`
	Owner   string            `json:"owner,omitzero"`
	Labels  map[string]string `json:"labels,omitzero"`

	RequestKey string `json:"requestKey,omitzero"`
	Launch     string `json:"launch"` // the digest of the Spec, which a retry must match

	Source    Source        `json:"source,omitzero"`
	Dir       string        `json:"dir,omitzero"`
	Checkout  CheckoutState `json:"checkout"`
	Workspace repo.State    `json:"workspace"`

	Agent    string                     `json:"agent"`
	Model    string                     `json:"model,omitzero"` // its name in Config.Models
	Tools    Allowlist                  `json:"tools"`
	Approve  []string                   `json:"approve,omitzero"`
	Budget   Budget                     `json:"budget,omitzero"`
	Toolkits map[string]json.RawMessage `json:"toolkits,omitzero"`

	// Hosts narrows what commands may reach. ProjectHosts are those that the kits named.
	Hosts        egress.Hosts `json:"hosts,omitzero"`
	ProjectHosts egress.Hosts `json:"projectHosts,omitzero"`
	Attended     bool         `json:"attended,omitzero"`
	Grants       []Grant      `json:"grants,omitempty"`

	// Only [meta.enter] changes Checkout and the rest of the state, which is here.
	Running  bool      `json:"running"` // also beside a Question that a call in progress waits for
	Queued   int       `json:"queued"`  // the last so many queued notes are not yet in the log
	Question *Question `json:"question"`
	Todos    []Todo    `json:"todos"`
	Error    string    `json:"error,omitzero"`
	Ending   ending    `json:"ending,omitzero"`
	Since    int64     `json:"since,omitzero"` // when the run's time began to count, in Unix milliseconds
	// Form is the schema of the answer that is still owed, and Answer the latest given.
	Form   json.RawMessage `json:"form,omitzero"`
	Answer json.RawMessage `json:"answer,omitzero"`
	// Unpublished are the files that the latest run left so.
	Unpublished []string `json:"unpublished,omitempty"`

	// A step does not rewrite the head, so a reader brings these up to date by
	// counting the entries that follow.
	Entries int            `json:"entries"`
	Steps   int            `json:"steps"`
	Usage   provider.Usage `json:"usage"`
	Spent   Budget         `json:"spent,omitzero"`
}

func decodeMeta(head Head) (meta, error) {
	var m meta
	err := json.Unmarshal(head.Data, &m)
	_, otherShape := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case m.Format > formatVersion:
		return m, fmt.Errorf("session %s has format %d, and this version of lode reads format %d", head.ID, m.Format, formatVersion)
	case m.legacy() && (err == nil || otherShape):
		return meta{}, nil
	case err != nil:
		return m, fmt.Errorf("session %s has damaged metadata: %w", head.ID, err)
	}
	return m, nil
}

// legacy reports whether the session is of lode 0.5.0, and has yet to be
// upgraded. Nothing else in m is set then.
func (m *meta) legacy() bool { return m.Format == 0 }

func (m *meta) identity() Identity { return Identity{ID: m.ID, Owner: m.Owner, Key: m.RequestKey} }

// count takes the log's next entry into account.
func (m *meta) count(e *Entry) {
	m.Entries++
	m.use(e.Usage, e.USD)
	if e.isStep() {
		m.Steps++
	}
}

func (m *meta) use(u provider.Usage, usd float64) {
	m.Usage = m.Usage.Add(u)
	m.Spent.Tokens += int64(u.Total())
	m.Spent.USD = addUSD(m.Spent.USD, usd)
}

// A note is a record that is not part of the public log. One field is set,
// or Files beside the start of a call.
type note struct {
	Queued  string           `json:"queued,omitzero"`  // a message that waits for the next step
	Images  []Image          `json:"images,omitempty"` // with Queued
	Key     string           `json:"key,omitzero"`     // the retry key of an accepted message
	Started string           `json:"started,omitzero"` // the id of a model's call that may now have an effect
	Done    *provider.Result `json:"done,omitzero"`    // its result, ahead of the entry with all the results
	Direct  *provider.Call   `json:"direct,omitzero"`  // any other call that may now have an effect
	Work    *repo.Bundle     `json:"work,omitzero"`    // with Config.Roaming
	Files   *checkpoint      `json:"files,omitzero"`

	Briefing *loop.Briefing `json:"briefing,omitzero"`
	Blob     *blob          `json:"blob,omitzero"`
	Task     *subagentState `json:"task,omitzero"`
}
