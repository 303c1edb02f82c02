// Package lode runs a coding agent inside a Go program.
//
// An [Engine] keeps sessions. A [Session] is a conversation with a model that
// may call tools, optionally on a private checkout of a git repository. A first
// program needs this package and one provider:
//
//	engine, err := lode.Open(ctx, lode.Config{Dir: dir, Model: model, Tools: tools})
//	session, err := engine.Create(ctx, lode.Spec{})
//	result, err := session.Run(ctx, "What are 20 euros in dollars?")
//
// Package writer returns a [Config] for an agent that edits, checks and
// publishes a Lean project. This package knows no language.
//
// # Runs
//
// A message starts a run, in which the model and its tools take turns until
// the model has nothing more to call, asks the user a question, or is stopped.
// [Session.Run] waits for the end; [Session.Send] returns as soon as the
// message is stored, and steers a run in progress. Steering, [Session.Abort]
// and [Session.Status] never wait for a model or a tool.
//
// # The log
//
// All that happens in a session is an [Entry] in its append-only log, which
// [Session.Follow] yields from any index, then live. What a method has
// acknowledged is on disk, and so are the start and the result of every call
// that can have an effect. After a crash the session opens with its run marked
// as interrupted, and the next message carries on. A call is never run again:
// if it was cut off, the model is told that its outcome is unknown.
//
// # Authority
//
// A tool may run only if the engine's, the session's and the agent's
// allowlists all allow it. A session's list can be narrowed at any time, and
// never widened. Go code in the same process is trusted; the model is not.
//
// # Extending
//
// [Hooks] wrap model and tool calls, and may send a model that wants to stop
// back to work. A [Toolkit] gives each session tools, a model, git credentials
// and state of its own, which is how one engine serves many tenants.
package lode
