package luntest

import (
	"regexp"
	"slices"
	"strings"
)

const (
	dottedPattern = `[A-Za-z_]\w*(\.[A-Za-z_]\w*)*`
	linePattern   = `[ \t]*[^\x00-\x20][^\x00-\x08\x0a-\x1f]*`
)

var (
	nameGrammar      = newGrammar("a dotted name", 128, dottedPattern)
	moduleGrammar    = newGrammar("a module name", 256, dottedPattern)
	declGrammar      = newGrammar("a Lean name", 256, `[A-Za-z_][\w'!?]*(\.[A-Za-z_][\w'!?]*)*`)
	signatureGrammar = newGrammar("one non-blank line", 4096, linePattern)
	typeGrammar      = newGrammar("one non-blank line", 512, linePattern)
	programGrammar   = newGrammar("non-blank text, without control characters,", 65536, `[ \t\n]*[^\x00-\x20][^\x00-\x08\x0b-\x1f]*`)
	urlGrammar       = newGrammar("an https:// or file:// URL, without port or user,", 1024, `(https://[A-Za-z0-9.-]+|file://)(/[\w.-]+)+/?`)
	branchGrammar    = newGrammar("a branch name", 255, `[^\x00-\x20\x7f~^:?*[\\]+`)
	commitGrammar    = newGrammar("a full lowercase commit id", 64, `[0-9a-f]{40}|[0-9a-f]{64}`)
	pathGrammar      = newGrammar("a relative path", 512, `|[\w.-]+(/[\w.-]+)*`)
	buildIDGrammar   = newGrammar("a build id", 64, `[0-9a-f]{64}`)

	illegalBranch = regexp.MustCompile(`\.\.|@\{|//|^@$|^[-/.]|[/.]$|/\.|\.lock(/|$)`)
	dotSegment    = regexp.MustCompile(`(^|/)\.\.?(/|$)`)
)

// spec is a build request in canonical form, without its credentials.
type spec struct {
	Source    source         `json:"source"`
	Open      []string       `json:"open"`
	Functions []functionSpec `json:"functions"`
	Graphs    []graphSpec    `json:"graphs"`
}

type source struct {
	URL    string `json:"url"`
	Branch string `json:"branch"`
	Commit string `json:"commit"`
	Path   string `json:"path"`
}

type functionSpec struct {
	Name       string `json:"name"`
	Module     string `json:"module"`
	Function   string `json:"function"`
	Signature  string `json:"signature"`
	OutputType string `json:"outputType,omitempty"`
	Producer   bool   `json:"producer"`
}

type graphSpec struct {
	Name         string              `json:"name"`
	Program      string              `json:"program"`
	InputTypes   map[string]string   `json:"inputTypes"`
	Dependencies map[string][]string `json:"dependencies"`
}

func (s spec) function(name string) int {
	return slices.IndexFunc(s.Functions, func(f functionSpec) bool { return f.Name == name })
}

func (s spec) graph(name string) int {
	return slices.IndexFunc(s.Graphs, func(g graphSpec) bool { return g.Name == name })
}

func readSpec(body value, local bool) spec {
	s := spec{
		Source: readSource(body.key("source"), local),
		Open:   body.key("open").or([]any{}).texts(declGrammar),
		Graphs: []graphSpec{},
	}
	functions, graphs := body.key("functions").items(), body.key("graphs").or([]any{}).items()
	body.key("functions").must(len(functions) >= 1 && len(functions) <= 256, "have 1 to 256 entries")
	body.key("graphs").must(len(graphs) <= 64, "have at most 64 entries")
	if body.err() != nil {
		return s
	}
	for _, v := range functions {
		f := readFunction(v)
		v.key("name").must(s.function(f.Name) < 0, "be unique")
		s.Functions = append(s.Functions, f)
	}
	for _, v := range graphs {
		g := readGraph(v)
		v.key("name").must(s.graph(g.Name) < 0, "be unique")
		s.Graphs = append(s.Graphs, g)
	}
	return s
}

func readSource(v value, local bool) source {
	v.key("directory").must(!v.key("directory").given(), "be left out: this double builds commits only")
	s := source{
		URL:    readURL(v.key("url"), local),
		Branch: v.key("branch").text(branchGrammar),
		Commit: v.key("commit").text(commitGrammar),
		Path:   v.key("path").or("").text(pathGrammar),
	}
	v.key("branch").must(!illegalBranch.MatchString(s.Branch), "be a legal branch name")
	v.key("path").must(!dotSegment.MatchString(s.Path), "have no . or .. segment")
	return s
}

func readURL(v value, local bool) string {
	url := canonicalURL(v.text(urlGrammar))
	v.must(!dotSegment.MatchString(v.text(urlGrammar)), "have no . or .. segment")
	v.must(local || !strings.HasPrefix(url, "file:"), "be https outside local mode")
	host, path := splitURL(url)
	v.must(host != "github.com" || strings.Count(path, "/") == 1, "name an owner and a repository")
	return url
}

func splitURL(url string) (host, path string) {
	_, rest, _ := strings.Cut(url, "://")
	host, path, _ = strings.Cut(rest, "/")
	return host, path
}

func canonicalURL(url string) string {
	url = strings.TrimSuffix(url, "/")
	if !strings.HasPrefix(url, "https://") {
		return url
	}
	host, path := splitURL(url)
	return "https://" + strings.ToLower(host) + "/" + strings.TrimSuffix(path, ".git") + ".git"
}

func readFunction(v value) functionSpec {
	f := functionSpec{
		Name:      v.key("name").text(nameGrammar),
		Module:    v.key("module").text(moduleGrammar),
		Function:  v.key("function").text(declGrammar),
		Signature: v.key("signature").text(signatureGrammar),
		Producer:  v.key("producer").or(false).boolean(),
	}
	if pin := v.key("outputType"); pin.given() {
		f.OutputType = pin.text(typeGrammar)
	}
	return f
}

func readGraph(v value) graphSpec {
	g := graphSpec{
		Name:         v.key("name").text(nameGrammar),
		Program:      v.key("program").text(programGrammar),
		InputTypes:   map[string]string{},
		Dependencies: map[string][]string{},
	}
	for name, pin := range v.key("inputTypes").or(map[string]any{}).members() {
		pin.must(nameGrammar.matches(name), "have a dotted name as its key")
		g.InputTypes[name] = pin.text(typeGrammar)
	}
	for name, args := range v.key("dependencies").or(map[string]any{}).members() {
		args.must(nameGrammar.matches(name), "have a dotted name as its key")
		g.Dependencies[name] = args.texts(nameGrammar)
	}
	return g
}
