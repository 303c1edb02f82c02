package lunclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/lode-agent/lode/policy/liaison"
	"github.com/lode-agent/lode/policy/retry"
)

// maxFailedPolls is how many polls in a row may fail, each after its retries.
const maxFailedPolls = 5

var buildID = regexp.MustCompile(`^[0-9a-f]{64}$`)

// A Source names the commit to build.
type Source struct {
	// URL is https://, or file:// for a lun in local mode.
	URL    string `json:"url"`
	Branch string `json:"branch"`
	// Commit is a full id: the head of Branch or an ancestor of it.
	Commit string `json:"commit"`
	// Path is the project directory. Empty means the repository's root.
	Path string `json:"path"`
	// Credentials let lun read a private repository through liaison.
	Credentials liaison.Credentials `json:"-"`
}

// A State says how far a build has come.
type State string

// The states of a build. It is queued both before and after it is fetched.
const (
	Queued   State = "queued"
	Fetching State = "fetching"
	Building State = "building"
	Ready    State = "ready"
	Failed   State = "failed"
)

// A Build is the status of one commit compiled with one manifest.
type Build struct {
	ID          string       `json:"id"`
	State       State        `json:"state"`
	Source      Source       `json:"source"`
	Diagnostics []Diagnostic `json:"diagnostics"`
	// Error says why the build failed.
	Error string `json:"error,omitempty"`

	// The rest is set once the build is ready.
	RuntimeContract string         `json:"runtimeContract,omitempty"`
	Functions       []FunctionInfo `json:"functions,omitempty"`
	Graphs          []GraphInfo    `json:"graphs,omitempty"`
}

// Done reports whether the build is ready or has failed.
func (b *Build) Done() bool { return b.State == Ready || b.State == Failed }

// FunctionInfo describes a function that a build serves.
type FunctionInfo struct {
	Name      string `json:"name"`
	Signature string `json:"signature"`
	// Arity leaves out Unit arguments, and a producer's clock and continuation.
	Arity    int  `json:"arity"`
	Producer bool `json:"producer"`
}

// GraphInfo describes a graph that a build serves.
type GraphInfo struct {
	Name   string   `json:"name"`
	Inputs []string `json:"inputs"`
	Nodes  []Node   `json:"nodes"`
	// Sources are the nodes that read no other, and Sinks those that none reads.
	Sources []int `json:"sources"`
	Sinks   []int `json:"sinks"`
}

// A Node is an input of a graph, or one application of a function.
type Node struct {
	// ID counts from 0, in the order of the program.
	ID       int    `json:"id"`
	Input    string `json:"input,omitempty"`
	Function string `json:"function,omitempty"`
	// Args are the nodes that Function reads.
	Args []int `json:"args,omitzero"`
}

// A Diagnostic is one message from a build.
type Diagnostic struct {
	// Scope is "function", "graph", "project", "driver" (lun's own code) or "build".
	Scope string `json:"scope"`
	// Name is that of the function or graph.
	Name string `json:"name,omitempty"`
	// Severity is "error" or "warning".
	Severity string `json:"severity"`
	Message  string `json:"message"`
	File     string `json:"file,omitempty"`
	// Line counts from 1 and Column from 0. For a graph they are within its program.
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
	Hint   string `json:"hint,omitempty"`
}

// String formats d as "[scope name] location: severity: message". In place of a
// file that lun generated it names lun.json, where the mistake can be mended.
func (d Diagnostic) String() string {
	var b strings.Builder
	if d.Scope != "" {
		fmt.Fprintf(&b, "[%s] ", strings.TrimSpace(d.Scope+" "+d.Name))
	}
	switch {
	case d.Scope == "graph" && d.Line > 0:
		fmt.Fprintf(&b, "%s, program line %d:%d: ", ManifestFile, d.Line, d.Column)
	case d.Scope == "graph" || d.Scope == "function":
		b.WriteString(ManifestFile + ": ")
	case d.File != "" && d.Line > 0:
		fmt.Fprintf(&b, "%s:%d:%d: ", d.File, d.Line, d.Column)
	case d.File != "":
		b.WriteString(d.File + ": ")
	case d.Line > 0:
		fmt.Fprintf(&b, "line %d:%d: ", d.Line, d.Column)
	}
	b.WriteString(cmp.Or(d.Severity, "error") + ": " + d.Message)
	if d.Hint != "" {
		b.WriteString("\n  hint: " + d.Hint)
	}
	return b.String()
}

