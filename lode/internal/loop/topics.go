package loop

import (
	"slices"

	"github.com/lode-agent/lode/provider"
)

// Topics are what a model need not know until one of its calls raises them. It
// is told of each once, and again if the text changes or a summary has replaced it.
type Topics interface {
	// Raised names the topics that a call makes relevant, the most general first.
	Raised(provider.Call) []string
	// Text returns what there is to say on a topic now, which may be nothing.
	Text(name string) string
}

// maxTopicBytes bounds what is said on topics at one step. The rest waits until it is raised again.
const maxTopicBytes = 128 << 10

// dueTopics returns what the model should be told of topics before its next step.
func (l *Loop) dueTopics() (due []Part) {
	if l.Topics == nil {
		return nil
	}
	h, room := l.History, min(maxTopicBytes, share(l.History.room, 4))
	var names, stale []string
	told := map[string]string{}
	for _, part := range h.updates() {
		if part.Topic {
			told[part.Name], stale = part.Text, append(stale, part.Name)
		}
	}
	for _, call := range h.lastCalls {
		names = append(names, l.Topics.Raised(call)...)
	}
	for _, name := range recentTopics(l.Log.Briefings(), room) {
		if _, still := told[name]; !still {
			names = append(names, name)
		}
	}
	if !l.topicsRead { // anyone may have changed them since the last run
		names, l.topicsRead = append(names, stale...), true
	}

	left, asked := room, map[string]bool{}
	for _, name := range names {
		if asked[name] || left <= 0 {
			continue
		}
		asked[name] = true
		if text := abridge(l.Topics.Text(name), room, "\n[… left out, as the context window is too small: read the file …]\n"); text != told[name] {
			due, left = append(due, Part{Name: name, Text: text, Topic: true}), left-len(text)
		}
	}
	return due
}

// recentTopics names those that the model was last told of, as many as fit in
// so many bytes, so that telling them again cannot undo a compaction.
func recentTopics(briefings []Briefing, bytes int) (names []string) {
	seen := map[string]bool{}
	for _, b := range slices.Backward(briefings) {
		for _, part := range slices.Backward(b.Parts) {
			if !part.Topic || seen[part.Name] {
				continue
			} else if bytes -= len(part.Text); bytes < 0 {
				return names
			}
			if seen[part.Name] = true; part.Text != "" {
				names = slices.Insert(names, 0, part.Name)
			}
		}
	}
	return names
}
