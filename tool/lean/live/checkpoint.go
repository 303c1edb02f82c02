package live

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"
)

// A trace is Lake's record of a module's build. The plugin adds its outputs.
type trace struct {
	SchemaVersion string          `json:"schemaVersion"`
	Synthetic     bool            `json:"synthetic"`
	DepHash       string          `json:"depHash"`
	Inputs        json.RawMessage `json:"inputs"`
	Log           []logEntry      `json:"log"`
}

type logEntry struct {
	Level   string `json:"level"`
	Message string `json:"message"`
}

type checkpointParams struct {
	TextDocument documentID `json:"textDocument"`
	Olean        string     `json:"olean"`
	C            string     `json:"c"`
	Trace        trace      `json:"trace"`
}

// divergent matches the Lake settings under which a build and the server see a
// module differently, or its artifacts are not where they are expected.
var divergent = regexp.MustCompile(`\b(moreServer\w+|moreGlobalServerArgs|weakLeanArgs|needs|extraDepTargets|irDir)"?\s*:?=`)

// checkpoint has the plugin write the artifacts of a module that Lake has just
// refused to call up to date. In refusing, Lake leaves a trace with the hash
// that it expects. That is undocumented, so only Lake can say if this worked.
func (r *revision) checkpoint(ctx context.Context, module string, verdict SyncResult, unwritten watch) error {
	p, s := r.proc, r.proc.server
	if err := r.load(ctx, saveLibrary); errors.Is(err, errNoLibrary) {
		return errors.New("the plugin cannot save here: doctor says why")
	} else if err != nil {
		return err
	}
	for _, name := range []string{"lakefile.toml", "lakefile.lean"} {
		lakefile, _ := s.readFile(p.absolute(name)) // one of them is missing
		if m := divergent.FindStringSubmatch(string(lakefile.text)); m != nil {
			return fmt.Errorf("the lakefile sets %s", m[1])
		}
	}
	stem := strings.TrimSuffix(moduleFile(module), ".lean")
	params := checkpointParams{
		TextDocument: documentID{URI: r.uri, Version: r.version},
		Olean:        p.absolute(filepath.Join(".lake/build/lib/lean", stem+".olean")),
		C:            p.absolute(filepath.Join(".lake/build/ir", stem+".c")),
	}
	var err error
	if params.Trace, err = p.expectedTrace(ctx, module, strings.TrimSuffix(params.Olean, ".olean")+".trace"); err != nil {
		return err
	}
	if !strings.Contains(string(params.Trace.Inputs), `"Module.leanArgs: #[]"`) {
		return errors.New("the module has moreLeanArgs, which the server does not apply")
	}
	if params.Trace.Log, err = r.buildLog(verdict); err != nil {
		return err
	}
	s.mu.Lock()
	current := r.current() && len(unwritten.touched()) == 0
	s.mu.Unlock()
	if !current { // Lake may have hashed another text
		return errSuperseded
	}
	var written bool
	err = r.call(ctx, "$/lode/save", params, &written)
	if err == nil && !written {
		err = errors.New("the server's state is not that of a finished build")
	}
	return err
}

// expectedTrace reads what Lake left in refusing. It leaves that only beside an
// older trace, so a module that was never built is lent one for a second refusal.
func (p *process) expectedTrace(ctx context.Context, module, file string) (expected trace, _ error) {
	s := p.server
	if statOf(file) == (fileStat{}) {
		root, err := os.OpenRoot(s.ws.Root)
		if err != nil {
			return trace{}, err
		}
		defer root.Close()
		path, _ := s.inRoot(file)
		if err := s.ws.Guard.CheckWrite(path); err != nil {
			return trace{}, err
		}
		if err := errors.Join(root.MkdirAll(filepath.Dir(path), 0o750), createEmpty(root, path)); err != nil {
			return trace{}, err
		}
		defer func() { _ = root.Remove(path) }()
		if _, err := p.build(ctx, module, "--no-build"); err != nil {
			return trace{}, err
		}
	}
	left, err := s.readFile(file + ".nobuild")
	if err != nil || json.Unmarshal([]byte(left.text), &expected) != nil {
		return trace{}, errors.New("lake left no trace under .lake/build")
	}
	return expected, nil
}

func createEmpty(root *os.Root, path string) error {
	f, err := root.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return f.Close()
}

// buildLog returns what a build would have logged. Lake repeats it in later
// builds, which would otherwise lose the warning of a sorry.
func (r *revision) buildLog(verdict SyncResult) ([]logEntry, error) {
	if n := verdict.Counts; len(verdict.Diagnostics) != n.Warnings+n.Information+n.Hints {
		return nil, errors.New("the file has too many messages")
	}
	log := []logEntry{}
	path, _ := filepath.Rel(r.proc.ws.ProjectDir(), r.file) // both are absolute
	for _, d := range verdict.Diagnostics {
		level := "info"
		if d.Severity == Warning {
			level = "warning"
		}
		before, _ := r.text.lineAround(d.Range.Start)
		log = append(log, logEntry{level, fmt.Sprintf("%s:%d:%d: %s", path, d.Range.Start.Line+1, utf8.RuneCountInString(before), d.InFull())})
	}
	return log, nil
}
