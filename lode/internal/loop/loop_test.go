package loop

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/tool"
)

// A world is a log in memory, and tools that stop the loop when they are told to.
type world struct {
	items     []Item
	briefings []Briefing
	stopAt    string
	trace     []string
}

var errStop = errors.New("stop")

func (w *world) Items(_ context.Context, from int) ([]Item, error) { return w.items[from:], nil }
func (w *world) Briefings() []Briefing                             { return w.briefings }
func (w *world) Image(context.Context, string) ([]byte, error)     { return nil, errors.ErrUnsupported }
func (w *world) Charge(provider.Usage, *provider.Price) error      { return nil }
func (w *world) Offered() []tool.Tool                              { return nil }
func (w *world) Parallel(string) bool                              { return false }

func (w *world) Add(item Item, sync bool) error {
	if w.items = append(w.items, item); sync {
		w.trace = append(w.trace, "sync")
	}
	return nil
}

func (w *world) Brief(b Briefing) error {
	b.Entries = len(w.items)
	w.briefings = append(w.briefings, b)
	return nil
}

func (w *world) Call(_ context.Context, b *Batch, i int) error {
	name := b.Calls[i].Name
	if name == w.stopAt {
		return errStop
	}
	w.trace = append(w.trace, name)
	b.Started[i], b.Results[i], b.Final = name == "write", new(ResultOf(b.Calls[i], tool.Result{Content: "ok"})), name == "submit"
	return nil
}

// loop returns one whose model makes these calls, a reply for each list, and then stops.
func (w *world) loop(replies ...string) *Loop {
	return &Loop{
		Log: w, Tools: w, History: new(History),
		Instructions: func(context.Context) (Instructions, error) { return Instructions{}, nil },
		BeforeStep:   func(context.Context) (bool, error) { return false, nil },
		Model: func(context.Context) (provider.Model, error) {
			w.trace = append(w.trace, "model")
			if len(replies) == 0 {
				return scripted.New(scripted.Say("done")), nil
			}
			var reply scripted.Reply
			for name := range strings.FieldsSeq(replies[0]) {
				reply.Calls = append(reply.Calls, scripted.Use(name, "{}").Calls...)
			}
			replies = replies[1:]
			return scripted.New(reply), nil
		},
	}
}

func (w *world) expect(t *testing.T, err, wantErr error, trace string) {
	t.Helper()
	if diff := cmp.Diff(trace, strings.Join(w.trace, " ")); diff != "" || !errors.Is(err, wantErr) {
		t.Errorf("got %v, want %v\n%s", err, wantErr, diff)
	}
	w.trace = nil
}

func TestOnlyTheResultsOfEffectsAreSynced(t *testing.T) {
	w := &world{items: []Item{{User: "go"}}}
	w.expect(t, w.loop("read read", "read write").Run(t.Context()), nil, "model read read model read write sync model")
}

func TestAStoppedCallIsMadeByTheNextRunAndNoOtherAgain(t *testing.T) {
	w := &world{items: []Item{{User: "go"}}, stopAt: "pay"}
	first := w.loop("write pay read")
	w.expect(t, first.Run(t.Context()), errStop, "model write")

	second := w.loop()
	w.stopAt, second.Open = "", first.Open
	w.expect(t, second.Run(t.Context()), nil, "pay read sync model")
}

func TestFeedbackProlongsARunThatACallWouldFinish(t *testing.T) {
	w := &world{items: []Item{{User: "go"}}}
	l, feedback := w.loop("submit", "submit"), "again"
	l.Finish = func(context.Context, string) (done bool, text string, _ error) {
		text, feedback = feedback, ""
		return text == "", text, nil
	}
	w.expect(t, l.Run(t.Context()), nil, "model submit sync model submit")
}

func TestAModelThatIsNeverLetFinishIsStopped(t *testing.T) {
	w := &world{items: []Item{{User: "go"}}}
	l := w.loop()
	l.Finish = func(context.Context, string) (bool, string, error) { return false, "no", nil }
	if err := l.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "tried to finish 5 times") {
		t.Errorf("got %v", err)
	}
}
