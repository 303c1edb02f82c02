package terminal

import (
	"io"
	"os"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
)

// A chat is lines that scroll away as usual and, below them, a footer that Bubble
// Tea draws again and again. This file joins the chat to its program.

// A screen is what a chat knows of its terminal.
type screen struct {
	in, out *os.File
	height  int
	reflows bool // it wraps its lines anew when its width changes

	waiting []string // lines that have yet to go above the footer
	footer  footer
	// The program leaves the cursor astray after a print, until the footer changes.
	// So every other print adds a blank to it.
	padded bool

	ticking    bool
	suspending bool
	failure    error
}

// The chat's own messages.
type (
	wakeMsg struct{} // the inbox has tasks, or lines wait
	tickMsg struct{}
)

// show runs a program until the chat ends or is suspended.
func (c *chat) show() error {
	profile := colorprofile.NoTTY
	if c.palette {
		profile = colorprofile.ANSI
	}
	c.ticking, c.suspending, c.reflows = false, false, true
	c.resize(sizeOf(c.out))
	c.footer = c.layOut()
	program := tea.NewProgram(c, tea.WithInput(keyboard{c.in, func() { c.stop(errLeft) }}), tea.WithOutput(c.out),
		tea.WithColorProfile(profile), tea.WithoutSignalHandler(), tea.WithFilter(c.printWaiting))

	done := make(chan struct{})
	defer close(done)
	c.helpers.Go(func() {
		for ended := c.ctx.Done(); ; program.Send(wakeMsg{}) {
			select {
			case <-c.inbox.ready:
			case <-ended:
				ended = nil
			case <-done:
				return
			}
		}
	})
	c.inbox.wake()
	if _, err := program.Run(); c.ctx.Err() == nil { // or else the terminal may have hung up
		return err
	}
	return nil
}

// A keyboard tells when its terminal has hung up, which a program does not.
type keyboard struct {
	*os.File
	hungUp func()
}

func (k keyboard) Read(p []byte) (int, error) {
	n, err := k.File.Read(p)
	if err != nil {
		k.hungUp()
	}
	return n, err
}

// Init implements [tea.Model].
func (c *chat) Init() tea.Cmd { return nil }

// Update implements [tea.Model].
func (c *chat) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.KeyPressMsg, tea.PasteMsg:
		if c.ctx.Err() == nil {
			c.press(msg)
		}
	case tea.WindowSizeMsg:
		c.followReflow(msg.Width)
		c.resize(msg.Width, msg.Height)
	case tea.EnvMsg:
		c.reflows = msg.Getenv("XTERM_VERSION") == "" || msg.Getenv("TMUX") != ""
	case tickMsg:
		c.ticking = false
	}
	// Keys come first, so that none answers a question which has not been shown.
	if c.inbox.drain(); c.stale {
		c.refresh()
	}
	if c.ctx.Err() != nil {
		c.say(c.draft.abandon(c.view))
	}
	c.footer = c.layOut()

	switch {
	case len(c.waiting) > 0:
		c.inbox.wake()
	case c.closing():
		return c, tea.Quit
	}
	if c.busy() && !c.ticking {
		c.ticking = true
		return c, tea.Tick(frame, func(time.Time) tea.Msg { return tickMsg{} })
	}
	return c, nil
}

func (c *chat) closing() bool { return c.suspending || c.ctx.Err() != nil }

// View implements [tea.Model].
func (c *chat) View() tea.View {
	v := tea.NewView(strings.Join(c.footer.rows, "\n"))
	if c.padded {
		v.Content += " "
	}
	v.Cursor = tea.NewCursor(c.footer.column, c.footer.row)
	return v
}

func (c *chat) resize(columns, height int) {
	c.columns, c.height = columns, height
	c.input.resize(columns, c.share())
}

// followReflow moves the cursor up by the rows that the footer gains above it when the
// terminal becomes narrower. The program does not know of those, and would leave them behind.
func (c *chat) followReflow(columns int) {
	if !c.reflows || columns >= c.columns {
		return
	}
	gained := c.footer.column / columns
	for _, row := range c.footer.rows[:c.footer.row] {
		gained += len(fold(row, columns)) - 1
	}
	if gained > 0 {
		_, _ = io.WriteString(c.out, ansi.CursorUp(gained)) // if it fails, so does the program's next write
	}
}

// say adds whole lines, which have been escaped, to what scrolls away.
func (c *chat) say(lines string) {
	for line := range strings.Lines(lines) {
		c.waiting = append(c.waiting, expandTabs(strings.TrimSuffix(line, "\n")))
	}
}

// printWaiting turns a wakeMsg into a print, in the program's own goroutine, so
// that lines keep their order and are measured against the footer as it is.
func (c *chat) printWaiting(_ tea.Model, msg tea.Msg) tea.Msg {
	if _, woken := msg.(wakeMsg); !woken || len(c.waiting) == 0 {
		return msg
	}
	var lines []string
	lines, c.waiting = fitting(c.waiting, c.columns, c.height-len(c.footer.rows))
	c.padded = !c.padded
	text := strings.Join(lines, "\n")
	if text == "" { // which would not be printed
		text = " "
	} else if c.palette { // a style that goes on in the next line must not reach the footer
		text += reset
	}
	return tea.Println(text)()
}

// fitting splits off the first lines, as many as fit in so many rows: the program
// garbles a print that scrolls its own start off the screen. It also miscounts
// the rows of a line with wide characters, so such a line is folded here. Others are
// left for the terminal to wrap, and can be copied whole.
func fitting(lines []string, columns, room int) (first, rest []string) {
	room = max(room, 1)
	for used := 0; len(lines) > 0; lines = lines[1:] {
		rows := fold(lines[0], columns)
		if len(rows) > room || len(rows) > 1 && !narrow(lines[0]) {
			lines, rows = append(rows, lines[1:]...), rows[:1]
		}
		if used += len(rows); used > room {
			break
		}
		first = append(first, lines[0])
	}
	return first, lines
}

// narrow reports whether each character of a line takes one column.
func narrow(line string) bool {
	for _, r := range ansi.Strip(line) {
		if r > '~' && cells(string(r)) != 1 {
			return false
		}
	}
	return true
}
