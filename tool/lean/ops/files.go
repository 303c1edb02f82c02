package ops

import (
	"context"
	"slices"

	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/lean/live"
)

type syncArgs struct {
	file
	Severities []live.Severity `json:"severities,omitempty" validate:"dive,oneof=error warning information hint" jsonschema_description:"Which diagnostics to list: error, warning, information, hint. All by default. All are counted."`
	Details    bool            `json:"details,omitempty" jsonschema_description:"Also show the long state that a failed grind prints."`
}

type syncResult struct {
	live.SyncResult
	// Omitted counts the diagnostics that were left off the end to fit the result.
	Omitted int `json:"omitted,omitempty"`
}

func (a syncArgs) show(verdict live.SyncResult) syncResult {
	for i, d := range verdict.Diagnostics {
		if a.Details {
			verdict.Diagnostics[i].Message = d.InFull()
		}
	}
	return fitted(verdict)
}

// fitted shortens the list of diagnostics, errors last, until the verdict fits in a result with room to spare.
func fitted(verdict live.SyncResult) syncResult {
	result := syncResult{SyncResult: verdict}
	for len(result.Diagnostics) > 0 {
		if content, _ := encode(result); len(content) <= tool.MaxContent*3/4 { // op reports a failure to encode
			break
		}
		slices.SortStableFunc(result.Diagnostics, live.ByGravity)
		result.Diagnostics = result.Diagnostics[:len(result.Diagnostics)/2]
		result.Omitted = len(verdict.Diagnostics) - len(result.Diagnostics)
	}
	return result
}

type saveArgs struct {
	file
	Close bool `json:"close,omitempty" jsonschema_description:"Close the file once it is saved."`
}

type saveResult struct {
	live.SaveResult
	Sync   syncResult `json:"sync"`
	Closed bool       `json:"closed"`
}

type closeResult struct {
	Closed bool `json:"closed"`
}

func fileTools(s *live.Server) []tool.Tool {
	return []tool.Tool{
		op("lean_sync", "Check a file as it is on disk, and list its diagnostics. Call it after each edit. "+
			"ready means no errors; counts.sorries says whether anything is still unproved.",
			func(ctx context.Context, in syncArgs) (syncResult, error) {
				verdict, err := s.Sync(ctx, in.Path, in.Severities...)
				return in.show(verdict), err
			}),
		op("lean_update", "Have Lean start on a file as it is on disk, without waiting. Returns its version.",
			func(ctx context.Context, in file) (live.UpdateResult, error) { return s.Update(ctx, in.Path) }),
		op("lean_refresh", "Check a file in a new worker, with its imports loaded anew. Ends its handles.",
			func(ctx context.Context, in syncArgs) (syncResult, error) {
				verdict, err := s.Refresh(ctx, in.Path, in.Severities...)
				return in.show(verdict), err
			}),
		op("lean_save", "Bring an error-free file's build artifacts up to date, if possible without checking it again. "+
			"Its importers then open quickly. It is no substitute for a full build.",
			func(ctx context.Context, in saveArgs) (saveResult, error) {
				saved, err := s.Save(ctx, in.Path)
				result := saveResult{SaveResult: saved, Sync: fitted(saved.Sync)}
				if err == nil && saved.Saved && in.Close {
					result.Closed, err = s.CloseFile(ctx, in.Path)
				}
				return result, err
			}),
		op("lean_close", "End a file's worker, even one that is stuck. Ends its handles.",
			func(ctx context.Context, in file) (closeResult, error) {
				closed, err := s.CloseFile(ctx, in.Path)
				return closeResult{closed}, err
			}),
	}
}
