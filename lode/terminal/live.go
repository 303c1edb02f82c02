package terminal

import (
	"slices"
	"strings"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
)

// liveCalls is what is known of calls ahead of the log: which are running, what
// they have written, and which results have been shown before their entry.
type liveCalls struct {
	asked   []provider.Call // by the latest reply
	running []runningCall
	shown   []provider.Result
}

type runningCall struct {
	provider.Call
	task   string // as in [lode.Progress]
	output string // its end
}

// keptOutput is how many bytes of a call's output are kept, which is ample for its last lines.
const keptOutput = 4096

// progress takes note of p. If p ends a call whose entry must wait for the
// reply's other calls, it returns the result, for the caller to show now.
func (l *liveCalls) progress(p lode.Progress) *provider.Result {
	i := slices.IndexFunc(l.running, func(r runningCall) bool { return r.ID == p.Call.ID && r.task == p.Task })
	if i < 0 {
		i, l.running = len(l.running), append(l.running, runningCall{Call: p.Call, task: p.Task})
	}
	switch call := &l.running[i]; p.Stage {
	case lode.CallStarted:
		call.output = "" // a call may start again after an approval
	case lode.CallOutput:
		call.output += p.Output
		call.output = call.output[max(len(call.output)-keptOutput, 0):]
	case lode.CallEnded:
		l.running = slices.Delete(l.running, i, i+1)
		if _, asked := l.askedFor(p.Call.ID); asked && p.Task == "" && p.Result != nil {
			l.shown = append(l.shown, *p.Result)
			return p.Result
		}
	}
	return nil
}

// entry takes note of e, and returns it without the results that have been shown.
func (l *liveCalls) entry(e lode.Entry) lode.Entry {
	switch e.Type {
	case lode.EntryAssistant:
		*l = liveCalls{asked: e.Calls}
	case lode.EntryResults:
		e.Results = slices.DeleteFunc(slices.Clone(e.Results), l.wasShown)
		l.running, l.shown = nil, nil
	}
	return e
}

func (l *liveCalls) wasShown(r provider.Result) bool {
	return slices.ContainsFunc(l.shown, func(shown provider.Result) bool {
		return shown.ID == r.ID && shown.Content == r.Content && shown.IsError == r.IsError
	})
}

func (l *liveCalls) askedFor(id string) (provider.Call, bool) {
	for _, call := range l.asked {
		if call.ID == id {
			return call, true
		}
	}
	return provider.Call{}, false
}

// describe returns a, labelled with the calls that are running, if any are.
func (l *liveCalls) describe(a activity) activity {
	var calls []provider.Call
	for _, r := range l.running {
		calls = append(calls, r.Call)
	}
	if calls != nil {
		a.label = runningLabel(calls)
	}
	return a
}

// lastLine returns the last line of the latest running call that has written one.
func (l *liveCalls) lastLine() string {
	for _, r := range slices.Backward(l.running) {
		if lines := r.lastLines(1); lines != nil {
			return lines[0]
		}
	}
	return ""
}

// lastLines returns up to n lines, not yet escaped. Of a line that was written
// over after a carriage return, as progress bars are, it returns the last form.
func (r runningCall) lastLines(n int) (lines []string) {
	for line := range strings.Lines(strings.TrimRight(strings.ToValidUTF8(r.output, ""), "\r\n")) {
		line = strings.TrimRight(line, "\r\n")
		lines = append(lines, line[strings.LastIndexByte(line, '\r')+1:])
	}
	return lines[max(len(lines)-n, 0):]
}
