package repo_test

import (
	"io"
	"strings"
	"testing"

	"github.com/lode-agent/lode/repo/repotest"
)

func TestReadBlobs(t *testing.T) {
	t.Parallel()
	origin := repotest.Bare(t, files{"long": "12345\n678", "empty": "", "short": "x\n"})
	mirror := start(t, origin.Source(), plainGit()).Mirror()
	ids := strings.Fields(origin.Git(t, "rev-parse", "main:long", "main:empty", "main:short"))

	var starts []string
	keepStart := func(_ int, content io.Reader) error {
		start, err := io.ReadAll(io.LimitReader(content, 3))
		starts = append(starts, string(start))
		return err
	}
	must(t, mirror.ReadBlobs(t.Context(), nil, keepStart))
	must(t, mirror.ReadBlobs(t.Context(), ids, keepStart))
	equal(t, []string{"123", "", "x\n"}, starts)

	for _, missing := range []string{strings.Repeat("1", 40), strings.Repeat("0", 40), strings.Repeat("a", 40)} {
		if err := mirror.ReadBlobs(t.Context(), []string{missing}, keepStart); err == nil || !strings.Contains(err.Error(), missing) {
			t.Errorf("reading the missing blob %s: %v", missing, err)
		}
	}
}
