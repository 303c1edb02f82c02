package lode

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/lode-agent/lode/provider"
)

// A briefing records what the model was told beside the log, so that every
// later request, in any process, starts with the same bytes. It is either a
// system prompt, or changes to it that the model gets as a message.
type briefing struct {
	Entries int `json:"entries"` // the length of the log when it was given
	// Basis is set for a system prompt: the digest of the agent and tools that it is for.
	Basis string       `json:"basis,omitzero"`
	Parts []promptPart `json:"parts"`
}

func basisOf(agent string, tools []Tool) string {
	digest := sha256.New()
	fmt.Fprintf(digest, "%q", agent)
	for _, t := range tools {
		fmt.Fprintf(digest, "%q%q%s", t.Name(), t.Description(), t.Schema())
	}
	return hex.EncodeToString(digest.Sum(nil)[:16])
}

// fixPrompt gives the run the session's system prompt, with the tools of this
// moment. If they are not those that it was written for, no cache or signature
// survives anyway, and it is written afresh.
func (r *run) fixPrompt(ctx context.Context) (err error) {
	tools := r.door.offered()
	if r.prompt.offers(tools) {
		return nil
	}
	if r.current, err = r.promptParts(ctx); err != nil {
		return err
	}
	_, briefings := r.told()
	r.system = briefing{}
	for _, b := range briefings {
		if b.Basis != "" {
			r.system = b
		}
	}
	if basis := basisOf(r.door.agent.Name, tools); r.system.Basis != basis {
		r.system = briefing{Basis: basis, Parts: r.current}
		err = r.brief(r.system)
	}
	r.prompt = newPrompt(r.system.Parts, tools, r.door.kit.workspace != nil)
	return err
}

// updateHistory brings the conversation up to the end of the log, and tells the
// model what is no longer as it was told. A compaction can make that due again.
func (r *run) updateHistory(w window) error {
	h := &r.history
	if h.room != w.room { // so results are shortened otherwise
		*h = history{room: w.room}
	}
	h.catchUp(r.told())
	if n := len(h.messages); n > 0 && h.messages[n-1].Role == provider.RoleAssistant { // which current models refuse to continue
		if err := r.record(userEntry("lode was interrupted just after your last reply. Go on."), true); err != nil {
			return err
		}
		h.catchUp(r.told())
	}
	changes := changedParts(slices.Concat(r.system.Parts, h.updates()), r.current)
	if len(changes) > 0 {
		if err := r.brief(briefing{Parts: changes}); err != nil {
			return err
		}
		h.catchUp(r.told())
	}
	return nil
}

// brief needs no sync of its own: it matters only once a reply follows it.
func (r *resident) brief(b briefing) error {
	return r.update(func(t *transaction) error {
		b.Entries = t.meta.Entries
		t.keepHead, t.lazy, t.notes = true, true, []note{{Briefing: &b}}
		return nil
	})
}

// told returns all that the conversation is made from.
func (r *resident) told() ([]Entry, []briefing) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.entries, r.briefings
}

// changedParts returns what to say to one who was told these parts, in this
// order, for them to know the current ones.
func changedParts(told, current []promptPart) (changes []promptPart) {
	textOf := func(parts []promptPart, name string) string {
		for _, part := range slices.Backward(parts) {
			if part.Name == name {
				return part.Text
			}
		}
		return ""
	}
	for _, part := range slices.Concat(current, told) {
		text := textOf(current, part.Name)
		if text != textOf(told, part.Name) && !slices.Contains(changes, promptPart{part.Name, text}) {
			changes = append(changes, promptPart{part.Name, text})
		}
	}
	return changes
}

// updateText words changes for the model.
func updateText(changes []promptPart) string {
	var b strings.Builder
	b.WriteString("This has changed, and replaces what you were told on each subject.")
	for _, part := range changes {
		fmt.Fprintf(&b, "\n\n[%s]\n%s", part.Name, cmp.Or(part.Text, "These no longer apply."))
	}
	return b.String()
}
