package lean

import (
	"bytes"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/tool/lean/internal/brief"
)

const (
	maxLineBytes    = 64 << 10
	maxMessageBytes = 256 << 10 // that are read
	maxMessageRunes = 4000      // that are shown
	maxTailBytes    = 4 << 10   // of each stream
	maxSandboxNotes = 12
	maxNoteBytes    = 1 << 10
)

var (
	jobLine     = regexp.MustCompile(`^[✔✖⚠ℹ] \[\d+/\d+\] (\(Optional\) )?\w+ (.*?)(?: \([\d.]+m?s\))?$`)
	summaryLine = regexp.MustCompile(`^(Some required (targets|builds) logged failures|Build completed|All targets up-to-date|Nothing to build)`)
	leanLine    = regexp.MustCompile(`^(.+?:\d+:\d+): (error|warning)(?:\(.*?\))?:`)
	position    = regexp.MustCompile(`^(.+?):(\d{1,9}):(\d{1,9}): ?`)
)

// findings keeps the first diagnostics of each rank and counts them all, so
// that a flood of warnings can push out neither an error nor a sorry.
type findings struct{ errors, sorries, axioms, warnings sample }

type sample struct {
	first []Diagnostic
	count int
}

func (s *sample) add(d Diagnostic) {
	if s.count++; len(s.first) < maxDiagnostics {
		s.first = append(s.first, d)
	}
}

func (s *sample) merge(t sample) {
	s.first = append(s.first, t.first...)
	s.count += t.count
}

// A logParser reads one stream of `lake build --verbose` as it is written, in
// bounded memory. Call close before reading its fields.
type logParser struct {
	findings
	tail  *sandbox.Tail
	notes []string  // what the sandbox added, such as the hosts that it refused
	onJob func(job) // may be nil
	// progress is for people who watch. It gets what Lake prints without --verbose.
	progress io.Writer
	// amend, if not nil, may change or drop each diagnostic.
	amend func(job, *Diagnostic) (keep bool)
	// leanDir is the project directory if the stream is that of lean itself,
	// which puts an absolute position before the severity.
	leanDir string

	line     []byte
	job      job
	optional bool // the job's failure does not fail the build
	failed   bool // the job has reported an error
	severity Severity
	message  *sandbox.Head // nil between diagnostics
}

// A job is one step of a build.
type job struct {
	name    string // the module, if it compiles one
	command string // the first that it ran or replayed, if any
}

// stem is the path of the job's module, without an extension.
func (j job) stem() string { return unquoteName.Replace(strings.ReplaceAll(j.name, ".", "/")) }

func (j job) couldCompile(file string) bool { return strings.HasSuffix("/"+file, "/"+j.stem()+".lean") }

func newLogParser(onJob func(job)) *logParser {
	return &logParser{tail: sandbox.NewTail(maxTailBytes), onJob: onJob, progress: io.Discard}
}

func (p *logParser) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		text, complete := bytes.CutSuffix(piece, []byte("\n"))
		p.line = append(p.line, text[:min(len(text), maxLineBytes-len(p.line))]...)
		if complete {
			p.endLine()
		}
	}
	return len(data), nil
}

func (p *logParser) close() {
	if len(p.line) > 0 {
		p.endLine()
	}
	p.endJob()
}

// onlyVerbose reports whether a line is a trace, or names a job that had nothing to build.
func onlyVerbose(line string) bool {
	isJob := strings.HasPrefix(line, "✔ [") || strings.HasPrefix(line, "ℹ [")
	return strings.HasPrefix(line, "trace: ") || isJob && !strings.Contains(line, "] Built ")
}

