package wire

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"regexp"
	"slices"
	"strconv"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/models"
)

// Recent Claude models sign each piece of reasoning over the system prompt, the
// tools and the messages before it, and refuse it once any of these has changed.
// OpenAI's drop it without a word. So each reply records a digest of the bytes
// that it answered, and its reasoning goes back only after those same bytes. That
// holds whatever changed them: a compaction, other tools, a hook, or another
// version of this encoder.

// bindsReasoning takes a model that nothing is known of to be such a one behind
// a gateway. Others keep their reasoning, which some of them insist on.
func bindsReasoning(family models.Family, listed bool) bool {
	switch family.Maker {
	case "anthropic", "openai":
		return family.Version == 0 || family.Version >= 50
	case "":
		return !listed
	default:
		return false
	}
}

// A prefix is a digest of the start of a request. It is stored, so it must be
// the same in every process. It guards against accidents only: the server has
// the last word.
type prefix uint64

func prefixOf(data []byte) prefix {
	sum := sha256.Sum256(data)
	return prefix(binary.BigEndian.Uint64(sum[:]))
}

// then returns the digest of p's bytes followed by next's, by one round of FNV.
func (p prefix) then(next prefix) prefix {
	const prime = 0x100000001b3
	return p*prime ^ next
}

func (p prefix) String() string { return strconv.FormatUint(uint64(p), 16) }

// is compares without allocating, as it is asked for every reply at every step.
func (p prefix) is(recorded string) bool {
	var digits [16]byte
	return string(strconv.AppendUint(digits[:0], uint64(p), 16)) == recorded
}

// lastReset returns the position of the first message whose reasoning no server has refused.
func lastReset(messages []*provider.Message) int {
	for i, m := range slices.Backward(messages) {
		if resets(m) {
			return i
		}
	}
	return 0
}

func resets(m *provider.Message) bool { return m.Replay != nil && m.Replay.Reset }

// ErrReasoningRefused is the cause of a failure that leaving out all earlier reasoning may cure.
var ErrReasoningRefused = errors.New("the server refused the reasoning of an earlier reply")

// refusedReasoning matches how Anthropic, OpenAI and Google say so. Gateways pass their words on.
var refusedReasoning = regexp.MustCompile(`(?i)bound to a different conversation|invalid \W?(signature|data)\W? in \W?(redacted_)?thinking|` +
	`thinking.{0,80}cannot be modified|invalid_encrypted_content|encrypted content.{0,200}could not be|` +
	`thought[_ ]?signature|without its required \W?(following|reasoning)`)
