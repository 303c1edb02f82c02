package tool

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lode-agent/lode/policy"
)

var (
	// ErrUnknown means that the set has no tool of that name.
	ErrUnknown = errors.New("not available")
	// ErrArguments means that a call's arguments are malformed or break a rule.
	ErrArguments = errors.New("invalid arguments")
)

// A Set is an immutable, ordered list of tools with distinct names.
// It is safe for concurrent use.
type Set struct {
	tools []Tool
}

// NewSet returns the set of these tools. The error reports every tool that has
// an [Tool.Err], and every name that is used twice.
func NewSet(tools ...Tool) (*Set, error) {
	var errs []error
	uses := make(map[string]int, len(tools))
	for _, t := range tools {
		if err := t.Err(); err != nil {
			errs = append(errs, err)
		} else if uses[t.name]++; uses[t.name] == 2 {
			errs = append(errs, fmt.Errorf("tool %q: the name is used more than once", t.name))
		}
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	return &Set{slices.Clone(tools)}, nil
}

// Allowed returns the tools that list allows, in the set's order, less any that are [Tool.Unlisted].
func (s *Set) Allowed(list policy.Allowlist) []Tool {
	return slices.DeleteFunc(slices.Clone(s.tools), func(t Tool) bool { return t.unlisted || !list.Allows(t.name) })
}

// Prepare finds the named tool, asks p to permit one call of it, and checks
// the arguments. The error wraps [ErrUnknown], [policy.ErrDenied] or
// [ErrArguments], and is worded for the model to read.
func (s *Set) Prepare(p *policy.Policy, name string, arguments []byte) (*Call, error) {
	i := slices.IndexFunc(s.tools, func(t Tool) bool { return t.name == name })
	if i < 0 {
		return nil, fmt.Errorf("tool %.64q is %w; you may call: %s", name, ErrUnknown, s.names(p.Allowed()))
	}
	t := s.tools[i]
	witness, err := p.Permit(name)
	if err != nil {
		return nil, err
	}
	invoke, err := contain(func() (invocation, error) { return t.bind(arguments, t.strict) })
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrArguments, err)
	}
	return &Call{tool: t, policy: p, witness: witness, invoke: invoke}, nil
}

func (s *Set) names(list policy.Allowlist) policy.Allowlist {
	var names []string
	for _, t := range s.Allowed(list) {
		names = append(names, t.name)
	}
	return policy.Allow(names...)
}

// A Call is a permitted call with valid arguments. It can run once.
type Call struct {
	tool    Tool
	policy  *policy.Policy
	witness policy.Witness
	invoke  invocation
	err     error
}

// Tool returns the tool that is called.
func (c *Call) Tool() Tool { return c.tool }

// CommandLine returns the shell command line of a call with [ShellArguments], or else "".
func (c *Call) CommandLine() string {
	if c.invoke.shell == nil {
		return ""
	}
	return c.invoke.shell.CommandLine()
}

// FollowsUp reports whether the call has [FollowUpArguments] that say so.
func (c *Call) FollowsUp() bool { return c.invoke.followsUp }

// Err returns the error, if any, that the tool's function returned to [Call.Run].
func (c *Call) Err() error { return c.err }

// Run runs the tool, unless the call has already run or the policy has since
// been narrowed to exclude it. That refusal, an error and a panic each become
// an error result. The content is valid UTF-8, at most [MaxContent] bytes long,
// and never blank.
func (c *Call) Run(ctx context.Context) Result {
	result, err := contain(func() (Result, error) {
		if err := c.policy.Spend(c.witness, c.tool.name); err != nil {
			return Result{}, err
		}
		result, err := c.invoke.run(ctx)
		c.err = err
		return result, err
	})
	if err != nil {
		result = Errorf("%v", err)
	}
	return result.Bounded()
}

// contain keeps a panic in a tool's own code from taking the host down.
func contain[T any](f func() (T, error)) (value T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the tool panicked: %v", cause)
		}
	}()
	return f()
}
