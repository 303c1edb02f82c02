package providertest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"

	"github.com/lode-agent/lode/provider"
)

// A request is the form in which the shared rules see every format.
type request struct {
	Conversation         // the parameters only
	blocks       []block // tools, system prompt, messages

	family     family
	thinks     bool
	shows      bool // the text of reasoning is sent
	showsNotes bool // and that of Claude's notes before calls
	dropsStale bool // reasoning whose prefix has changed is dropped, not refused
	sumsWindow bool // the reply's limit counts against the context window
	noUsage    bool // a stream does not report usage
	stored     bool // reasoning is kept by the server, not sent encrypted

	words   wording
	refusal *Refusal // the first

	kept          int
	dropped       []dropped
	lastSignature string // of those kept
}

// A family is the models that treat reasoning alike.
type family int

const (
	otherFamily family = iota
	claudeFamily
	openAIFamily
	geminiFamily
	deepSeekFamily
)

const (
	user      = provider.RoleUser
	assistant = provider.RoleAssistant
	tool      = provider.RoleTool

	system provider.Role = "system"
)

type kind int

const (
	textBlock kind = iota
	thinkingBlock
	callBlock
	resultBlock
	toolBlock  // a tool's definition
	mediaBlock // an image, or such as a document
)

// A block is the smallest piece of content.
type block struct {
	kind    kind
	role    provider.Role
	id      string // of a call, also on its result
	name    string // of a tool
	text    string // or the JSON of arguments, a definition or media
	isError bool

	rawImages []json.RawMessage // as the request has them
	images    []Image

	signature      string
	item           string // its id in Responses
	breakpoint     bool
	message, index int // where the request has it
}

func (b block) size() int {
	if b.kind == callBlock {
		return len(b.name) + len(b.text)
	}
	return len(b.text) + len(b.images)*imageTokens*bytesPerToken
}

func size(blocks []block) (n int) {
	for _, b := range blocks {
		n += b.size()
	}
	return n
}

const bytesPerToken = 4

func tokens(bytes int) int { return (bytes + bytesPerToken - 1) / bytesPerToken }

// A digest stands for a sequence of blocks.
type digest [sha256.Size]byte

// with returns the digest of the sequence with b's content at its end.
func (d digest) with(b block) digest {
	if b.kind == callBlock {
		b.text = canonical([]byte(b.text))
	}
	for _, image := range b.images {
		b.text += fmt.Sprintf(" %x", sha256.Sum256(image.Data))
	}
	return sha256.Sum256(fmt.Appendf(d[:], "%d %s %q %q %t %s", b.kind, b.role, b.id, b.name, b.isError, b.text))
}

// commonPrefix returns the blocks with which both a and b begin.
func commonPrefix(a, b []block) []block {
	n := 0
	for n < min(len(a), len(b)) && a[n].signature == b[n].signature && (digest{}).with(a[n]) == (digest{}).with(b[n]) {
		n++
	}
	return b[:n]
}

func (r *request) add(b block) { r.blocks = append(r.blocks, b) }

func (r *request) forcesTool() bool {
	return r.ToolChoice != "" && r.ToolChoice != "auto" && r.ToolChoice != "none"
}

var versionPattern = regexp.MustCompile(`(?:claude(?:-[a-z]+)?|gpt|gemini)-(\d)(?:[-.](\d))?\b`)

// version returns the version in the model's name in tenths, such as 46 for
// claude-opus-4-6. A name without one counts as 5.5.
func (r *request) version() int {
	m := versionPattern.FindStringSubmatch(r.Model)
	if m == nil {
		return 55
	}
	major, _ := strconv.Atoi(m[1])
	minor, _ := strconv.Atoi(m[2]) // zero if absent
	return 10*major + minor
}
