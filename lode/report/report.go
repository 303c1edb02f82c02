// Package report writes a bug report, in Markdown that is fit to paste in public.
//
// It sends nothing anywhere. A part that fails, hangs or panics is reported as
// such, and the others are still there.
package report

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/lode-agent/lode/lode/internal/markdown"
	"github.com/lode-agent/lode/tool/lean/incident"
	"github.com/lode-agent/lode/tool/lean/live"
)

const (
	checksWait = 45 * time.Second
	otherWait  = 5 * time.Second
	// lateWait is for a part that has been told to stop, to say what it has.
	lateWait = time.Second
)

// Sources say where a report's facts come from. Every field is optional.
type Sources struct {
	// Version is the program's.
	Version string
	// Environ is its environment: the settings to list, and the secrets to remove.
	Environ []string
	// Checks tries the machine.
	Checks func(context.Context) []Check
	// Lean has a function for each kind of host that may be keeping Lean warm.
	Lean []func(context.Context) ([]live.Overview, error)
	// Incidents has the deaths of Lean's processes.
	Incidents incident.Log
}

// A Check is what was found of one thing that lode needs.
type Check struct {
	// Verdict and Subject are a word each, and not the project's.
	Verdict, Subject string
	Detail           string
	// Public stands for Detail in a confidential report.
	Public string
}

// A Form says how much a report tells.
type Form struct {
	// Confidential leaves out all paths, names, messages and values of settings.
	// Versions, verdicts, counters and times remain.
	Confidential bool `json:"confidential,omitempty" jsonschema:"Leave out paths, file names and messages."`
}

// Markdown returns the report. Secrets are removed, URLs keep only their host, and home directories become "~".
func (s Sources) Markdown(ctx context.Context, form Form) string {
	w := writer{s, form, newRedactor(s.Environ)}
	sections := []struct {
		title string
		wait  time.Duration
		write func(context.Context) (string, error)
	}{
		{"Machine", checksWait, w.machine},
		{"Settings", otherWait, w.settings},
		{"Lean", otherWait, w.lean},
		{"Incidents", otherWait, w.incidents},
	}
	texts := make([]string, len(sections))
	var writing sync.WaitGroup
	for i, section := range sections {
		writing.Go(func() {
			text, err := within(ctx, section.wait, section.write)
			if err != nil {
				text += "not complete" + w.private(": "+err.Error()) + "\n"
			} else if text == "" {
				text = "none"
			}
			texts[i] = fmt.Sprintf("\n## %s\n\n%s\n", section.title, markdown.Fence(w.clean(text)))
		})
	}
	writing.Wait()
	return fmt.Sprintf("## What happened\n\n(The command, what you expected, and what you got.)\n\n## Version\n\nlode %s, %s, %s/%s, %d CPUs\n%s",
		s.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), strings.Join(texts, ""))
}

// within gives up on work that does not heed its context, which then goes on by itself.
func within(ctx context.Context, wait time.Duration, work func(context.Context) (string, error)) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, wait, fmt.Errorf("no answer within %v", wait))
	defer cancel()
	type outcome struct {
		text string
		err  error
	}
	done := make(chan outcome, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- outcome{err: fmt.Errorf("panic: %v", cause)}
			}
		}()
		text, err := work(ctx)
		done <- outcome{text, err}
	}()
	select {
	case o := <-done:
		return o.text, o.err
	case <-ctx.Done():
	}
	select {
	case o := <-done:
		return o.text, cmp.Or(o.err, context.Cause(ctx))
	case <-time.After(lateWait):
		return "", context.Cause(ctx)
	}
}
