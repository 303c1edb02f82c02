package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

var (
	syncLeanFile  = leanCall{"lean_sync", map[string]any{"path": leanFile}, `"ready":true`}
	closeLeanFile = leanCall{"lean_close", map[string]any{"path": leanFile}, `"closed":true`}

	// candidates are what an agent might try first. Some close the goal, and some fail.
	candidates = []string{
		"omega", "rfl", "simp", "decide", "assumption", "trivial", "exact h", "exact Nat.lt_succ_of_le h",
		"apply Nat.lt_succ_of_le", "simp_all", "constructor", "contradiction", "cases h", "induction a", "exact Nat.lt_add_one_of_le h", "simp [Nat.lt_succ_iff, h]",
	}
)

// probeLastLine calls lean_probe by position, which is all that the release takes.
func (r *leanRival) probeLastLine(argument string, value any) leanCall {
	line := strings.Count(r.source, "\n") - 1
	return leanCall{"lean_probe", map[string]any{"path": leanFile, "line": line, "character": 2, argument: value}, `"success":true`}
}

// marked returns the file with a number in its last proof.
func (r *leanRival) marked(n int) string {
	at := strings.LastIndex(r.source, "0 = 0")
	return fmt.Sprintf("%s%d = %[2]d%s", r.source[:at], n, r.source[at+len("0 = 0"):])
}

// firstLeanProbe gives each launch an empty state directory, so no plugin has been built.
func (b *bench) firstLeanProbe(ctx context.Context) ([]line, error) {
	ours, release, err := b.leanRivals(ctx)
	if err != nil {
		return nil, err
	}
	launch := func(r leanRival) trial {
		return func() (cost, error) {
			r.state = b.scratch()
			return r.fromLaunch(ctx, r.probeLastLine("text", "omega"))
		}
	}
	l, err := besideRelease(0.67, "Lean: launch to the first probe, with no plugin built", b.rounds, launch(*ours), launch(*release))
	return []line{l}, err
}

// warmLean measures servers that have the file checked and the plugin built.
func (b *bench) warmLean(ctx context.Context) (lines []line, _ error) {
	ours, release, err := b.leanRivals(ctx)
	if err != nil {
		return nil, err
	}
	clients := map[*leanRival]leanClient{}
	for _, r := range []*leanRival{ours, release} {
		c, err := r.launch(ctx)
		if err != nil {
			return nil, err
		}
		defer c.Close()
		// The search returns once Lean has read its index, which would slow all that follows.
		index := leanCall{"lean_workspace_symbols", map[string]any{"query": "step10_eq"}, "step10_eq"}
		if _, err := c.timed(ctx, r.probeLastLine("text", "omega"), syncLeanFile, index); err != nil {
			return nil, err
		}
		clients[r] = c
	}

	probe := func(r *leanRival) trial {
		return func() (cost, error) { return clients[r].timed(ctx, r.probeLastLine("candidates", candidates)) }
	}
	rounds := 7 * b.rounds
	edit := func(r *leanRival) trial {
		mark := rounds
		return func() (cost, error) {
			mark-- // down to the file as it was
			if err := os.WriteFile(filepath.Join(r.project, leanFile), []byte(r.marked(mark)), 0o600); err != nil {
				return cost{}, err
			}
			return clients[r].timed(ctx, syncLeanFile)
		}
	}
	reopen := func(r *leanRival) trial {
		return func() (cost, error) {
			if _, err := clients[r].timed(ctx, closeLeanFile); err != nil {
				return cost{}, err
			}
			spent, err := clients[r].timed(ctx, syncLeanFile)
			if err == nil { // Lean may still be at work, which must not slow the other's turn
				_, err = clients[r].timed(ctx, r.probeLastLine("text", "omega"))
			}
			return spent, err
		}
	}
	for _, w := range []struct {
		ratio  float64
		work   string
		rounds int
		trial  func(*leanRival) trial
	}{
		{0.5, "Lean: 16 candidates", rounds, probe},
		{1, "Lean: an edit to its diagnostics", rounds, edit},
		{0.05, "Lean: reopening an unchanged file, to its diagnostics", b.rounds, reopen},
	} {
		l, err := besideRelease(w.ratio, w.work, w.rounds, w.trial(ours), w.trial(release))
		if err != nil {
			return nil, err
		}
		lines = append(lines, l)
	}
	return lines, nil
}
