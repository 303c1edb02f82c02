package live

import (
	"cmp"
	"slices"

	"github.com/lode-agent/lode/tool/lean/internal/brief"
)

// The messages of the language server protocol, as far as they are used.

type initializeParams struct {
	RootURI      string   `json:"rootUri"`
	Capabilities struct{} `json:"capabilities"`
}

type documentID struct {
	URI     string `json:"uri"`
	Version int    `json:"version,omitempty"`
}

type documentItem struct {
	URI        string `json:"uri"`
	LanguageID string `json:"languageId"`
	Version    int    `json:"version"`
	Text       string `json:"text"`
}

type didOpenParams struct {
	TextDocument        documentItem `json:"textDocument"`
	DependencyBuildMode string       `json:"dependencyBuildMode"`
}

type contentChange struct {
	Text string `json:"text"`
}

type didChangeParams struct {
	TextDocument   documentID      `json:"textDocument"`
	ContentChanges []contentChange `json:"contentChanges"`
}

type documentParams struct {
	TextDocument documentID `json:"textDocument"`
}

type positionParams struct {
	TextDocument documentID `json:"textDocument"`
	Position     Position   `json:"position"`
}

type progressParams struct {
	TextDocument documentID
	Processing   []struct {
		Range Range
		Kind  int
	}
}

type publishParams struct {
	documentID
	IsIncremental bool
	Diagnostics   []wireDiagnostic
}

type wireDiagnostic struct {
	Range     Range // cut to one line
	FullRange Range
	Severity  int
	Message   string
	LeanTags  []int
}

// severities is in the order of the protocol's numbers, which start at 1.
var severities = []Severity{Error, Warning, Information, Hint}

func (s Severity) compare(other Severity) int {
	return slices.Index(severities, s) - slices.Index(severities, other)
}

func (w wireDiagnostic) diagnostic() Diagnostic {
	const unsolvedGoals = 1
	d := Diagnostic{Severity: Error, Range: cmp.Or(w.FullRange, w.Range), Unsolved: slices.Contains(w.LeanTags, unsolvedGoals)}
	if w.Severity >= 1 && w.Severity <= len(severities) {
		d.Severity = severities[w.Severity-1]
	}
	if d.Message = w.Message; d.Severity == Error {
		d.Message, d.Details = brief.SplitDetails(w.Message)
	}
	d.Message, d.Details = clip(d.Message), clip(d.Details)
	return d
}
