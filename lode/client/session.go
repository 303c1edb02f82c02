package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"unicode/utf8"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/wire"
	"github.com/lode-agent/lode/provider"
)

const sessionsPath = "/v0/sessions"

// A Session is a handle on one of the server's sessions. Its methods do what
// those of [lode.Session] do.
type Session struct {
	c  *Client
	id string
}

// Create makes a session. The spec needs a Source with a URL and a Branch, and
// cannot have a Dir, an Owner or Labels.
func (c *Client) Create(ctx context.Context, spec lode.Spec) (*Session, error) {
	if spec.Dir+spec.Path != "" || spec.AllowSecrets != nil || spec.Owner != "" || len(spec.Labels) > 0 {
		return nil, fmt.Errorf("%w: a request cannot set a directory, an owner or labels", lode.ErrInvalid)
	}
	if err := spec.Form.Err(); err != nil {
		return nil, err
	}
	body, err := encode(spec.Message, withModel(spec.Fields, spec.Model), wire.Create{
		Source: wire.Origin(spec.Source), Agent: spec.Agent, Tools: spec.Allow.Names(),
		Approve: spec.Approve, Hosts: spec.Hosts.Strings(), Attended: spec.Attended, Budget: wire.Budget(spec.Budget),
		Message: spec.Message, Images: wire.Uploads(spec.Images), AnswerSchema: spec.Form.Schema(),
		Background: spec.Background, RequestKey: cmp.Or(spec.Key, rand.Text()),
	})
	if err != nil {
		return nil, err
	}
	return c.made(ctx, request{http.MethodPost, sessionsPath, body, true})
}

// Fork copies the session as it was just after the entry at.
func (s *Session) Fork(ctx context.Context, at int) (*Session, error) {
	body, err := encode("", nil, wire.Fork{At: &at, RequestKey: rand.Text()})
	if err != nil {
		return nil, err
	}
	return s.c.made(ctx, request{http.MethodPost, s.path("/fork"), body, true})
}

// made returns the session that req makes.
func (c *Client) made(ctx context.Context, req request) (*Session, error) {
	status, err := call[lode.Status](ctx, c, req)
	if err != nil {
		return nil, err
	}
	return c.Session(status.ID), nil
}

// Session returns a handle on the session with this id, without asking the server.
func (c *Client) Session(id string) *Session { return &Session{c, id} }

// List returns the caller's sessions, the most recently active first, and at
// most limit of them unless that is 0. Damaged sessions are left out.
func (c *Client) List(ctx context.Context, limit int) ([]lode.Status, error) {
	list, err := call[wire.List[lode.Status]](ctx, c, get(fmt.Sprintf("%s?limit=%d", sessionsPath, limit)))
	return list.Sessions, err
}

// ID returns the session's id.
func (s *Session) ID() string { return s.id }

func (s *Session) path(rest string) string { return sessionsPath + "/" + url.PathEscape(s.id) + rest }

// Status returns the session's status.
func (s *Session) Status(ctx context.Context) (lode.Status, error) {
	return call[lode.Status](ctx, s.c, get(s.path("")))
}

// Send returns once msg is stored. It is queued if a run was in progress, or
// if an earlier attempt had arrived.
func (s *Session) Send(ctx context.Context, msg lode.Message) (queued bool, err error) {
	sent, err := s.send(ctx, msg)
	return sent.Queued, err
}

func (s *Session) send(ctx context.Context, msg lode.Message) (sent wire.Sent[lode.Status], err error) {
	if err := msg.Form.Err(); err != nil {
		return sent, err
	}
	return s.post(ctx, msg.Change, wire.Message{
		Text: msg.Text, Images: wire.Uploads(msg.Images), AnswerSchema: msg.Form.Schema(), MessageKey: cmp.Or(msg.Key, rand.Text()),
	})
}

// Update applies a change without a message. The server takes one only if it
// narrows the session's tools, hosts or execution bounds, or sets its budget,
// its agent, its model or whether it is attended.
func (s *Session) Update(ctx context.Context, change lode.Change) error {
	_, err := s.post(ctx, change, wire.Message{Text: "(control only)", ControlOnly: true, MessageKey: rand.Text()})
	return err
}

