package briefing

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/lode-agent/lode/repo"
)

const (
	maxUnpublished = 100
	// listTimeout keeps a slow working tree from holding up the end of a run.
	listTimeout = 30 * time.Second
)

// Synced tells what a move of the branch has done to the working tree.
func Synced(s repo.Synced) string {
	const most = 30
	text := fmt.Sprintf("The branch has moved from %s to %s, and its new commits are merged into the working tree.", s.From, s.To)
	if len(s.Changes) > 0 {
		text += " They change " + somePaths(pathsOf(s.Changes), most) + "."
	}
	if len(s.Conflicts) > 0 {
		text += " They conflict with the unpublished work in " + somePaths(s.Conflicts, most) + ": settle the parts between <<<<<<< and >>>>>>> before publishing."
	}
	return strings.TrimSpace(text + " " + s.Note)
}

// Unpublished lists the first files whose changes are not on the branch, and words
// that for a run's last event. It works even if ctx has ended.
func Unpublished(ctx context.Context, c *repo.Checkout) (paths []string, remark string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), listTimeout)
	defer cancel()
	changes, err := c.Changes(ctx)
	if err != nil {
		return []string{"."}, fmt.Sprintf("work may be unpublished, and its files could not be listed: %.300s", err)
	} else if paths = pathsOf(changes); len(paths) == 0 {
		return nil, ""
	}
	return paths[:min(len(paths), maxUnpublished)], fmt.Sprintf("%d file(s) unpublished: %s", len(paths), somePaths(paths, 5))
}

// Changed ends a run's snapshots and lists the first files that it changed. Its last
// event has them too if the session works in place, and says if they cannot all be undone.
func Changed(ctx context.Context, s *repo.Snapshots, inPlace bool) (paths []string, remark string) {
	paths, err := s.EndRun(ctx)
	if err != nil {
		remark = fmt.Sprintf("its changes could not all be kept for an undo: %.300s", err)
	} else if inPlace && len(paths) > 0 {
		remark = fmt.Sprintf("%d file(s) changed: %s", len(paths), somePaths(paths, 5))
	}
	return paths[:min(len(paths), maxUnpublished)], remark
}

func pathsOf(changes []repo.Change) (paths []string) {
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	return paths
}

// WithRemark adds a remark, if there is one, to the detail of an event.
func WithRemark(detail, remark string) string {
	if remark == "" {
		return detail
	}
	return strings.TrimSuffix(detail, ".") + "; " + remark
}

func somePaths(paths []string, most int) string {
	if len(paths) <= most {
		return strings.Join(paths, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(paths[:most], ", "), len(paths)-most)
}
