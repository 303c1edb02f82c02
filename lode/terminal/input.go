package terminal

import (
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/rivo/uniseg"
)

// An input is the message that is being typed, and those sent before it.
//
// A text area changes tabs, drops control characters and is slow with much text, yet
// a paste must be sent as it is. So it holds stand-ins for such characters,
// and a label for a long paste.
type input struct {
	area   textarea.Model
	pastes []string // pairs of a label and its text

	history  []string
	back     int    // how far back in history the text is from
	unsent   string // the text from before that
	recalled string // the text as it came from there
}

func newInput() input {
	area := textarea.New()
	area.SetStyles(textarea.Styles{})
	area.SetVirtualCursor(false)
	area.ShowLineNumbers, area.DynamicHeight, area.MaxWidth, area.MaxContentHeight = false, true, 0, math.MaxInt
	area.SetPromptFunc(cells(prompt), func(at textarea.PromptInfo) string {
		if at.LineNumber == 0 {
			return prompt
		}
		return ""
	})
	keys := &area.KeyMap
	keys.InsertNewline.SetKeys("ctrl+j", "alt+enter", "shift+enter")
	keys.Paste.Unbind() // these two would start a program to reach the clipboard
	keys.CopySelection.Unbind()
	area.Focus()
	return input{area: area}
}

func (in *input) resize(columns, height int) {
	in.area.MaxHeight = height
	in.area.SetWidth(columns)
	in.settle()
}

// settle scrolls to the cursor, which a text area does only when it gets a message.
func (in *input) settle() { in.area, _ = in.area.Update(nil) }

func (in *input) empty() bool { return in.area.Length() == 0 }

// text returns the message.
func (in *input) text() string {
	return strings.NewReplacer(in.pastes...).Replace(strings.Map(original, in.area.Value()))
}

func (in *input) set(value string) {
	in.area.SetValue(value)
	in.settle()
}

// sent moves the text to the history.
func (in *input) sent() {
	in.history, in.back = append(in.history, in.area.Value()), 0
	in.set("")
}

func (in *input) paste(text string) {
	const mostBytes, mostLines = 4096, 40
	lines := strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
	if len(text) > mostBytes || lines > mostLines || strings.ContainsFunc(text, isStandIn) {
		label := fmt.Sprintf("[paste %d: %s, %s]", len(in.pastes)/2+1, count(lines, "line"), byteSize(int64(len(text))))
		in.pastes, text = append(in.pastes, label, text), label
	}
	in.area, _ = in.area.Update(tea.PasteMsg{Content: strings.Map(standIn, text)})
}

func (in *input) press(key tea.KeyPressMsg) {
	at := in.area.LineInfo()
	browsing := in.browsing()
	switch name := key.String(); {
	case (name == "up" || name == "ctrl+p") && (browsing || in.area.Line() == 0 && at.RowOffset == 0):
		in.recall(in.back + 1)
	case (name == "down" || name == "ctrl+n") && (browsing || in.area.Line() == in.area.LineCount()-1 && at.RowOffset == at.Height-1):
		in.recall(in.back - 1)
	case name == "tab":
		in.paste("\t")
	case name == "backspace" && in.area.Column() > 0 && !in.area.HasSelection(): // a text area would take off only an accent
		var last string
		for characters := uniseg.NewGraphemes(in.beforeCursor()); characters.Next(); {
			last = characters.Str()
		}
		in.erase(last)
	default:
		key.Text = strings.Map(standIn, key.Text)
		in.area, _ = in.area.Update(key)
	}
}

// browsing reports whether the text is one from the history, as it was.
func (in *input) browsing() bool { return in.back > 0 && in.area.Value() == in.recalled }

func (in *input) recall(back int) {
	if back < 0 || back > len(in.history) {
		return
	}
	if in.back == 0 {
		in.unsent = in.area.Value()
	}
	if in.back, in.recalled = back, in.unsent; back > 0 {
		in.recalled = in.history[len(in.history)-back]
	}
	in.set(in.recalled)
}

// beforeCursor returns the cursor's line up to it.
func (in *input) beforeCursor() string {
	line := strings.Split(in.area.Value(), "\n")[in.area.Line()]
	return string([]rune(line)[:in.area.Column()])
}

// erase removes the end of what is before the cursor.
func (in *input) erase(end string) {
	for to := in.area.Column() - utf8.RuneCountInString(end); in.area.Column() > max(to, 0); {
		in.area, _ = in.area.Update(tea.KeyPressMsg{Code: tea.KeyBackspace})
	}
}

// layOut returns the rows that are in view, and the cursor's place in them.
func (in *input) layOut() (rows []string, row, column int) {
	for line := range strings.SplitSeq(ansi.Strip(in.area.View()), "\n") {
		rows = append(rows, strings.TrimRight(strings.Map(picture, line), " "))
	}
	cursor := in.area.Cursor()
	return rows, min(max(cursor.Y, 0), len(rows)-1), cursor.X
}

// The stand-ins are in the last plane, which is for private use.
const standInPlane = 0x100000

func needsStandIn(r rune) bool {
	return r != '\n' && r <= utf8.RuneError && (r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Bidi_Control))
}

func isStandIn(r rune) bool { return r >= standInPlane && needsStandIn(r-standInPlane) }

func standIn(r rune) rune {
	if needsStandIn(r) {
		return r + standInPlane
	}
	return r
}

func original(r rune) rune {
	if isStandIn(r) {
		return r - standInPlane
	}
	return r
}

// picture shows a stand-in, in the one column that it has.
func picture(r rune) rune {
	switch c := original(r); {
	case c == r:
		return r
	case c == '\t':
		return ' '
	case c < ' ':
		return '␀' + c
	}
	return utf8.RuneError
}
