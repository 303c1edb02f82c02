package live

import (
	"context"

	"github.com/lode-agent/lode/tool/lean/incident"
)

// An Overview is what a bug report needs to know of a [Server].
type Overview struct {
	Root  string     `json:"root"`
	Stats Stats      `json:"stats"`
	Files []OpenFile `json:"files"`
}

// Overview starts nothing, and does not count as a call.
func (s *Server) Overview(ctx context.Context) Overview {
	stats, _ := s.Stats(ctx) // neither can fail
	files, _ := s.OpenFiles(ctx)
	return Overview{Root: s.ws.ProjectDir(), Stats: stats, Files: files}
}

// died records that a process has ended by itself. The caller may hold the lock.
func (s *Server) died(kind incident.Kind, file, output string) {
	if err := s.opts.Incidents.Record(incident.Incident{Kind: kind, Root: s.ws.ProjectDir(), File: file, Output: output}); err != nil {
		s.opts.Logger.Warn("an incident could not be recorded", "error", err)
	}
}
