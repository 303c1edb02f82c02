package acp

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/markdown"
	"github.com/lode-agent/lode/provider"
)

// A view tells the editor what happens in a session, or what has happened.
type view struct {
	editor    *sdk.AgentSideConnection
	session   *lode.Session
	paths     paths
	reasoning *reasoning

	next          int  // the index of the first entry that has not been shown
	live          bool // the entries are those of the editor's own prompt
	text, thought strings.Builder
	afterText     bool // the latest update was the agent's words, which the next would run into
	calls         map[callKey]*call
	title         string
}

func (v *view) send(update sdk.SessionUpdate) {
	v.afterText = update.AgentMessageChunk != nil || v.afterText && update.ToolCall == nil && update.UserMessageChunk == nil && update.AgentThoughtChunk == nil
	v.notify(update)
}

// notify needs no lock. If it fails the connection ends, and with it the turn.
func (v *view) notify(update sdk.SessionUpdate) {
	_ = v.editor.SessionUpdate(context.Background(), sdk.SessionNotification{SessionId: sdk.SessionId(v.session.ID()), Update: update})
}

// catchUp shows the log up to its end.
func (v *view) catchUp(ctx context.Context) error {
	const entriesAtOnce = 100
	for {
		page, err := v.session.Log(ctx, lode.LogQuery{From: v.next, Limit: entriesAtOnce})
		if err != nil || len(page.Entries) == 0 {
			return err
		}
		for i := range page.Entries {
			v.entry(ctx, &page.Entries[i])
		}
	}
}

func (v *view) update(ctx context.Context, u lode.Update) {
	switch {
	case u.Entry != nil:
		v.entry(ctx, u.Entry)
	case u.Progress != nil:
		v.progress(ctx, u.Progress)
	case u.Delta.Retry != nil: // the protocol cannot take words back
		v.note(fmt.Sprintf("The model's reply failed, and is tried again: %v", u.Delta.Retry.Cause))
	default:
		v.think(u.Delta.Reasoning)
		v.say(u.Delta.Text)
	}
}

func (v *view) entry(ctx context.Context, e *lode.Entry) {
	switch e.Type {
	case lode.EntryUser:
		v.user(ctx, e)
	case lode.EntryAssistant:
		v.reply(e)
	case lode.EntryResults:
		for _, result := range e.Results {
			v.finish(ctx, callKey{id: result.ID}, result)
			delete(v.calls, callKey{id: result.ID})
		}
	case lode.EntryCall:
		for i, result := range e.Results {
			key := callKey{id: result.ID, nested: true}
			v.announce(key, e.Calls[i])
			v.finish(ctx, key, result)
			delete(v.calls, key)
		}
	case lode.EntryCompaction:
		v.note("The conversation so far was replaced by a summary.")
	case lode.EntryEvent:
		for _, result := range e.Ended {
			v.finish(ctx, callKey{id: result.ID}, result)
		}
		v.event(e)
	}
	v.next = e.Index + 1
	if v.live && e.Type == lode.EntryAssistant {
		v.status(ctx)
	}
}

func (v *view) user(ctx context.Context, e *lode.Entry) {
	if e.Origin == lode.OriginEngine { // such as why the model may not finish yet
		v.send(sdk.UpdateAgentThoughtText("lode told the model:\n\n" + markdown.Fence(e.Text) + "\n\n"))
		return
	} else if v.live {
		return // the editor shows its own prompt
	}
	blocks := append([]sdk.ContentBlock{sdk.TextBlock(e.Text)}, v.images(ctx, e.Images)...)
	for _, block := range blocks {
		v.send(sdk.SessionUpdate{UserMessageChunk: &sdk.SessionUpdateUserMessageChunk{Content: block, MessageId: v.messageID()}})
	}
}

// reply adds what a reply's pieces left out.
func (v *view) reply(e *lode.Entry) {
	if rest, ok := strings.CutPrefix(v.reasoning.take(), v.thought.String()); ok {
		v.think(rest)
	}
	if !strings.Contains(v.thought.String(), e.Commentary) {
		v.think(e.Commentary)
	}
	if !strings.HasPrefix(e.Text, v.text.String()) {
		v.text.Reset()
	}
	v.say(e.Text[v.text.Len():])
	v.endReply()
	for _, c := range e.Calls {
		v.announce(callKey{id: c.ID}, c)
	}
}

func (v *view) endReply() {
	v.text.Reset()
	v.thought.Reset()
}

func (v *view) event(e *lode.Entry) {
	switch e.Kind {
	case lode.EventRunStarted, lode.EventFinished, lode.EventQuestion, lode.EventApproval:
	case lode.EventUndone, lode.EventRedone:
		v.note(markdown.Fence(e.Detail)) // it names files, one to a line
	case lode.EventAborted, lode.EventError:
		if !v.live { // or else the answer to the prompt says so
			v.note(e.Detail)
		}
	default:
		v.note(cmp.Or(e.Detail, string(e.Kind)))
	}
}

// messageID names a message after the place that it has in the log, or will have.
func (v *view) messageID() *sdk.MessageId { return new(sdk.MessageId(strconv.Itoa(v.next))) }

func (v *view) say(text string) {
	if text == "" {
		return
	}
	chunk := text
	if v.afterText && v.text.Len() == 0 {
		chunk = "\n\n" + text
	}
	v.text.WriteString(text)
	v.send(sdk.UpdateAgentMessageText(chunk))
}

func (v *view) think(text string) {
	if text != "" {
		v.thought.WriteString(text)
		v.send(sdk.UpdateAgentThoughtText(text))
	}
}

// note says something in a paragraph of its own.
func (v *view) note(text string) {
	v.endReply()
	v.say(text)
	v.endReply()
}

func (v *view) images(ctx context.Context, images []provider.Image) (blocks []sdk.ContentBlock) {
	for _, named := range images {
		if image, err := v.session.Image(ctx, named.ID); err != nil {
			blocks = append(blocks, sdk.TextBlock(fmt.Sprintf("(an image is missing: %v)", err)))
		} else {
			blocks = append(blocks, sdk.ImageBlock(base64.StdEncoding.EncodeToString(image.Data), image.MediaType))
		}
	}
	return blocks
}

// status shows the session's title, its cost and how full its context is.
func (v *view) status(ctx context.Context) {
	status, err := v.session.Status(ctx)
	if err != nil {
		return // whatever is wrong also fails the request
	}
	if status.Title != v.title {
		v.title = status.Title
		v.send(sdk.SessionUpdate{SessionInfoUpdate: &sdk.SessionSessionInfoUpdate{Title: sdk.PatchSet(v.title)}})
	}
	if c := status.Context; c.Window > 0 {
		usage := &sdk.SessionUsageUpdate{Used: int64(c.Tokens), Size: int64(c.Window)}
		if status.Spent.USD > 0 {
			usage.Cost = &sdk.Cost{Amount: status.Spent.USD, Currency: "USD"}
		}
		v.send(sdk.SessionUpdate{UsageUpdate: usage})
	}
}
