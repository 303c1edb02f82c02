package loop

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lode-agent/lode/provider"
)

// History is the conversation as the model sees it. It follows the log, item
// by item, and never goes back: a message, once made, keeps its encoding.
//
// It also mends what the log may hold but a provider would refuse, such as a
// call without a result. The log itself stays as it is.
type History struct {
	room        int  // the tokens that the model's window has for it, or zero for any number
	showsImages bool // the model takes them
	hasImages   bool // some message may have one

	file      string // for the spool, or empty
	spool     *provider.Spool
	forgotten int // how many of the messages are only there

	next      int // the index of the first item not yet seen
	briefings int // how many have been seen
	turns     int // replies in the whole log

	messages []*provider.Message
	spans    []span // one for each message
	summary  string // what messages[0] holds, if there has been a compaction

	ids  map[string]bool // of every call so far
	open []provider.Call // the last reply's calls as logged, until their results come

	lastCalls []provider.Call // of the last reply

	news string // what lode has to say once those have come

	// The context's size is measured tokens, as of the last reply that reported
	// its usage, plus the bytes that came after.
	tokens, bytes int
	floor         int // the first measurement after the latest compaction

	tasks       []task
	expectsTask bool
}

// A task is the first message of a run.
type task struct {
	index int
	text  string
}

// A span places a message in the log.
type span struct {
	index  int
	bytes  int
	notice *news // if the message is lode's own
}

// news are the changes to the system prompt that a notice tells of, if any.
type news struct {
	updates []Part
}

func (h *History) catchUp(ctx context.Context, log Log) error {
	items, err := log.Items(ctx, h.next)
	if err != nil {
		return err
	}
	if h.forgotten > 0 && slices.ContainsFunc(items, func(item Item) bool { return item.Summary != nil || item.Clear }) {
		return h.recall(ctx, log)
	}
	briefings := log.Briefings()
	for ; ; items, h.next = items[1:], h.next+1 {
		for ; h.briefings < len(briefings) && briefings[h.briefings].Entries <= h.next; h.briefings++ {
			if b := briefings[h.briefings]; b.Basis == "" {
				h.closeCalls(nil)
				h.tell(updateText(b.Parts), b.Parts)
			}
		}
		if len(items) == 0 {
			return nil
		}
		h.take(items[0])
	}
}

func (h *History) take(item Item) {
	switch {
	case item.User != "":
		h.closeCalls(nil)
		h.add(&provider.Message{Role: provider.RoleUser, Text: item.User, Images: item.Images})
		if h.expectsTask {
			h.tasks, h.expectsTask = append(h.tasks, task{h.next, item.User}), false
		}
	case item.Reply != nil:
		h.closeCalls(nil)
		h.addReply(item.Reply)
	case item.Results != nil:
		h.closeCalls(item.Results)
	case item.Summary != nil:
		h.fold(item.Summary)
	case item.Clear:
		fresh := h.empty()
		fresh.next, fresh.briefings, fresh.turns, fresh.ids = h.next, h.briefings, h.turns, h.ids
		*h = fresh
	case item.Drop != 0:
		h.drop(item.Drop)
	case item.News != "":
		h.news = strings.TrimSpace(h.news + "\n" + item.News)
		h.tellNews()
	case item.NewTask:
		h.expectsTask = true
	}
}

func (h *History) add(m *provider.Message) {
	h.admitImages(m)
	imagesOf(m, func(*[]provider.Image, *string) { h.hasImages = true })
	size := sizeOf(m)
	h.messages, h.spans = append(h.messages, m), append(h.spans, span{index: h.next, bytes: size})
	h.bytes += size
}

// tell adds lode's own words at the end, but leaves the user the last word.
func (h *History) tell(text string, updates []Part) {
	notice := &provider.Message{Role: provider.RoleUser, Text: "<notice from=\"lode\">\n" + text + "\n</notice>"}
	at, index := len(h.messages), h.next-1 // it goes with what came before, if there is a cut at the next entry
	if at >= h.firstCut() && h.messages[at-1].Role == provider.RoleUser && h.spans[at-1].notice == nil {
		at, index = at-1, h.spans[at-1].index
	}
	h.messages = slices.Insert(slices.Clip(h.messages), at, notice) // a request that failed may still have the old list
	h.spans = slices.Insert(h.spans, at, span{index: index, bytes: sizeOf(notice), notice: &news{updates}})
	h.bytes += sizeOf(notice)
}

// tellNews passes on an event, once no call awaits its result.
func (h *History) tellNews() {
	if len(h.open) == 0 && h.news != "" {
		h.tell(h.news, nil)
		h.news = ""
	}
}

// updates returns the changes to the system prompt that the conversation still tells of, in order.
func (h *History) updates() (parts []Part) {
	for i := range h.spans {
		if notice := h.spans[i].notice; notice != nil {
			parts = append(parts, notice.updates...)
		}
	}
	return parts
}

