package repo_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/repotest"
)

// fork returns a fork of s as it is now, which has no remote to ask.
func (s *session) fork() *session {
	s.t.Helper()
	tree, err := s.Snapshot(s.t.Context())
	must(s.t, err)
	fork := &session{t: s.t, config: elsewhere(s.t, s.config)}
	fork.Checkout, err = s.Fork(s.t.Context(), fork.config, s.State(), tree)
	must(s.t, err)
	return fork
}

func elsewhere(t *testing.T, cfg repo.Config) repo.Config {
	cfg.Dir, cfg.Save = t.TempDir(), nil
	cfg.Box = sandboxtest.Box(t, filepath.Join(cfg.Dir, "checkout"))
	return cfg
}

func TestDescribeWorksAsInAClone(t *testing.T) {
	t.Parallel()
	origin := repotest.Bare(t, files{"a": "1\n"})
	origin.Git(t, "tag", "--annotate", "--message=One", "v1")
	origin.Commit(t, "Second", files{"a": "2\n"})
	origin.Git(t, "tag", "yours")
	s := start(t, origin.Source(), nil)
	describes := func(s *session) {
		t.Helper()
		equal(t, origin.Git(t, "describe")+"\n"+origin.Git(t, "describe", "--tags"), s.sh("git describe; git describe --tags"))
	}
	describes(s)

	s.restart()
	s.sh("git branch mine; git pack-refs --all; echo b >b")
	origin.Commit(t, "Third", files{"a": "3\n"})
	origin.Git(t, "tag", "--annotate", "--message=Two", "v2")
	s.publish()
	describes(s)
	s.sh("git rev-parse --verify mine")
	describes(s.fork())

	origin.Git(t, "tag", "--delete", "v1")
	origin.Git(t, "tag", "v1/final", "main~")
	s.sh("echo c >c")
	s.publish()
}

func TestALaterCloneHasTheSourcesTags(t *testing.T) {
	f := newFamily(t)
	tags := func() string {
		var out strings.Builder
		must(t, f.clone("main").Mirror().Git(t.Context(), nil, &out, "tag"))
		return out.String()
	}
	f.origin.Git(t, "tag", "--annotate", "--message=One", "v1")
	f.origin.Commit(t, "More", files{"b": "2\n"})
	f.origin.Git(t, "tag", "--annotate", "--message=Two", "v2")
	equal(t, []string{"v1\nv2\n", "v1\nv2\n"}, []string{tags(), tags()})

	f.origin.Git(t, "update-ref", "refs/heads/main", "main~")
	equal(t, "v1\n", tags())
}
