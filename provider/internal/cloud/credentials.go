package cloud

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/provider"
)

// margin is how long before its end a token is replaced.
const margin = 2 * time.Minute

var (
	errNoCredentials = errors.New("no credentials")

	longWord = regexp.MustCompile(`[\w+=.~/-]{32,}`)
	ruler    = regexp.MustCompile(`-{8,}`)
)

// NoCredentials returns the failure of a vendor's library to get credentials.
// Such a library may quote what a server or a helper program said, so only its
// words are kept, on one line and without those that look like a secret.
func NoCredentials(cause error) *provider.Error {
	text := longWord.ReplaceAllStringFunc(ruler.ReplaceAllString(cause.Error(), ""), func(word string) string {
		random := strings.ContainsFunc(word, unicode.IsUpper) && strings.ContainsFunc(word, unicode.IsLower) &&
			strings.ContainsFunc(word, unicode.IsDigit)
		if random && word[0] != '/' { // a path, or a URL after its scheme
			return "[redacted]"
		}
		return word
	})
	return &provider.Error{
		Kind: provider.Unauthorized, Err: errNoCredentials,
		Message: "cannot get credentials: " + strings.Join(strings.Fields(text), " "),
	}
}

// A Token is a bearer token.
type Token struct {
	Value   policy.Secret
	Expires time.Time // zero if it does not
}

func (t Token) lasts(d time.Duration) bool {
	return !t.Value.IsZero() && (t.Expires.IsZero() || time.Until(t.Expires) > d)
}

// Tokens keeps a token until it nears its end. Not all of the vendors' sources
// do: the Azure CLI's would start a program for every request.
type Tokens struct {
	fetch func(context.Context) (Token, error)
	// current holds the token while nobody is using or replacing it. Unlike a
	// mutex, it can be waited for within a context.
	current chan Token
}

// NewTokens returns an empty cache.
func NewTokens(fetch func(context.Context) (Token, error)) *Tokens {
	t := &Tokens{fetch, make(chan Token, 1)}
	t.current <- Token{}
	return t
}

// Authorize gives req a token, which is fetched within req's context if need be.
func (t *Tokens) Authorize(req *http.Request) (policy.Secret, error) {
	token, err := t.get(req.Context())
	if err != nil {
		return policy.Secret{}, NoCredentials(err)
	}
	req.Header.Set("Authorization", "Bearer "+token.Value.Reveal())
	return token.Value, nil
}

func (t *Tokens) get(ctx context.Context) (Token, error) {
	var token Token
	select {
	case token = <-t.current:
		defer func() { t.current <- token }()
	case <-ctx.Done():
		return token, ctx.Err()
	}
	if token.lasts(margin) {
		return token, nil
	}
	fresh, err := t.fetch(ctx)
	if err == nil && fresh.Value.IsZero() {
		err = errors.New("the token is empty")
	}
	switch {
	case err == nil:
		token = fresh
	case !token.lasts(0): // otherwise the old one serves, and the next request tries again
		return Token{}, err
	}
	return token, nil
}
