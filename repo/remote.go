package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/policy/egress"
	"github.com/lode-agent/lode/repo/internal/git"
)

// A Remote moves commits between a [Mirror] and its [Mirror.Source]. It need
// not speak git: one that works through an API can write and read the mirror's
// objects with [Mirror.Git], and have commit ids of its own.
type Remote interface {
	// Fetch brings the head of the branch into m. Known is the head that the
	// checkout is based on, and is zero the first time. A Remote that makes up
	// local commits returns known if the branch has not moved, and otherwise
	// gives the new commit known.Local as its parent.
	Fetch(ctx context.Context, m *Mirror, known Head) (Head, error)

	// Push puts commit, whose only parent is onto.Local, on the branch, provided
	// that the branch is still exactly at onto. The new head's Local is commit.
	// An error need not say whether the commit landed: the caller fetches to see.
	// A Remote without history wraps [ErrUnconfirmed] if it may have.
	Push(ctx context.Context, m *Mirror, onto Head, commit string) (Head, error)
}

// A Finder is a [Remote] with commit ids of its own that can look behind the
// head of the branch, for a push whose reply was lost.
type Finder interface {
	// Find returns the remote's id of a commit that follows its commit onto,
	// and has exactly the files of the mirror's commit; or "" if it sees none.
	Find(ctx context.Context, m *Mirror, onto, commit string) (string, error)
}

// A Head is the newest commit of a remote's branch.
type Head struct {
	Branch string
	// Commit is the remote's id for it.
	Commit string
	// Local is a commit in the mirror with the same files. With plain git it is Commit.
	Local string
	// Note is added to the [Publication] that this head confirms.
	Note string
}

// GitOptions says how git authenticates. The zero value reaches local
// repositories and public https ones.
type GitOptions struct {
	// Token returns the password for an https source. It is called for each
	// fetch and push, and its result is offered to the source's host alone.
	Token func(context.Context) (policy.Secret, error)
	// Username goes with Token. Empty means "x-access-token".
	Username string
	// CAFile names a PEM file of the authorities to trust for https.
	CAFile string
	// Environ, if not nil, is a user's environment, as from [os.Environ]. Fetch
	// and push then use that user's git configuration, credential helpers,
	// proxies and ssh agent, and submodules may be on any server. Of that
	// configuration, the working tree follows only the ignore rules and attributes.
	Environ []string

	// UntrustedSource is for a source that someone else has named. Git then
	// connects only to the addresses that Dialer accepts, at each fetch and push
	// and after each redirect. That always holds of a submodule on another host.
	UntrustedSource bool
	// Dialer judges those addresses. By default it accepts the public ones.
	Dialer egress.Dialer
}

// Git returns the [Remote] for anything that the git program can reach: a bare
// repository, a working clone, https and ssh.
func Git(opts GitOptions) Remote { return gitRemote{opts: opts} }

const fetchedRef = "refs/fetched"

type gitRemote struct {
	opts    GitOptions
	trusted egress.Hosts // whose addresses are not judged
}

func (g gitRemote) Fetch(ctx context.Context, m *Mirror, known Head) (Head, error) {
	copied := make(chan error)
	go func() { copied <- g.copyUserSettings(ctx, m) }()
	head, err := g.fetchHead(ctx, m, known)
	if err := cmp.Or(err, <-copied); err != nil {
		return Head{}, err
	}
	// A checkout that was rebuilt, or made before submodules were fetched, lacks those of its base.
	if known.Local != "" && known.Local != head.Local {
		if err := g.fetchSubmodules(ctx, m, known.Local); err != nil {
			return Head{}, err
		}
	}
	return head, g.fetchSubmodules(ctx, m, head.Local)
}

