package git

import (
	"cmp"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/lode-agent/lode/policy"
)

// tokenHelper answers git's request for credentials from the environment,
// which keeps them out of every file and argument list.
const tokenHelper = `!f() { test "$1" != get || printf 'username=%s\npassword=%s\n' "$LODE_GIT_USERNAME" "$LODE_GIT_TOKEN"; }; f`

// OfferToken makes token the password for the host of an https URL, and for no
// other. An empty username means "x-access-token".
func (c *Command) OfferToken(url, username string, token policy.Secret) error {
	rest, ok := strings.CutPrefix(url, "https://")
	if !ok || token.IsZero() {
		return nil
	}
	if !utf8.ValidString(token.Reveal()) || strings.ContainsFunc(token.Reveal(), unicode.IsControl) {
		return errors.New("the repository's token has a line break or another control character: remove it")
	}
	// The empty helper drops the user's own, which would store the token.
	host, _, _ := strings.Cut(rest, "/")
	c.Config = append(c.Config, "credential.helper=", "credential.https://"+host+".helper="+tokenHelper)
	c.Env = append(c.Env, "LODE_GIT_USERNAME="+cmp.Or(username, "x-access-token"), "LODE_GIT_TOKEN="+token.Reveal())
	return nil
}
