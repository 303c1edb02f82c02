package wire

import (
	"errors"
	"regexp"
	"slices"

	"github.com/lode-agent/lode/provider"
)

// The chat templates of some open models refuse two messages from the user in a
// row, as there are after an aborted run. Their servers say so only when it happens.

var (
	errRolesAlternate = errors.New("the model wants the user and itself to take turns")
	rolesAlternate    = regexp.MustCompile(`(?i)roles must alternate`)
)

// joinUsers returns messages with each run of the user's made into one.
func joinUsers(messages []*provider.Message) (joined []*provider.Message) {
	for _, m := range messages {
		switch last := len(joined) - 1; {
		case m.Role == provider.RoleAssistant && blank(m.Text) && len(m.Calls) == 0: // it would not be sent
		case last >= 0 && m.Role == provider.RoleUser && joined[last].Role == provider.RoleUser:
			joined[last] = &provider.Message{
				Role: provider.RoleUser, Text: paragraphs(joined[last].Text, m.Text), Images: slices.Concat(joined[last].Images, m.Images),
			}
		default:
			joined = append(joined, m)
		}
	}
	return joined
}