func (g gitRemote) fetchHead(ctx context.Context, m *Mirror, known Head) (Head, error) {
	if m.source.URL == Hosted {
		return Head{}, fmt.Errorf("%s: %w: this program runs no hub", Hosted, ErrNotRepository)
	}
	branch := m.source.Branch
	if branch == "" {
		var err error
		if branch, err = g.defaultBranch(ctx, m); err != nil {
			return Head{}, err
		}
	}
	head, err := m.ShareFetch(ctx, branch, func() (Head, error) { return g.fetchBranch(ctx, m, branch) })
	if err != nil || known == (Head{}) {
		return head, err
	}
	if clone, ok := g.workingClone(m); ok {
		return clone.waiting(ctx, head)
	}
	return head, nil
}

func (g gitRemote) Push(ctx context.Context, m *Mirror, onto Head, commit string) (Head, error) {
	if clone, ok := g.workingClone(m); ok {
		return clone.push(ctx, onto, commit)
	}
	return Head{Branch: onto.Branch, Commit: commit, Local: commit}, g.push(ctx, m, commit, onto.Branch, onto.Commit)
}

// push fast-forwards branch to commit, only from expected if that is given.
// The lease forces nothing, since commit is a child of expected; it is there
// because a plain push would also accept a rewound or deleted branch.
func (g gitRemote) push(ctx context.Context, m *Mirror, commit, branch, expected string, options ...string) error {
	ref := "refs/heads/" + branch
	args := append([]string{"push", "--quiet", "--no-signed", "--no-follow-tags", "--recurse-submodules=no"}, options...)
	if expected != "" {
		args = append(args, "--force-with-lease="+ref+":"+expected)
	}
	args = append(args, "--", address(m.source), commit+":"+ref)
	// Git waits a tenth of a second for another pusher's lock, which a busy server outlasts.
	const maxAttempts = 8
	for attempt := 1; ; attempt++ {
		_, err := g.connect(ctx, m, args...)
		if err == nil || attempt == maxAttempts || !strings.Contains(err.Error(), ".lock': File exists") {
			return err
		}
	}
}

// fetchBranch also brings the tags that point into the branch's history.
func (g gitRemote) fetchBranch(ctx context.Context, m *Mirror, branch string) (Head, error) {
	args := []string{"fetch", "--quiet", "--no-prune", "--no-recurse-submodules", "--no-auto-maintenance", "--update-shallow",
		"--", address(m.source), "+refs/heads/" + branch + ":" + fetchedRef}
	_, err := g.connect(ctx, m, args...)
	if failure, ok := errors.AsType[*git.Error](err); ok && strings.Contains(failure.Stderr, "refs/tags/") {
		// A tag that cannot be stored, as v1/x beside an earlier v1, must not hold up the branch.
		_, err = g.connect(ctx, m, slices.Insert(args, 1, "--no-tags")...)
	}
	if failure, ok := errors.AsType[*git.Error](err); ok && strings.Contains(failure.Stderr, "couldn't find remote ref") {
		return Head{}, g.missingBranch(ctx, m, branch)
	} else if err != nil {
		return Head{}, err
	}
	if err := m.packTags(ctx); err != nil {
		return Head{}, err
	}
	fetched, err := os.ReadFile(filepath.Join(m.dir, "FETCH_HEAD"))
	commit, _, _ := strings.Cut(string(fetched), "\t")
	return Head{Branch: branch, Commit: commit, Local: commit}, err
}

var (
	symbolicHead = regexp.MustCompile(`(?m)^ref: refs/heads/(.+)\tHEAD$`)
	listedBranch = regexp.MustCompile(`(?m)\trefs/heads/(.+)$`)
)

func (g gitRemote) defaultBranch(ctx context.Context, m *Mirror) (string, error) {
	out, err := g.connect(ctx, m, "ls-remote", "--symref", "--", address(m.source), "HEAD")
	if err != nil {
		return "", err
	}
	match := symbolicHead.FindStringSubmatch(out)
	if match == nil {
		return "", g.missingBranch(ctx, m, "")
	}
	return match[1], checkBranch(match[1])
}

