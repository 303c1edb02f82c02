package terminal

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/lode-agent/lode/tool/workspace"
)

// A menu offers what could complete the word before the cursor: a file after @, or a command.
type menu struct {
	word    string
	choices []completion
	chosen  int

	files   []string // of the project, as of the last time that an @ was typed
	listing bool
}

type completion struct{ word, help string }

func (m *menu) open() bool { return len(m.choices) > 0 }

var (
	partialMention = regexp.MustCompile(`(?:^|[\s(])(@(?:"[^"]*|[^\s"]*))$`)
	partialCommand = regexp.MustCompile(`^/[a-z]*$`)
)

// suggest follows a change to the input.
func (c *chat) suggest() {
	m, word := &c.menu, ""
	if before := c.input.beforeCursor(); partialCommand.MatchString(before) && before == c.input.text() {
		word = before
	} else if found := partialMention.FindStringSubmatch(before); found != nil && c.status.Dir != "" {
		word = found[1]
	}
	if word == m.word {
		return
	}
	if strings.HasPrefix(word, "@") && !strings.HasPrefix(m.word, "@") {
		c.listFiles()
	}
	m.word = word
	m.fill()
}

// listFiles does not wait, since a large project takes a while.
func (c *chat) listFiles() {
	if c.menu.listing {
		return
	}
	c.menu.listing = true
	dir := projectDir(c.status)
	c.helpers.Go(func() {
		files, err := workspace.Files(c.ctx, dir)
		c.inbox.add(func() {
			c.complain(err)
			if c.menu.listing = false; !slices.Equal(files, c.menu.files) {
				c.menu.files = files
				c.menu.fill()
			}
		})
	})
}

func (m *menu) fill() {
	m.choices, m.chosen = nil, 0
	if typed, ok := strings.CutPrefix(m.word, "@"); ok {
		for _, name := range matching(m.files, strings.TrimPrefix(typed, `"`)) {
			m.choices = append(m.choices, completion{word: asMention(name)})
		}
		return
	}
	for _, cmd := range commands() {
		if m.word != "" && strings.HasPrefix(cmd.name, m.word) {
			m.choices = append(m.choices, completion{cmd.name, cmd.help})
		}
	}
}

// matching returns the best few of the files whose paths have the typed text in them, in any
// case. First come those that start with it, then those whose names do, and the shorter before the longer.
func matching(files []string, typed string) []string {
	const most = 50
	typed = strings.ToLower(strings.TrimPrefix(typed, "./"))
	var ranks [3][]string
	for _, name := range files {
		switch lower := strings.ToLower(name); {
		case strings.HasPrefix(lower, typed):
			ranks[0] = append(ranks[0], name)
		case strings.HasPrefix(path.Base(lower), typed):
			ranks[1] = append(ranks[1], name)
		case strings.Contains(lower, typed):
			ranks[2] = append(ranks[2], name)
		}
	}
	for _, names := range ranks {
		slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	}
	all := slices.Concat(ranks[:]...)
	return all[:min(len(all), most)]
}

// steerMenu reports whether the key was for the menu. Enter is not, unless the user has moved in it.
func (c *chat) steerMenu(key string) bool {
	m := &c.menu
	switch {
	case !m.open() || c.input.browsing() && key != "tab":
		return false
	case key == "down", key == "ctrl+n":
		m.chosen = (m.chosen + 1) % len(m.choices)
	case key == "up", key == "ctrl+p":
		m.chosen = (m.chosen + len(m.choices) - 1) % len(m.choices)
	case key == "esc":
		m.choices = nil
	case key == "tab", key == "enter" && m.chosen > 0:
		c.input.erase(m.word)
		c.input.paste(m.choices[m.chosen].word + " ")
		c.suggest()
	default:
		return false
	}
	return true
}

// layOut returns at most so many rows, with the chosen one among them.
func (m *menu) layOut(v view, height int) (rows []string) {
	top := max(m.chosen+1-height, 0)
	for i, choice := range m.choices[top:min(top+height, len(m.choices))] {
		text := choice.word
		if choice.help != "" {
			text += strings.Repeat(" ", max(10-len(text), 1)) + choice.help
		}
		if top+i == m.chosen {
			rows = append(rows, v.row("  ▸ ", row{cyan, text + " (Tab)"}))
		} else {
			rows = append(rows, v.row("    ", row{faint, text}))
		}
	}
	return rows
}
