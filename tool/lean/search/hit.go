package search

import (
	"fmt"
	"strings"

	"github.com/lode-agent/lode/tool/lean/search/internal/segment"
	"github.com/lode-agent/lode/tool/lean/search/internal/term"
)

const (
	maxSignatureBytes = 1000
	maxHitSourceBytes = 8 << 10
	maxAllSourceBytes = 32 << 10
)

// hit describes a match. It copies what it takes from the segment.
func (p *plan) hit(m match, projectDir string) Hit {
	signature := m.Written
	if m.module.Unbuilt == "" {
		signature = p.scope().Signature(m.Type)
	}
	h := Hit{
		Name: strings.Clone(m.Name), Kind: strings.Clone(m.Kind), Doc: strings.Clone(m.Doc),
		Module: m.module.Name, Path: shown(projectDir, m.module.Path),
		Private: m.Private, Deprecated: m.Deprecated, Unbuilt: m.module.Unbuilt != "",
	}
	h.Signature = segment.Clip(strings.TrimSpace(h.Name+" "+signature), maxSignatureBytes)
	if m.Line > 0 {
		h.Line = new(m.Line - 1)
	}
	if !p.sees(m.module) {
		h.Import = "import " + h.Module
	}
	if format := tacticFor(m); format != "" {
		h.Tactic = fmt.Sprintf(format, h.Name)
	}
	return h
}

func tacticFor(m match) string {
	_, conclusion := m.Type.Telescope()
	switch m.use {
	case term.Direct:
		return "apply %s"
	case term.Symmetric:
		return "apply " + conclusion.Name + ".symm; apply %s"
	case term.Forward:
		return "rw [← %s]"
	case term.Rewrite:
		return "rw [%s]"
	case term.RewriteHypothesis:
		return "simp only [%s] at *"
	}
	return ""
}

// addSources gives each hit the lines of its match.
func (x *Index) addSources(result *Result, matches []match) error {
	files, err := x.ws.Box.Files()
	if err != nil {
		return err
	}
	room := maxAllSourceBytes
	for i, m := range matches {
		if room <= 0 {
			result.Notes = append(result.Notes, fmt.Sprintf("Only the first %d results have their source: ask for fewer.", i))
			break
		}
		text, err := disk{files}.text(m.module.Path)
		if err != nil {
			result.Notes = append(result.Notes, fmt.Sprintf("The source of %s cannot be read: %v.", m.module.Name, reasonOf(err)))
		} else if lines := strings.Split(text, "\n"); 0 < m.First && m.First <= m.Last && m.Last <= len(lines) {
			source := strings.ToValidUTF8(strings.Join(lines[m.First-1:m.Last], "\n"), "\uFFFD")
			result.Hits[i].Source = segment.Clip(source, maxHitSourceBytes)
			room -= len(result.Hits[i].Source)
		}
	}
	return nil
}