// Build is [Client.Submit] and then [Client.Wait]. A build that fails is a
// [Build] like any other.
func (c *Client) Build(ctx context.Context, src Source, m *Manifest) (*Build, error) {
	build, err := c.Submit(ctx, src, m)
	if err != nil || build.Done() {
		return build, err
	}
	return c.Wait(ctx, build.ID)
}

// Submit starts a build. Submitted again, a running or ready build is returned
// as it is, and a failed one starts over under the same id.
func (c *Client) Submit(ctx context.Context, src Source, m *Manifest) (*Build, error) {
	if err := m.Validate(); err != nil {
		return nil, err
	}
	type credentials struct {
		Warrant json.RawMessage `json:"warrant"`
		Account string          `json:"account"`
	}
	body := struct {
		Source struct {
			Source
			Credentials *credentials `json:"credentials,omitempty"`
		} `json:"source"`
		*Manifest
	}{Manifest: m}
	body.Source.Source = src
	r := request{path: "/v0/builds", body: &body, retry: c.opts.Retry}
	if !src.Credentials.IsZero() {
		warrant, err := src.Credentials.For(liaison.Read)
		if err != nil {
			return nil, err
		}
		body.Source.Credentials = &credentials{warrant.Reveal(), src.Credentials.Account()}
		r.warrants = []liaison.Warrant{warrant}
	}
	return c.status(ctx, r)
}

// Status returns a build as it is now.
func (c *Client) Status(ctx context.Context, id string) (*Build, error) {
	path, err := buildPath(id)
	if err != nil {
		return nil, err
	}
	return c.status(ctx, request{path: path, retry: c.opts.Retry})
}

func (c *Client) status(ctx context.Context, r request) (*Build, error) {
	var build Build
	if _, err := c.exchange(ctx, r, &build); err != nil {
		return nil, err
	}
	if !buildID.MatchString(build.ID) || build.State == "" {
		return nil, fmt.Errorf("%w: it lacks a build id or a state", ErrNoReply)
	}
	return &build, nil
}

// Wait polls a build until it is ready or has failed. It outlasts a few polls
// that fail for a passing reason. If it gives up, the build goes on in lun.
func (c *Client) Wait(ctx context.Context, id string) (*Build, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.opts.BuildTimeout,
		fmt.Errorf("timed out after %v: %w", c.opts.BuildTimeout, context.DeadlineExceeded))
	defer cancel()
	failures := 0
	for pause := c.opts.PollInterval / 32; ; pause = min(pause+pause/2+1, c.opts.PollInterval) {
		build, err := c.Status(ctx, id)
		if err == nil {
			if failures = 0; build.Done() {
				return build, nil
			}
		} else if failures++; ctx.Err() == nil && (failures == maxFailedPolls || !passing(err)) {
			return nil, fmt.Errorf("poll build %.64s: %w", id, err)
		}
		if err := sleep(ctx, pause); err != nil {
			return nil, fmt.Errorf("stopped waiting for build %s, which goes on in lun: %w", id, err)
		}
	}
}

func passing(err error) bool {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return retry.Status(refusal.Status, nil)
	}
	return errors.Is(err, ErrNoReply)
}

// Log returns the text of a build's log.
func (c *Client) Log(ctx context.Context, id string) (string, error) {
	path, err := buildPath(id)
	if err != nil {
		return "", err
	}
	log, err := c.send(ctx, request{path: path + "/log", retry: c.opts.Retry})
	return string(log), err
}

func buildPath(id string) (string, error) {
	if !buildID.MatchString(id) {
		return "", fmt.Errorf("%.80q is not a build id, which is 64 lowercase hex digits", id)
	}
	return "/v0/builds/" + id, nil
}
