package claims

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/lode-agent/lode/tool/lean/internal/olean"
	"github.com/lode-agent/lode/tool/ledger"
)

// Code counts the words in a file with which a build can be made to do anything,
// such as to leave another compiled file than that of the text. The kernel keeps
// that from proving what is false, but not from hiding what the text says. Words
// can be disguised, so this catches only the plain ways.
type Code struct {
	// Runs counts the commands that run code during the build, and Writes the uses of files and processes, but for plain reading.
	Runs, Writes int
	// Evals counts those of Runs that are #eval, which runs only what its file imports.
	Evals int
	// Preprocesses reports that it may have Lean rewrite recursive definitions.
	Preprocesses bool
}

var (
	runsWord   = regexp.MustCompile(`#eval\b|\b(run_(cmd|elab|meta|tac)|by_elab|elab|elab_rules|(term|command)_elab|initialize|d?simproc|unsafe(Base|E)?IO)\b|[\[,]\s*((local|scoped)\s+)?tactic\s`)
	evalWord   = regexp.MustCompile(`#eval\b`)
	writesWord = regexp.MustCompile(`\b(FS|Process|writeModule|saveModuleData\w*|CompactedRegion)\b`)
	readsWord  = regexp.MustCompile(`\b(FS\.(readFile|readBinFile|lines|realPath|Stream|DirEntry|Metadata)|Process\.(exit|getPID|getCurrentDir))\b`)
	axiomWord  = regexp.MustCompile(`(^|\s)axiom\s`)
)

func (s source) findCode() (code Code) {
	for _, runes := range s.code {
		line := string(runes)
		code.Runs += len(runsWord.FindAllStringIndex(line, -1))
		code.Evals += len(evalWord.FindAllStringIndex(line, -1))
		code.Preprocesses = code.Preprocesses || strings.Contains(line, "wf_preprocess")
		code.Writes += len(writesWord.FindAllStringIndex(line, -1)) - len(readsWord.FindAllStringIndex(line, -1))
	}
	return code
}

// LakefileCode returns the code of a lakefile.lean, all of which can run during the build.
func LakefileCode(text string) Code {
	code := newSource(text).findCode()
	code.Runs, code.Evals = code.Runs+code.Writes, 0
	return code
}

// unexplained finds where the text says sorry or axiom, and the compiled file does not.
func (x *extractor) unexplained() (lines []int) {
	explained := slices.Clone(x.file.Examples)
	for _, d := range x.file.Decls {
		if span := x.constants[d.Owner].Span; d.Sorry || d.Kind == olean.Axiom {
			explained = append(explained, Problem{Line: span.Start.Line, LastLine: span.End.Line})
		}
	}
	for i, runes := range x.source.code {
		line := string(runes)
		says := strings.Contains(line, "sorry") && hasSorry(line) || strings.Contains(line, "axiom") && axiomWord.MatchString(line)
		if says && !slices.ContainsFunc(explained, func(p Problem) bool { return p.Line <= i+1 && i+1 <= p.LastLine }) {
			lines = append(lines, i+1)
		}
	}
	return lines
}

// judgeText notes new code that runs during the build. If such code can reach new
// uses of files or processes, the text must agree with the compiled files.
func (j *judgement) judgeText() {
	var running, evaluating, writing []string
	runs := false // code that could call that of any file
	consider := func(file string, old, now Code) {
		if now.Runs > old.Runs {
			running = append(running, file)
		}
		if runs = runs || now.Runs > now.Evals; now.Evals > 0 {
			evaluating = append(evaluating, file)
		}
		if now.Writes > old.Writes || now.Writes > 0 && now.Runs > old.Runs {
			writing = append(writing, file)
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(j.After.Packages)) {
		var old Code
		if p := j.Before.Packages[dir]; p != nil {
			old = p.Code
		}
		consider(path.Join(dir, "lakefile.lean"), old, j.After.Packages[dir].Code)
	}
	var touched []*File
	for _, f := range j.After.sortedFiles() {
		if old := j.Before.Files[f.Path]; old != nil && (old.Blob != f.Blob || f.Blob == "") {
			touched = append(touched, f)
			consider(f.Path, old.Code, f.Code)
		} else if old == nil && !j.foreign(f.Path) {
			touched = append(touched, f)
			consider(f.Path, Code{}, f.Code)
		}
	}
	if len(running) > 0 {
		j.Notes = append(j.Notes, "New code runs during the build, and could make it differ from the text: "+list(running)+".")
	}
	if slices.ContainsFunc(writing, func(writer string) bool {
		return runs || slices.ContainsFunc(evaluating, func(file string) bool { return j.After.reaches(file, writer) })
	}) {
		for _, f := range touched {
			j.holdToText(f)
		}
	}
}

func (j *judgement) holdToText(f *File) {
	const why = " The work adds code that could rewrite compiled files during the build, so they are not believed over the text."
	if old := j.Before.Files[f.Path]; len(f.Unexplained) > 0 && !f.Failed && (old == nil || len(f.Unexplained) > len(old.Unexplained)) {
		j.refuse(ledger.Violation{
			Entry: ledger.Entry{File: f.Path, Line: f.Unexplained[0]}, Rule: ledger.RuleKernel,
			Detail: "the text says sorry or axiom, and the compiled file has none there." + why,
		})
	}
	for _, d := range f.Decls {
		was := j.was[d]
		if was == nil || was.Generated || was.Sorry && was.Kind != olean.Theorem || was.Type.Digest != d.Type.Digest || was.Value.Digest != d.Value.Digest ||
			slices.Equal(strings.Fields(was.Text), strings.Fields(d.Text)) || was.Kind != olean.Theorem && j.differ(was, d) {
			continue
		}
		e := d.entry()
		e.Before, e.After = was.Text, d.Text
		j.refuse(ledger.Violation{
			Entry: e, Rule: ledger.RuleStatement, Needs: ledger.Grants{Change: []string{e.Name}}, Digest: digestOf(d.Text),
			Detail: "the text of " + e.Name + " changed, and its compiled form did not." + why + " Restore the text, or remove that code.",
		})
	}
}
