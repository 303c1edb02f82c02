package mcp

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lode-agent/lode/policy"
)

// redact removes what looks like the server's keys from its variables and headers.
func (s Server) redact(text string) string {
	return redactKeys(text, slices.AppendSeq(slices.Collect(maps.Values(s.Env)), maps.Values(s.Headers)))
}

// redactKeys removes the last word of each secret, as after "Bearer", unless it
// is short or a path.
func redactKeys(text string, secrets []policy.Secret) string {
	const shortestKey = 12
	for _, secret := range secrets {
		value := secret.Reveal()
		if key := value[strings.LastIndexByte(value, ' ')+1:]; len(key) >= shortestKey && !strings.HasPrefix(key, "/") {
			text = policy.NewSecret(key).Redact(text)
		}
	}
	return text
}

// quotedURL matches a URL as net/http's errors have it, and captures its scheme and host.
var quotedURL = regexp.MustCompile(`"(https?://)(?:[^"/?@]*@)?([^"/?]*)[^"]*"`)

// explain makes the text of a failure one short line that is fit for a log.
// Keys may also be in the server's URL or arguments.
func (s Server) explain(text string) string {
	const head, tail = 250, 450 // a stack trace may have its cause at either end
	text = redactKeys(s.redact(quotedURL.ReplaceAllString(text, `"$1$2"`)), s.expanded)
	if text = strings.Join(strings.Fields(text), " "); len(text) > head+tail {
		text = text[:head] + " … " + text[len(text)-tail:]
	}
	return strings.ToValidUTF8(text, "")
}