func (s *Session) post(ctx context.Context, change lode.Change, msg wire.Message) (sent wire.Sent[lode.Status], err error) {
	msg.Agent, msg.Tools, msg.Budget = change.Agent, change.Allow.Names(), wire.Budget(change.Budget)
	msg.Hosts, msg.Attended = change.Hosts.Strings(), change.Attended
	body, err := encode(msg.Text, withModel(change.Fields, change.Model), msg)
	if err != nil {
		return sent, err
	}
	return call[wire.Sent[lode.Status]](ctx, s.c, request{http.MethodPost, s.path("/messages"), body, true})
}

func withModel(fields lode.Fields, name string) lode.Fields {
	if name == "" {
		return fields
	}
	all := lode.Fields{}
	maps.Copy(all, fields)
	all["model"], _ = json.Marshal(name)
	return all
}

// Refresh hands fresh credentials to the session's toolkits.
func (s *Session) Refresh(ctx context.Context, credentials lode.Fields) error {
	body, err := encode("", credentials, wire.Refresh{})
	if err != nil {
		return err
	}
	return s.do(ctx, request{http.MethodPut, s.path("/credentials"), body, true})
}

// Answer answers the pending question with this id, and work goes on.
func (s *Session) Answer(ctx context.Context, id, answer string) error {
	body, err := encode(answer, nil, wire.Answer{ID: &id, Answer: &answer, RequestKey: rand.Text()})
	if err != nil {
		return err
	}
	return s.do(ctx, request{http.MethodPost, s.path("/answer"), body, true})
}

// Abort stops the run or checkout in progress, or withdraws the pending question.
func (s *Session) Abort(ctx context.Context) error { return s.postOnce(ctx, "/abort") }

// postOnce makes a request that has only a retry key.
func (s *Session) postOnce(ctx context.Context, route string) error {
	body, err := encode("", nil, wire.Keyed{RequestKey: rand.Text()})
	if err != nil {
		return err
	}
	return s.do(ctx, request{http.MethodPost, s.path(route), body, true})
}

// Delete removes the session with its log and checkout.
func (s *Session) Delete(ctx context.Context) error {
	return s.do(ctx, request{method: http.MethodDelete, path: s.path("")})
}

// Diff writes what the session has not yet published. It is not retried.
func (s *Session) Diff(ctx context.Context, w io.Writer) error {
	resp, err := s.c.send(ctx, get(s.path("/diff")))
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	_, err = io.Copy(w, resp.Body)
	return err
}

// Image returns an image that an entry of the log names, with its data.
func (s *Session) Image(ctx context.Context, id string) (lode.Image, error) {
	return fetch(ctx, s.c, get(s.path("/images/"+url.PathEscape(id))), func(body io.Reader) (lode.Image, error) {
		data, err := io.ReadAll(io.LimitReader(body, provider.MaxImageBytes+1))
		if err != nil {
			return lode.Image{}, err
		}
		return provider.NewImage(data)
	})
}

func (s *Session) do(ctx context.Context, req request) error {
	_, err := call[struct{}](ctx, s.c, req)
	return err
}

// encode joins the toolkits' fields and the request's own into one object.
// It checks the user's text, which encoding/json would silently repair.
func encode(text string, fields lode.Fields, own any) ([]byte, error) {
	if !utf8.ValidString(text) {
		return nil, fmt.Errorf("%w: the text is not valid UTF-8", lode.ErrInvalid)
	}
	var members lode.Fields
	data, err := wire.Marshal(own)
	if err == nil {
		err = json.Unmarshal(data, &members)
	}
	if err != nil {
		return nil, err
	}
	return wire.Marshal(merge(fields, members))
}

// merge lays over on under. Objects that both have, such as "source" with a
// toolkit's credentials in it, are merged too. A schema is whole as it is.
func merge(under, over lode.Fields) lode.Fields {
	all := lode.Fields{}
	maps.Copy(all, under)
	for name, value := range over {
		var a, b lode.Fields
		if name != "answerSchema" && json.Unmarshal(under[name], &a) == nil && json.Unmarshal(value, &b) == nil {
			value, _ = wire.Marshal(merge(a, b)) // both have just been parsed
		}
		all[name] = value
	}
	return all
}
