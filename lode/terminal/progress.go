package terminal

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
)

// An activity is what a session is busy with.
type activity struct {
	label string
	since time.Time
}

// activityAfter tells from an entry what a run does next.
func activityAfter(e lode.Entry) activity {
	a := activity{"waiting for the model", time.Now()}
	switch {
	case len(e.Calls) > 0 && e.Type == lode.EntryAssistant:
		a.label = runningLabel(e.Calls)
	case e.Type == lode.EntryAssistant:
		a.label = "checking the result"
	case e.Type == lode.EntryTask, e.Type == lode.EntryCall:
		a.label = "a sub-agent is at work"
	case e.Kind == lode.EventApproval:
		a.label = "running the calls"
	}
	return a
}

func runningLabel(calls []provider.Call) string {
	var names []string
	for _, call := range calls {
		names = append(names, call.Name)
	}
	return "running " + strings.Join(slices.Compact(names), ", ")
}

func (a activity) String() string {
	spinner, spent := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"), time.Since(a.since)
	return fmt.Sprintf("%c %s (%v)", spinner[int(spent/frame)%len(spinner)], a.label, spent.Truncate(time.Second))
}

// quick is how long work may take before it is worth showing.
const quick = time.Second

// Working shows that slow work goes on, until stop is called. It does so only
// if progress goes to a terminal, on a line that it erases again.
func (p *Printer) Working(label string) (stop func()) {
	terminal := terminalOf(p.progress)
	if terminal == nil {
		return func() {}
	}
	p.setActivity(activity{label, time.Now()})
	var drawing sync.WaitGroup
	ticker, done := time.NewTicker(frame), make(chan struct{})
	drawing.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
				p.drawActivity()
			}
		}
	})
	return sync.OnceFunc(func() {
		ticker.Stop()
		close(done)
		drawing.Wait()
		p.setActivity(activity{})
	})
}

func (p *Printer) setActivity(a activity) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.eraseActivity()
	p.activity = a
}

// preview shows a call's progress, if that goes to a terminal. Anywhere else,
// and in the other formats, results come in the log's order.
func (p *Printer) preview(progress lode.Progress) {
	if terminalOf(p.progress) == nil {
		return
	}
	p.mu.Lock()
	result := p.live.progress(progress)
	p.mu.Unlock()
	if result != nil && p.format == Progress {
		p.report(p.renderResults(*result))
	}
}

// supersede prints an entry, less what preview has printed.
func (p *Printer) supersede(e lode.Entry) {
	p.mu.Lock()
	rest := p.live.entry(e)
	p.mu.Unlock()
	if p.format == Progress {
		e = rest
	}
	p.Entry(e)
}

func (p *Printer) drawActivity() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if terminal := terminalOf(p.progress); time.Since(p.activity.since) >= quick {
		columns, _ := sizeOf(terminal)
		line := p.live.describe(p.activity).String()
		if output := p.live.lastLine(); output != "" {
			line += " │ " + output
		}
		line = clip(line, columns-1)
		_, _ = io.WriteString(terminal, "\r"+line+strings.Repeat(" ", max(p.drawn-cells(line), 0)))
		p.drawn = max(p.drawn, cells(line))
	}
}

// eraseActivity uses no escape sequence, so any terminal will do. The caller holds p.mu.
func (p *Printer) eraseActivity() {
	if p.drawn > 0 {
		const echoed = len("^C")
		terminal := terminalOf(p.progress)
		columns, _ := sizeOf(terminal)
		_, _ = io.WriteString(terminal, "\r"+strings.Repeat(" ", min(p.drawn+echoed, columns-1))+"\r")
		p.drawn = 0
	}
}
