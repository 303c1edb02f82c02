// Package acp puts sessions in an editor, by the Agent Client Protocol
// (https://agentclientprotocol.com), version 1.
//
// Each session works in place in the directory that the editor names. It has an
// engine of its own, since its settings and its MCP servers are its own.
package acp

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/tool/mcp"
)

// Options configure [Serve]. Only Config is required. The errors of their
// functions go to the editor, as the answer to the request that needed them.
type Options struct {
	// Config describes the engine that finds and lists sessions. Without Project,
	// it describes those that run them too. Its Dir or Store must outlast an engine.
	Config func(context.Context) (lode.Config, error)
	// Project says how a session works in dir. Stored is nil for a new session.
	Project func(ctx context.Context, dir string, stored *lode.Status) (Project, error)
	// MCP is for the servers that the editor names.
	MCP mcp.Options
	// Version is the host's, which the editor is told.
	Version string
	// Logger receives diagnostics. Nil discards them.
	Logger *slog.Logger
}

// A Project is what one session needs of its host. Only Config is required.
type Project struct {
	// Config has the same Dir and Store as [Options.Config].
	Config lode.Config
	// Approve may name tools of the editor's MCP servers, which Config cannot know of. Their calls then wait for the user.
	Approve []string
	// Spec adds to what a new session is made from, or refuses it.
	Spec func(*lode.Engine, lode.Spec) (lode.Spec, error)
	// Prepare sees the session, new or stored, before the editor does. It may refuse it.
	Prepare func(context.Context, *lode.Session) error
	// Warnings are shown to the user, ahead of the first reply.
	Warnings []string
	// Note returns what else to tell the user then of a new session, if anything.
	Note func(lode.Status) string
	// Close is called once the session's engine has closed.
	Close func() error
}

// Serve answers an editor until in ends, out fails or ctx ends. It then aborts
// the runs in progress, and returns when their sessions have been let go.
// A read from in may still be waiting then, which closing in ends.
func Serve(ctx context.Context, in io.Reader, out io.Writer, opts Options) error {
	if opts.Config == nil {
		return errors.New("serving an editor needs Options.Config")
	}
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	if opts.Project == nil {
		opts.Project = func(ctx context.Context, _ string, _ *lode.Status) (Project, error) {
			cfg, err := opts.Config(ctx)
			return Project{Config: cfg}, err
		}
	}

	w := newWire(out)
	a := &agent{opts: opts, sessions: map[sdk.SessionId]*session{}}
	a.editor = sdk.NewAgentSideConnection(a, w, w)
	a.editor.SetLogger(opts.Logger)
	go w.receive(in) // only now can a request arrive
	defer context.AfterFunc(ctx, w.hangUp)()

	<-a.editor.Done()
	w.hangUp()
	err := a.close()
	w.awaitAnswers()
	return err
}
