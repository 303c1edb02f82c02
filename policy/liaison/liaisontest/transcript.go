package liaisontest

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A transcript checks the rules that hold in every API, as a payload is walked in order.
type transcript struct {
	allowed  []string
	declared map[string]bool
	ids      map[string]bool
	calls    int
	pending  []toolCall // those without a result yet
}

type toolCall struct {
	at       node
	id, name string // the id is empty only in Gemini
}

var toolNamePattern = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

func newTranscript(allowed []string) *transcript {
	return &transcript{allowed: allowed, declared: map[string]bool{}, ids: map[string]bool{}}
}

func tokenLimit(n node) { n.integer(1, 128_000) }

// turns is each for the messages or items of a conversation.
func turns(r rule) rule {
	return func(n node) {
		if n.must(len(n.items()) <= 2048, "has more than 2048 items") {
			each(r)(n)
		}
	}
}

func aSchema(n node) {
	n.fields()
	localSchema(n)
}

func localSchema(n node) {
	if is[[]any](n) {
		each(localSchema)(n)
	}
	fields, _ := n.value.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if field := n.get(key); key == "$ref" {
			field.must(strings.HasPrefix(field.text(), "#/"), "points outside the schema")
		} else {
			field.must(key == "$defs" || !strings.HasPrefix(key, "$"), "is not an allowed key")
			localSchema(field)
		}
	}
}

// argumentsText checks arguments that travel as a string.
func argumentsText(n node) { n.check(parse("the text", []byte(n.text())).err()) }

// function is a tool's declaration, in all APIs but Messages.
func (t *transcript) function() shape {
	return shape{"name": t.declare, "description?": aString, "parameters": aSchema, "strict?": onlyFalse}
}

func (t *transcript) toolName(n node) string {
	name := n.matching(toolNamePattern)
	n.must(slices.Contains(t.allowed, name), "is %q, but the warrant is bound to the tools %q", name, t.allowed)
	return name
}

func (t *transcript) declare(n node) {
	name := t.toolName(n)
	n.must(!t.declared[name], "declares %q a second time", name)
	t.declared[name] = true
	n.must(len(t.declared) <= 128, "declares more than 128 tools")
}

func (t *transcript) call(id, name node) {
	c := toolCall{at: name, name: t.toolName(name)}
	if id.present {
		c.id = id.sized(256)
		id.must(!t.ids[c.id], "repeats the call id %q", c.id)
		t.ids[c.id] = true
	}
	t.calls++
	name.must(t.calls <= 4096, "makes more than 4096 calls")
	t.pending = append(t.pending, c)
}

// result answers the call with that id, and returns the name of its tool.
func (t *transcript) result(id node) string {
	wanted := id.sized(256)
	i := slices.IndexFunc(t.pending, func(c toolCall) bool { return c.id == wanted })
	if !id.must(i >= 0, "is %q, but no such call awaits a result", wanted) {
		return ""
	}
	name := t.pending[i].name
	t.pending = slices.Delete(t.pending, i, i+1)
	return name
}

// namedResult is result for the APIs in which a result also names its tool, and may lack an id.
func (t *transcript) namedResult(id, name node) {
	tool := name.text()
	if id.present {
		called := t.result(id)
		name.must(tool == called, "is %q, but the call was to %q", tool, called)
		return
	}
	before := len(t.pending)
	t.pending = slices.DeleteFunc(t.pending, func(c toolCall) bool { return c.name == tool })
	matched := before - len(t.pending)
	id.must(matched == 1, "is missing, and %d calls to %q await a result", matched, tool)
}

func (t *transcript) finish() {
	for _, c := range t.pending {
		c.at.must(false, "starts a call that has no result")
	}
}
