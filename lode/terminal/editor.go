package terminal

import (
	"slices"
	"unicode"
)

// An editor is the message that is being typed, and those sent before it.
type editor struct {
	text   []rune
	cursor int

	history []string
	back    int    // how far back in history the text is from
	unsent  string // the text from before that
}

func (e *editor) String() string { return string(e.text) }

func (e *editor) set(text string) {
	e.text = []rune(text)
	e.cursor = len(e.text)
}

// sent moves the text to the history.
func (e *editor) sent() {
	e.history, e.back = append(e.history, e.String()), 0
	e.set("")
}

func (e *editor) press(k key) {
	switch k.action {
	case insert:
		typed := []rune(k.text)
		e.text = slices.Insert(e.text, e.cursor, typed...)
		e.cursor += len(typed)
	case left, right, wordLeft, wordRight, home, end:
		e.cursor = e.reach(k.action)
	case deleteLeft:
		e.deleteTo(left)
	case deleteRight, deleteOrLeave:
		e.deleteTo(right)
	case deleteWord:
		e.deleteTo(wordLeft)
	case deleteToHome:
		e.deleteTo(home)
	case deleteToEnd:
		e.deleteTo(end)
	case older:
		e.recall(e.back + 1)
	case newer:
		e.recall(e.back - 1)
	}
}

// reach returns where a motion takes the cursor.
func (e *editor) reach(motion action) int {
	at := e.cursor
	backOver := func(is func(rune) bool) {
		for at > 0 && is(e.text[at-1]) {
			at--
		}
	}
	onOver := func(is func(rune) bool) {
		for at < len(e.text) && is(e.text[at]) {
			at++
		}
	}
	inWord := func(r rune) bool { return !unicode.IsSpace(r) }
	inLine := func(r rune) bool { return r != '\n' }
	switch motion {
	case left:
		backOver(unicode.IsMark)
		at = max(at-1, 0)
	case right:
		at = min(at+1, len(e.text))
		onOver(unicode.IsMark)
	case wordLeft:
		backOver(unicode.IsSpace)
		backOver(inWord)
	case wordRight:
		onOver(unicode.IsSpace)
		onOver(inWord)
	case home:
		backOver(inLine)
	case end:
		onOver(inLine)
	}
	return at
}

func (e *editor) deleteTo(motion action) {
	to := e.reach(motion)
	e.text = slices.Delete(e.text, min(to, e.cursor), max(to, e.cursor))
	e.cursor = min(to, e.cursor)
}

func (e *editor) recall(back int) {
	if back < 0 || back > len(e.history) {
		return
	}
	if e.back == 0 {
		e.unsent = e.String()
	}
	if e.back = back; back == 0 {
		e.set(e.unsent)
	} else {
		e.set(e.history[len(e.history)-back])
	}
}

// layout returns the text in rows of a width, and the cursor's place in them.
func (e *editor) layout(width int) (rows []string, row, column int) {
	// The blank stands for the cursor, which needs a cell too.
	before := wrap(string(e.text[:e.cursor])+" ", width)
	row = len(before) - 1
	rows = wrap(e.String()+" ", width)
	return rows, min(row, len(rows)-1), cells(before[row]) - 1
}