func (h *History) addReply(e *Reply) {
	calls := h.identify(e.Calls)
	if h.ids == nil {
		h.ids = make(map[string]bool)
	}
	for _, call := range calls {
		h.ids[call.ID] = true
	}
	h.add(&provider.Message{Role: provider.RoleAssistant, Text: e.Text, Calls: calls, Model: e.Model, Replay: e.Replay})
	h.open, h.lastCalls = e.Calls, e.Calls
	h.turns++
	if e.Usage.Total() == e.Usage.Output { // the input was not counted
		return
	}
	h.tokens, h.bytes = e.Usage.Total(), 0
	if size := h.spans[len(h.spans)-1].bytes; e.Replay == nil || size == 0 { // its reasoning does not go back
		h.tokens, h.bytes = h.tokens-e.Usage.Output, size
	}
	if h.summary != "" {
		h.floor = cmp.Or(h.floor, h.tokens)
	}
}

// identify returns the next reply's calls, each with an id that no other has.
// A replacement depends only on the call's place in the log.
func (h *History) identify(calls []provider.Call) []provider.Call {
	calls = slices.Clone(calls)
	for i := range calls {
		taken := func(id string) bool {
			return id == "" || h.ids[id] || slices.ContainsFunc(calls[:i], func(c provider.Call) bool { return c.ID == id })
		}
		for n := 0; taken(calls[i].ID); n++ {
			calls[i].ID = fmt.Sprintf("lode_%d_%d_%d", h.turns, i, n)
		}
	}
	return calls
}

// closeCalls gives each open call exactly one result, and drops those of no call.
func (h *History) closeCalls(logged []provider.Result) {
	if len(h.open) == 0 {
		return
	}
	logged = slices.Clone(logged)
	calls := h.messages[len(h.messages)-1].Calls
	results := make([]provider.Result, len(calls))
	for i, call := range calls {
		results[i] = UnknownResult(call)
		if at := slices.IndexFunc(logged, func(r provider.Result) bool { return r.ID == h.open[i].ID }); at >= 0 {
			results[i].Content, results[i].IsError, results[i].Images = logged[at].Content, logged[at].IsError, logged[at].Images
			logged = slices.Delete(logged, at, at+1)
		}
	}
	h.open = nil
	shorten(results, share(h.room, 3))
	h.add(&provider.Message{Role: provider.RoleTool, Results: results})
	h.tellNews()
}

// shorten cuts the longest results until all fit in limit bytes. Otherwise a
// small window would be compacted before the model had seen them.
func shorten(results []provider.Result, limit int) {
	const gap = "\n[… left out, as the context window is too small for all of it: ask for a smaller part …]\n"
	bySize := make([]*provider.Result, len(results))
	for i := range results {
		bySize[i] = &results[i]
	}
	slices.SortStableFunc(bySize, func(a, b *provider.Result) int { return len(a.Content) - len(b.Content) })
	for i, result := range bySize {
		result.Content = abridge(result.Content, max(limit/(len(bySize)-i), 2*len(gap)), gap)
		limit -= len(result.Content)
	}
}

// fold replaces the messages before a compaction's cut with its summary.
func (h *History) fold(compaction *Summary) {
	h.closeCalls(nil)
	kept := 0
	for kept < len(h.spans) && (h.spans[kept].index < compaction.FirstKept || h.messages[kept].Role == provider.RoleTool) {
		kept++
	}
	var tasks []string
	for _, task := range h.tasks {
		if task.index < compaction.FirstKept {
			tasks = append(tasks, task.text)
		}
	}
	summary := &provider.Message{Role: provider.RoleUser, Text: summaryMessage(compaction.Text, tasks, h.room)}
	h.messages = slices.Concat([]*provider.Message{summary}, h.messages[kept:])
	h.spans = slices.Concat([]span{{index: -1, bytes: sizeOf(summary)}}, h.spans[kept:])
	h.summary, h.spool = compaction.Text, nil
	h.hasImages = h.images(len(h.messages)).count > 0
	h.tokens, h.floor, h.bytes = 0, 0, h.bytesFrom(0) // the last usage counted what is now gone
}

func (h *History) bytesFrom(message int) (size int) {
	for _, s := range h.spans[message:] {
		size += s.bytes
	}
	return size
}

// estimate returns about how many tokens a request with the conversation takes.
func (h *History) estimate(w window) int {
	return cmp.Or(h.tokens, w.prompt) + h.bytes/bytesPerCodeToken
}

// sizeOf returns about how many bytes of a request m takes. Reasoning with
// nothing beside it is not sent.
func sizeOf(m *provider.Message) int {
	const resultOverhead = 32
	size := len(m.Text)
	for _, call := range m.Calls {
		size += len(call.Name) + len(call.Arguments)
	}
	for _, result := range m.Results {
		size += resultOverhead + len(result.Content)
	}
	imagesOf(m, func(images *[]provider.Image, _ *string) {
		for _, image := range *images {
			size += imageTokens(image) * bytesPerCodeToken
		}
	})
	if m.Replay != nil && size > 0 {
		for _, item := range m.Replay.Items {
			size += len(item)
		}
	}
	return size
}
