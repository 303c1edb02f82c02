package live

import (
	"context"
	"strings"
	"unicode"
)

// RunSnippet runs commands as a file of their own, which may start with imports.
// No file is written. Snippets with the same imports share a worker, and the
// result has no path.
func (s *Server) RunSnippet(ctx context.Context, p Probe) (ProbeResult, error) {
	if err := p.validate(); err != nil {
		return ProbeResult{}, err
	}
	whole := p.text()
	start, _ := whole.commandAround(0)
	var header strings.Builder
	for _, word := range words(string(whole[:start])) {
		header.WriteString(word + " ")
	}
	// Blanks take the header's place, so that positions are those of the snippet.
	p.Text = strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return r
		}
		return ' '
	}, string(whole[:start])) + string(whole[start:])

	t := target{unsaved: s.unsaved(text(header.String() + "\n")), once: true, retryImports: true, needs: probeLibrary}
	return withRevision(ctx, s, t, func(ctx context.Context, r *revision) (ProbeResult, error) {
		verdict, err := r.wait(ctx)
		if err != nil {
			return ProbeResult{}, err
		}
		if verdict.Ready && start < len(whole) {
			return r.probe(ctx, &trial{site: r.text.commandSite(len(r.text))}, p, r.engines()...)
		}
		result := ProbeResult{Version: r.version, Success: verdict.Ready, Messages: []Message{}, Goals: []Goal{}}
		for _, d := range verdict.Diagnostics {
			result.Messages = append(result.Messages, Message{Severity: d.Severity, Text: d.Message})
		}
		return result, nil
	})
}

// unsaved returns a source that is in no file, and belongs to the project's own package.
func (s *Server) unsaved(content text) *source {
	return &source{file: s.absolute("Snippet" + digest(string(content)) + ".lean"), text: content}
}
