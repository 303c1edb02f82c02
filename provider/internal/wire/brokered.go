package wire

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/lode-agent/lode/policy/liaison"
	"github.com/lode-agent/lode/policy/retry"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/routing"
)

// brokered is the [Transport] that goes through the broker.
type brokered struct {
	route      *liaison.Route
	api, model string
	selector   []string
}

func newBrokered(api, model string, opts provider.Options) (*brokered, error) {
	id := model
	if api == routing.Gemini {
		id = strings.TrimPrefix(model, "models/")
	}
	b := &brokered{route: opts.Broker, api: api, model: model, selector: strings.Split(id, "/")}
	if err := liaison.CheckSelector(b.selector); err != nil {
		return nil, fmt.Errorf("the broker would refuse the model's name: %w", err)
	}
	if opts.MaxTokens > maxBrokerTokens {
		return nil, fmt.Errorf("the broker would refuse MaxTokens: it allows at most %d", maxBrokerTokens)
	}
	return b, nil
}

// Target implements [Transport]. It is the broker that picks the API, from the
// warrant's provider, so a request in any other would be refused.
func (b *brokered) Target(ctx context.Context) (Target, error) {
	identity, err := b.route.Identity(ctx)
	if err != nil {
		return Target{}, lasting(provider.Unauthorized, err)
	}
	switch api, err := routing.API(identity.Provider, b.model); {
	case err != nil:
		return Target{}, lasting(provider.BadRequest, fmt.Errorf("the warrant is not for this model: %w", err))
	case api != b.api:
		return Target{}, lasting(provider.BadRequest, fmt.Errorf(
			"the warrant is for %s, which serves %s in the API %q: use that API, not %q", identity.Provider, b.model, api, b.api))
	case !takesSelector(identity.Provider, b.selector):
		return Target{}, lasting(provider.BadRequest, fmt.Errorf(
			"the broker would refuse the model's name: for %s it takes none of the form %q", identity.Provider, b.model))
	}
	return Target{Model: b.model, Provider: identity.Provider, Brokered: true}, nil
}

func takesSelector(provider string, selector []string) bool {
	switch len(selector) {
	case 1:
		return true
	case 2:
		return slices.Contains([]string{"huggingface", "openrouter", "fireworks", "together", "openai-compatible"}, provider)
	case 4:
		return provider == "fireworks" && selector[0] == "accounts" && selector[2] == "models"
	default:
		return false
	}
}

// Send implements [Transport].
func (b *brokered) Send(post *http.Request, req *provider.Request) (*http.Response, error) {
	defer post.Body.Close()
	payload := make([]byte, post.ContentLength)
	if _, err := io.ReadFull(post.Body, payload); err != nil {
		return nil, err
	}
	reply, err := b.route.Do(post.Context(), liaison.Call{
		Operation: liaison.Generate,
		Selector:  b.selector,
		Payload:   payload,
		Context:   &liaison.Context{SessionID: req.Session, Initiator: initiator(req)},
	})
	if err != nil {
		return nil, brokerFailure(err)
	}
	return &http.Response{StatusCode: reply.Status, Header: reply.Header, Body: io.NopCloser(bytes.NewReader(reply.Body))}, nil
}

// initiator says who caused a request. Some providers bill only for the user's.
func initiator(req *provider.Request) string {
	if !req.Summary && req.Messages[len(req.Messages)-1].Role == provider.RoleUser {
		return "user"
	}
	return "agent"
}

func brokerFailure(err error) *failure {
	refusal, refused := errors.AsType[*liaison.Refusal](err)
	switch {
	case refused:
		f := lasting(refusalKind(refusal.Code), err)
		f.transient = refusal.Temporary()
		return f
	case errors.Is(err, liaison.ErrNoReply):
		f := lasting(provider.Unavailable, err)
		f.transient = retry.Network(err)
		return f
	case errors.Is(err, liaison.ErrNoCredentials):
		return lasting(provider.Unauthorized, err)
	default:
		return lasting(provider.BadRequest, err)
	}
}

func refusalKind(code string) provider.ErrorKind {
	switch code {
	case "expired", "tag_invalid", "wrong_run", "capability_denied", "resource_denied", "credential_unavailable":
		return provider.Unauthorized
	case "budget_unavailable", "budget_exceeded":
		return provider.QuotaSpent
	case "upstream_failed":
		return provider.Unavailable
	default:
		return provider.BadRequest
	}
}

// lasting is a failure that another attempt would not cure.
func lasting(kind provider.ErrorKind, err error) *failure {
	return &failure{cause: &provider.Error{Kind: kind, Message: err.Error(), Err: err}}
}

// Redact implements [Transport]. Providers never see the warrant, and the
// broker's client keeps it out of its own errors.
func (*brokered) Redact(text string) string { return text }

// Fix implements [Transport].
func (*brokered) Fix(e *provider.Error) string {
	refusal, _ := errors.AsType[*liaison.Refusal](e.Err)
	switch {
	case refusal != nil && refusal.Code == "capability_denied":
		return "check that the warrant is bound to this session and to every tool on offer"
	case e.Status != 0 && e.Kind == provider.Unauthorized:
		return "reconnect the provider's account at the broker"
	default:
		return ""
	}
}