func (p *logParser) endLine() {
	line := strings.TrimRight(string(p.line), " \t\r")
	p.line = p.line[:0]
	if p.leanDir != "" {
		line = leanLine.ReplaceAllString(strings.TrimPrefix(line, p.leanDir+"/"), "$2: $1:")
	}

	if !onlyVerbose(line) {
		_, _ = io.WriteString(p.progress, line+"\n") // a watcher's failure is not the build's
	}
	if command, ok := strings.CutPrefix(line, "trace: .> "); ok {
		p.endMessage()
		if p.job.command == "" {
			p.job.command = command
		}
		return
	}
	if note, ok := strings.CutPrefix(line, "lode: the sandbox "); ok && len(p.notes) < maxSandboxNotes {
		p.notes = append(p.notes, "The sandbox "+note[:min(len(note), maxNoteBytes)])
		return
	}
	if !strings.HasPrefix(line, "✔ [") {
		_, _ = p.tail.Write([]byte(line + "\n"))
	}
	if m := jobLine.FindStringSubmatch(line); m != nil {
		p.endJob()
		p.job.name, p.optional = m[2], m[1] != ""
		return
	}
	switch label, text, _ := strings.Cut(line+" ", ": "); {
	case summaryLine.MatchString(line):
		p.endJob()
	case label == "error" || label == "warning":
		p.endMessage()
		p.severity, p.message = Severity(label), sandbox.NewHead(maxMessageBytes)
		p.extendMessage(strings.TrimSpace(text))
	case label == "info" || label == "trace":
		p.endMessage()
	default:
		p.extendMessage("\n" + line)
	}
}

func (p *logParser) extendMessage(text string) {
	if p.message != nil {
		_, _ = p.message.Write([]byte(text))
	}
}

func (p *logParser) endJob() {
	p.endMessage()
	if p.job.name != "" && p.onJob != nil {
		p.onJob(p.job)
	}
	p.job, p.optional, p.failed = job{}, false, false
}

func (p *logParser) endMessage() {
	if p.message == nil {
		return
	}
	text, details := brief.SplitDetails(strings.TrimSpace(p.message.String()))
	if text = brief.Text(text, maxMessageRunes); p.message.Dropped() > 0 && details == "" {
		text += " … (cut)"
	}
	p.message = nil

	d := parseDiagnostic(p.severity, text)
	keep := p.amend == nil || p.amend(p.job, &d)
	switch {
	case !keep || p.optional || p.repeatsFailure(d):
	case d.Severity == Error:
		p.failed = true
		p.errors.add(d)
	case d.IsSorry():
		p.sorries.add(d)
	default:
		p.warnings.add(d)
	}
}

// repeatsFailure reports whether d only says once more that something failed.
func (p *logParser) repeatsFailure(d Diagnostic) bool {
	return d.File == "" && (strings.HasPrefix(d.Message, "build failed") ||
		p.failed && d.Message == "Lean exited with code 1")
}

func parseDiagnostic(severity Severity, text string) Diagnostic {
	m := position.FindStringSubmatch(text)
	if m == nil {
		return Diagnostic{Severity: severity, Message: text}
	}
	line, _ := strconv.Atoi(m[2]) // at most nine digits
	column, _ := strconv.Atoi(m[3])
	file := m[1]
	for strings.HasPrefix(file, "./") {
		file = file[len("./"):]
	}
	return Diagnostic{Severity: severity, File: file, Line: line, Column: column, Message: text[len(m[0]):]}
}

// newReport sums up the streams of a build that ended as exit says.
func newReport(exit sandbox.Exit, streams ...*logParser) *Report {
	var all findings
	var tail strings.Builder
	var notes []string
	for _, p := range streams {
		notes = append(notes, p.notes...)
		all.errors.merge(p.errors)
		all.sorries.merge(p.sorries)
		all.axioms.merge(p.axioms)
		all.warnings.merge(p.warnings)
		tail.WriteString(p.tail.String())
	}

	r := &Report{Outcome: outcomeOf(exit), Notes: notes}
	if r.Outcome == Succeeded {
		all.errors = sample{} // what a program prints can look like an error; the exit code decides
	} else if !slices.ContainsFunc(all.errors.first, func(d Diagnostic) bool { return d.File != "" }) {
		r.Tail = strings.TrimSpace(tail.String())
	}
	r.Errors, r.Sorries, r.Axioms = all.errors.count, all.sorries.count, all.axioms.count
	r.Warnings = r.Sorries + r.Axioms + all.warnings.count
	r.Diagnostics = slices.Concat(all.errors.first, all.sorries.first, all.axioms.first, all.warnings.first)
	r.Diagnostics = r.Diagnostics[:min(len(r.Diagnostics), maxDiagnostics)]
	return r
}

func outcomeOf(exit sandbox.Exit) Outcome {
	switch {
	case exit.TimedOut:
		return TimedOut
	case exit.Canceled:
		return Aborted
	case exit.Code != 0:
		return Failed
	default:
		return Succeeded
	}
}
