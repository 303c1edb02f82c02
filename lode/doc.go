// Package lode runs a coding agent inside a Go program.
//
// An [Engine] keeps sessions. A [Session] is a conversation with a model that may
// call tools, optionally on a directory or a private checkout of a git repository.
// A first program needs this package and one provider:
//
//	engine, err := lode.Open(ctx, lode.Config{Dir: dir, Model: model, Tools: tools})
//	defer engine.Close()
//
//	session, err := engine.Create(ctx, lode.Spec{})
//	result, err := session.Run(ctx, "What are 20 euros in dollars?")
//	fmt.Println(result.Text)
//
// This package knows no programming language. Package writer returns a [Config]
// for an agent that edits, checks and publishes a project, above all in Lean.
//
// # Tools
//
// A tool is a Go function of one struct. [NewTool] derives the schema that the
// model sees, and the checks on what it sends, from the struct's tags:
//
//	type rateArgs struct {
//		Currency string `json:"currency" validate:"oneof=EUR GBP"`
//	}
//
//	rate := lode.NewTool("rate", "Price a currency in USD.",
//		func(ctx context.Context, in rateArgs) (float64, error) { ... })
//
// The function is called only with valid arguments. Its error, or its panic, goes
// to the model as a result, and the run goes on. Say what a tool does, since the
// engine acts on it: calls of a ReadOnly tool run in parallel and need no sync,
// and With declares the effects that approvals follow.
//
//	rate = rate.ReadOnly()
//	deploy = deploy.With(tool.Publishes)
//
// Package workspace has tools for files and a shell. This lets a model read a
// directory, and nothing else:
//
//	lode.Config{Model: model, Tools: workspace.ReadOnly(dir)}
//
// # Runs
//
// A message starts a run, in which the model and its tools take turns until the
// model has nothing more to call, the user must be asked, or something stops it.
// There are three ways to send one:
//
//   - [Session.Run] waits for the [Result].
//   - [Session.Stream] yields the run as it happens, and then its Result.
//   - [Session.Send] returns once the message is stored. During a run it steers:
//     the model gets the message before its next step.
//
// Run and Stream abort the run if their context ends. A program that shows its work:
//
//	for u, err := range session.Stream(ctx, lode.Message{Text: task}) {
//		switch {
//		case err != nil:
//			return err
//		case u.Progress != nil:
//			fmt.Print(u.Progress.Output) // of a command that is still running
//		default:
//			fmt.Print(u.Delta.Text) // of the reply that is being written
//		}
//	}
//
// Steering, [Session.Abort] and [Session.Status] never wait for a model or a tool.
// A [Message] may have images, and so may a [ToolResult].
//
// # Typed answers
//
// [RunFor] returns a value in place of prose. The model gets a tool whose arguments
// are the answer, and cannot finish until it has given a valid one:
//
//	type verdict struct {
//		Safe bool   `json:"safe"`
//		Why  string `json:"why" validate:"max=500"`
//	}
//
//	v, _, err := lode.RunFor[verdict](ctx, session, "Is this migration safe?")
//
// With Stream or Send, put [FormOf] in the message, and read the result with [AnswerOf].
//
// # Questions and approvals
//
// A run ends with a [Question] when the model asks the user something, or when it
// calls a tool that [Spec.Approve] covers. The question is stored, so it can wait
// for days, and be answered in another process:
//
//	if q := result.Question; q != nil {
//		err = session.Answer(ctx, q.ID, "yes")
//		result, err = session.Wait(ctx)
//	}
//
// If code can decide, [Hooks.Approve] answers while the run waits:
//
//	cfg.Hooks.Approve = func(ctx context.Context, q lode.Question) (string, error) {
//		if q.Call.Name == "publish" && frozen() {
//			return "no: the branch is frozen until Monday", nil
//		}
//		return "yes", nil
//	}
//
// # Authority
//
// Go code in the same process is trusted. The model is not, nor is a repository's code.
//
// A tool may run only if [Config.Allow], [Spec.Allow] and the [Agent]'s list all
// allow it. The zero [Allowlist] allows every tool, and Allow() none. A session's
// list can be narrowed at any time, and never widened:
//
//	err = session.Update(ctx, lode.Change{Allow: lode.Allow("read")})
//
// Once that returns, no other tool starts, even after a restart. [Spec.Hosts] does
// the same for what commands can reach, and a [Budget] bounds what a session spends.
// Commands run in [Config.Sandbox], and without one they are refused.
//
// # The log
//
// All that happens in a session is an [Entry] in its log, which only grows.
// [Session.Log] reads a page of it. [Session.Follow] yields it from any index and
// then live, and [Session.Watch] adds previews of replies and calls. A slow reader
// misses no entry, and slows nobody.
//
// What a method has acknowledged is on disk, and so are the start and the result of
// every call that can have an effect. After a crash, [Engine.Session] finds the
// session with its run marked as interrupted, and the next message carries on. A
// call is never run again: if it was cut off, the model is told that its outcome is unknown.
//
// When a conversation outgrows the model's window, old images are left out, and then
// a summary replaces the oldest messages. That changes what is sent, never the log.
//
// # Files
//
// With [Spec.Source] a session gets a private checkout of a branch, and can be
// copied, as of any entry, with [Session.Fork]. With [Spec.Dir] it changes a
// directory itself, but not its .git, settings or secrets: see [InPlace]. In both,
// [Session.Diff] shows its changes, and [Session.Undo] takes back its last run.
// With neither it has no files.
//
// # Errors
//
// An error that the caller can do something about wraps one of the Err values:
// [ErrInvalid] and [ErrConflict] mean that nothing has changed. The error of a run
// is nil only if the model finished or a question is pending. Otherwise the Result
// comes along with it, and the session takes the next message as usual.
//
// # Extending
//
// [Hooks] wrap runs, model calls and tool calls, and may send a model that wants
// to stop back to work. A [Toolkit] gives each session tools, a model, credentials
// and state of its own, which is how one engine serves many tenants: see
// [Engine.Tenant]. A [Store] keeps sessions somewhere other than [Config.Dir].
//
// # Concurrency
//
// An Engine and a Session are safe for concurrent use. Several processes may share a
// state directory: all can read a session, and one at a time can change it, while the
// others get [ErrBusy]. The package prints nothing, and leaves no goroutine or process
// behind after [Engine.Close]. It reads the environment only for a session with a
// [Spec.Dir], to find the user's home and settings, and to run git there as they would.
package lode
