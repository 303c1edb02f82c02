package loop

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"unique"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/tool"
)

// A Briefing records what the model was told beside the log, so that every
// later request, in any process, starts with the same bytes. It is either a
// system prompt, or changes to it that the model gets as a message.
type Briefing struct {
	Entries int `json:"entries"` // the length of the log when it was given
	// Basis is set for a system prompt: the digest of the agent and tools that it is for.
	Basis string `json:"basis,omitzero"`
	Parts []Part `json:"parts"`
}

func basisOf(agent string, tools []tool.Tool) string {
	digest := sha256.New()
	fmt.Fprintf(digest, "%q", agent)
	for _, t := range tools {
		fmt.Fprintf(digest, "%q%q%s", t.Name(), t.Description(), t.Schema())
	}
	return hex.EncodeToString(digest.Sum(nil)[:16])
}

// fixPrompt gives the run the conversation's system prompt, with the tools of
// this moment. If they are not those that it was written for, no cache or
// signature survives anyway, and it is written afresh.
func (l *Loop) fixPrompt(ctx context.Context) error {
	tools := l.Tools.Offered()
	if l.prompt.offers(tools) {
		return nil
	}
	now, err := l.Instructions(ctx)
	if err != nil {
		return err
	}
	for i := range now.Parts {
		now.Parts[i].Text = l.share(now.Parts[i].Text)
	}
	l.current, l.system = now.Parts, Briefing{}
	for _, b := range l.Log.Briefings() {
		if b.Basis != "" {
			l.system = b
		}
	}
	basis := basisOf(now.Agent, tools)
	if l.system.Basis != basis {
		l.system = Briefing{Basis: basis, Parts: now.Parts}
		err = l.Log.Brief(l.system)
	}
	l.prompt = newPrompt(l.system.Parts, l.Definitions.of(basis, tools), now.NameTools)
	l.prompt.system = l.share(l.prompt.system)
	return err
}

// share returns the copy of text that other loops have too.
func (l *Loop) share(text string) string {
	l.shared = append(l.shared, unique.Make(text))
	return l.shared[len(l.shared)-1].Value()
}

// updateHistory brings the conversation up to the end of the log, and tells the
// model what is no longer as it was told. A compaction can make that due again.
func (l *Loop) updateHistory(ctx context.Context, w window) error {
	h := l.History
	err := l.readHistory(ctx, w)
	if n := len(h.messages); err == nil && n > 0 && h.messages[n-1].Role == provider.RoleAssistant { // which current models refuse to continue
		err = cmp.Or(l.Log.Add(Item{User: "lode was interrupted just after your last reply. Go on."}, false), h.catchUp(ctx, l.Log))
	}
	told := slices.DeleteFunc(slices.Concat(l.system.Parts, h.updates()), func(part Part) bool { return part.Topic })
	if changes := append(changedParts(told, l.current), l.dueTopics()...); err == nil && len(changes) > 0 {
		err = cmp.Or(l.Log.Brief(Briefing{Parts: changes}), h.catchUp(ctx, l.Log))
	}
	return err
}

// readHistory brings the conversation up to the end of the log, and adds nothing to that.
func (l *Loop) readHistory(ctx context.Context, w window) error {
	h := l.History
	if h.room != w.room || h.showsImages != w.model.Images { // so messages are made otherwise
		*h = History{room: w.room, showsImages: w.model.Images, file: h.file}
	}
	return h.catchUp(ctx, l.Log)
}

// changedParts returns what to say to one who was told these parts, in this
// order, for them to know the current ones.
func changedParts(told, current []Part) (changes []Part) {
	textOf := func(parts []Part, name string) string {
		for _, part := range slices.Backward(parts) {
			if part.Name == name {
				return part.Text
			}
		}
		return ""
	}
	for _, part := range slices.Concat(current, told) {
		text := textOf(current, part.Name)
		if text != textOf(told, part.Name) && !slices.Contains(changes, Part{Name: part.Name, Text: text}) {
			changes = append(changes, Part{Name: part.Name, Text: text})
		}
	}
	return changes
}

// updateText words changes for the model.
func updateText(changes []Part) string {
	var b strings.Builder
	b.WriteString("This has changed, and replaces what you were told on each subject.")
	for _, part := range changes {
		fmt.Fprintf(&b, "\n\n[%s]\n%s", part.Name, cmp.Or(part.Text, "These no longer apply."))
	}
	return b.String()
}