// missingBranch explains why branch, or the default if that is empty, was not found.
func (g gitRemote) missingBranch(ctx context.Context, m *Mirror, branch string) error {
	where := address(m.source)
	out, err := g.connect(ctx, m, "ls-remote", "--heads", "--", where)
	if err != nil {
		return err
	}
	var names []string
	for _, match := range listedBranch.FindAllStringSubmatch(out, -1) {
		names = append(names, match[1])
	}
	switch {
	case len(names) == 0:
		return fmt.Errorf("%s: %w on any branch: make a first commit there", where, ErrEmptyRepository)
	case branch == "":
		return fmt.Errorf("%s: %w: its HEAD is detached or names no branch; choose one of %s", where, ErrNoBranch, list(names))
	}
	return fmt.Errorf("%s: %w %q: create it, or choose one of %s", where, ErrNoBranch, branch, list(names))
}

// connect runs a git subcommand that talks to the source.
func (g gitRemote) connect(ctx context.Context, m *Mirror, args ...string) (string, error) {
	cmd := m.command(args...)
	cmd.Env = append(git.Env(g.opts.Environ), "GIT_DIR=.")
	cmd.Config = []string{"core.hooksPath=/dev/null"}
	if m.cloning {
		cmd.Config = append(cmd.Config, "core.fsync=loose-object") // not refs, or every tag would wait for the disk
	}
	if g.opts.CAFile != "" {
		file, err := filepath.Abs(g.opts.CAFile)
		if err != nil {
			return "", err
		}
		cmd.Env = append(cmd.Env, "GIT_SSL_CAINFO="+file)
	}
	var token policy.Secret
	if strings.HasPrefix(m.source.URL, "https://") && g.opts.Token != nil {
		var err error
		if token, err = g.opts.Token(ctx); err != nil {
			return "", fmt.Errorf("get the token for %s: %w", m.source.URL, err)
		}
		if err := cmd.OfferToken(m.source.URL, g.opts.Username, token); err != nil {
			return "", err
		}
	}
	out, err := g.output(ctx, cmd, m.source.URL)
	if failure, ok := errors.AsType[*git.Error](err); ok {
		failure.Stderr = token.Redact(failure.Stderr)
		return "", explain(address(m.source), failure)
	}
	return out, err
}

var (
	saysNotRepository = regexp.MustCompile(`does not appear to be a git repository|repository '.*' not found|is this a git repository`)
	saysBadToken      = regexp.MustCompile(`Authentication failed|could not read (Username|Password)|returned error: 40[13]`)
	saysBadKey        = regexp.MustCompile(`Permission denied \(`)
)

// explain replaces git's account of the commonest failures by the cause and the fix.
func explain(where string, failure *git.Error) error {
	switch {
	case strings.Contains(failure.Stderr, "[remote rejected]"): // a hook's words are its own
		return failure
	case saysNotRepository.MatchString(failure.Stderr):
		return fmt.Errorf("%s: %w: check the path or URL, and that you may read it", where, ErrNotRepository)
	case saysBadToken.MatchString(failure.Stderr):
		return fmt.Errorf("%s: %w: give a token or git credentials that may read and write this repository", where, ErrAccessDenied)
	case saysBadKey.MatchString(failure.Stderr):
		return fmt.Errorf("%s: %w: load a key that this host accepts with ssh-add", where, ErrAccessDenied)
	case strings.Contains(failure.Stderr, "Host key verification failed"):
		return fmt.Errorf("%s: the host's ssh key is unknown or has changed: connect once with ssh to check it", where)
	case strings.Contains(failure.Stderr, "lazy fetching disabled"):
		return fmt.Errorf("%s is a partial clone, which lacks some of its history: give the URL of its origin instead", where)
	case strings.Contains(failure.Stderr, "mismatched algorithms"):
		return fmt.Errorf("%s: SHA-256 repositories are not supported", where)
	}
	return failure
}

// address is what git is given to reach s.
func address(s Source) string {
	if dir, ok := s.LocalDir(); ok {
		return dir
	}
	return s.URL
}
