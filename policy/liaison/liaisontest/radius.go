package liaisontest

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// A radiusStream checks a reply from Radius, the one provider whose replies the broker reads.
type radiusStream struct {
	calls  *transcript
	opened map[int64]bool
	open   map[int64]radiusBlock
	done   bool
}

type radiusBlock struct{ kind, id, name string }

func checkRadiusStream(body string, allowedTools []string) error {
	lines := strings.Split(body, "\n")
	if !utf8.ValidString(body) || len(lines) > 65_536 {
		return errors.New("the stream is not UTF-8, or has more than 65536 lines")
	}
	s := radiusStream{calls: newTranscript(allowedTools), opened: map[int64]bool{}, open: map[int64]radiusBlock{}}
	for i, line := range lines {
		if err := s.line(strings.TrimSuffix(line, "\r")); err != nil {
			return fmt.Errorf("line %d of the stream: %w", i+1, err)
		}
	}
	if !s.done {
		return errors.New("the stream has no done event")
	}
	return nil
}

func (s *radiusStream) line(line string) error {
	data, isData := strings.CutPrefix(line, "data:")
	switch {
	case line == "" || startsWith(line, ":", "event:"):
		return nil
	case !isData:
		return errors.New("only comments, event and data lines are allowed")
	case s.done && strings.TrimSpace(data) == "[DONE]":
		return nil
	case s.done:
		return errors.New("only [DONE] may follow the done event")
	}
	event := parse("event", []byte(data))
	switch kind := event.get("type").oneOf("start", "done",
		"text_start", "text_delta", "text_end", "thinking_start", "thinking_delta", "thinking_end",
		"toolcall_start", "toolcall_delta", "toolcall_end"); kind {
	case "start":
		shape{"type": anything}.check(event)
	case "done":
		s.finish(event)
	default:
		block, step, _ := strings.Cut(kind, "_")
		s.blockEvent(event, block, step)
	}
	return event.err()
}

func (s *radiusStream) blockEvent(event node, kind, step string) {
	at := event.get("contentIndex")
	index := at.integer(0, 4095)
	keys := shape{"type": anything, "contentIndex": anything}
	if step == "start" {
		at.must(!s.opened[index], "opens block %d a second time", index)
		block := radiusBlock{kind: kind}
		if kind == "toolcall" {
			keys = keys.with(shape{"id": aString, "toolName": aString})
			block.id, block.name = event.get("id").text(), event.get("toolName").text()
			s.calls.call(event.get("id"), event.get("toolName"))
		}
		keys.check(event)
		s.opened[index], s.open[index] = true, block
		return
	}
	block := s.open[index]
	at.must(block.kind == kind, "is %d, which is not an open %s block", index, kind)
	if step == "delta" {
		keys.with(shape{"delta": aString}).check(event)
		return
	}
	delete(s.open, index)
	switch kind {
	case "text":
		keys.with(shape{"content": aString, "contentSignature?": aString}).check(event)
	case "thinking":
		keys.with(shape{"content": aString, "contentSignature?": aString, "redacted?": aBool}).check(event)
	case "toolcall":
		keys.with(shape{"toolCall": piCall}).check(event)
		event.get("toolCall").get("id").oneOf(block.id)
		event.get("toolCall").get("name").oneOf(block.name)
	}
}

func (s *radiusStream) finish(event node) {
	reason := oneOf("stop", "length")
	if s.calls.calls > 0 {
		reason = oneOf("toolUse")
	}
	usage := shape{"input": aCount, "output": aCount, "cacheRead?": aCount, "cacheWrite?": aCount}
	shape{"type": anything, "reason": reason, "usage": usage.check}.check(event)
	event.must(len(s.open) == 0, "comes while a block is open")
	s.done = true
}
