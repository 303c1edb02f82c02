package lode

import (
	"encoding/json"
	"maps"
	"time"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/provider"
)

// statusJSON is a status as clients read it: what is absent is null, never left out.
type statusJSON struct {
	ID         string            `json:"id"`
	Created    int64             `json:"created"`
	Owner      *string           `json:"owner"`
	Labels     map[string]string `json:"labels"`
	RequestKey *string           `json:"requestKey"`

	State    SessionState   `json:"state"`
	Steps    *int           `json:"steps"`
	Queued   int            `json:"queued"`
	Entries  int            `json:"entries"`
	Error    *string        `json:"error"`
	Question *questionJSON  `json:"question"`
	Todos    []Todo         `json:"todos"`
	Usage    provider.Usage `json:"usage"`

	Source    Source        `json:"source"`
	Checkout  CheckoutState `json:"checkout"`
	Workspace struct {
		RemoteHead string `json:"remoteHead"`
	} `json:"workspace"`
	// BackgroundCheckout is always true: it advertises the feature.
	BackgroundCheckout bool `json:"backgroundCheckout"`

	Agent   string        `json:"agent"`
	Tools   []string      `json:"tools"`
	Sandbox *sandbox.Info `json:"sandbox"`
}

type questionJSON struct {
	ID       string `json:"id"`
	Question struct {
		Text     string   `json:"text"`
		Options  []string `json:"options"`
		FreeText bool     `json:"freeText"`
	} `json:"question"`
}

// MarshalJSON encodes the status as one object, with the toolkits' fields
// beside the engine's. Dir is left out: it is a path of the host's.
func (s Status) MarshalJSON() ([]byte, error) {
	j := statusJSON{
		ID: s.ID, Created: s.Created.UnixMilli(), Owner: orNull(s.Owner), Labels: s.Labels, RequestKey: orNull(s.Key),
		State: s.State, Queued: s.Queued, Entries: s.Entries, Error: orNull(s.Error), Todos: orEmpty(s.Todos), Usage: s.Usage,
		Source: s.Source, Checkout: s.Checkout, BackgroundCheckout: true,
		Agent: s.Agent, Tools: orEmpty(s.Tools), Sandbox: s.Sandbox,
	}
	j.Workspace.RemoteHead = s.RemoteHead
	if s.State == StateRunning {
		j.Steps = &s.Steps
	}
	if q := s.Question; q != nil {
		j.Question = &questionJSON{ID: q.ID}
		j.Question.Question.Text, j.Question.Question.Options, j.Question.Question.FreeText = q.Text, orEmpty(q.Options), q.FreeText
	}
	own, err := fieldsOf(j)
	if err != nil {
		return nil, err
	}
	all := Fields{}
	maps.Copy(all, s.Fields)
	maps.Copy(all, own)
	return marshal(all)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (s *Status) UnmarshalJSON(data []byte) error {
	var j statusJSON
	if err := json.Unmarshal(data, &j); err != nil {
		return err
	}
	*s = Status{
		ID: j.ID, Created: time.UnixMilli(j.Created), Owner: orZero(j.Owner), Labels: j.Labels, Key: orZero(j.RequestKey),
		State: j.State, Steps: orZero(j.Steps), Queued: j.Queued, Entries: j.Entries, Error: orZero(j.Error), Todos: j.Todos, Usage: j.Usage,
		Source: j.Source, Checkout: j.Checkout, RemoteHead: j.Workspace.RemoteHead,
		Agent: j.Agent, Tools: j.Tools, Sandbox: j.Sandbox,
	}
	if q := j.Question; q != nil {
		s.Question = &Question{q.ID, q.Question.Text, q.Question.Options, q.Question.FreeText}
	}
	own, err := fieldsOf(j)
	if err == nil {
		err = json.Unmarshal(data, &s.Fields)
	}
	maps.DeleteFunc(s.Fields, func(name string, _ json.RawMessage) bool { return own[name] != nil })
	return err
}

func fieldsOf(v any) (f Fields, err error) {
	data, err := marshal(v)
	if err == nil {
		err = json.Unmarshal(data, &f)
	}
	return f, err
}

func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

func orZero[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}
