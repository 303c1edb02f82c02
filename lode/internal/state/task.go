package state

import (
	"context"
	"encoding/json"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/lode-agent/lode/lode/internal/store"
)

// A session's task is its first message.

const maxTitleRunes = 200

// TitleOf returns the start of a task, on one line.
func TitleOf(task string) string {
	for _, attached := range []string{"\n\n<attached name=", "\n\n<mentioned-files>"} { // files that an editor or the terminal added
		task, _, _ = strings.Cut(task, attached)
	}
	var title []rune
	for word := range strings.FieldsSeq(task) {
		if len(title) > 0 {
			title = append(title, ' ')
		}
		if title = append(title, []rune(Clip(word, utf8.UTFMax*(maxTitleRunes+1)))...); len(title) > maxTitleRunes {
			return string(title[:maxTitleRunes-1]) + "…"
		}
	}
	return string(title)
}

// Clip returns the start of text: at most so many bytes, and no part of a character.
func Clip(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return strings.ToValidUTF8(text[:bytes], "")
}

// ReadTask returns all the words of the task that has this title.
func ReadTask(ctx context.Context, from store.Store, id, title string) (string, error) {
	if !strings.HasSuffix(title, "…") {
		return title, nil
	}
	return firstMessage(ctx, from, id, func(text string) bool { return TitleOf(text) == title })
}

// firstMessage returns the first that fits, of those in the log or queued for it.
func firstMessage(ctx context.Context, from store.Store, id string, fits func(string) bool) (string, error) {
	for record, err := range store.Selective(from).ReadOutline(ctx, id, 0) {
		var r struct {
			Type         EntryType
			Text, Queued string
		}
		if err == nil {
			err = json.Unmarshal(record.Data, &r)
		}
		switch {
		case err != nil:
			return "", err
		case r.Type == EntryUser && fits(r.Text):
			return r.Text, nil
		case r.Queued != "" && fits(r.Queued):
			return r.Queued, nil
		}
	}
	return "", nil
}

// Backfill finds the title and the time of a session whose head is from before heads had them.
func (m *Meta) Backfill(ctx context.Context, from store.Store, head store.Head) error {
	if m.Updated != 0 {
		return nil
	}
	task, err := firstMessage(ctx, from, head.ID, func(string) bool { return true })
	if err != nil {
		return err
	}
	last, err := ReadEntries(ctx, from, head.ID, max(0, head.Entries-1), head.Entries)
	m.Title, m.Updated = TitleOf(task), time.UnixMilli(m.Created).UnixMicro()
	if len(last) > 0 {
		m.Updated = last[0].Time.UnixMicro()
	}
	return err
}
