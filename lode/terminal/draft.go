package terminal

import "strings"

// A draft is the reply that is being streamed. It is escaped and styled a line at a
// time, so it does not matter where the pieces were cut.
type draft struct {
	text     []byte
	shown    int // the bytes that markdown has had, as whole lines
	markdown markdown
}

// add returns the lines that a piece completes.
func (d *draft) add(v view, piece string) string {
	d.text = append(d.text, piece...)
	last := strings.LastIndexByte(piece, '\n')
	if last < 0 {
		return ""
	}
	from := d.shown
	d.shown = len(d.text) - len(piece) + last + 1
	return d.markdown.add(v, string(d.text[from:d.shown]))
}

// preview returns the end of what has yet to be shown, less what may be half of a character or of a CRLF.
func (d *draft) preview(v view) string {
	rest := d.text[max(d.shown, len(d.text)-maxStyled):]
	m := d.markdown
	return m.add(v, strings.TrimSuffix(strings.ToValidUTF8(string(rest), ""), "\r")) + m.flush(v)
}

// finish returns what of the whole reply has not been shown, and empties the draft.
func (d *draft) finish(v view, reply string) string {
	rest := d.markdown.add(v, strings.TrimPrefix(reply, string(d.text[:d.shown]))) + d.markdown.flush(v)
	*d = draft{}
	return rest
}

// abandon is finish for a reply that will never be whole.
func (d *draft) abandon(v view) string { return d.finish(v, string(d.text)) }
