package hubcmd

import (
	"cmp"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/lode-agent/lode/lode/hub/api"
	"github.com/lode-agent/lode/lode/hub/client"
	"github.com/lode-agent/lode/lode/terminal"
	"github.com/lode-agent/lode/policy/sandbox"
)

func sessionCommand() *cobra.Command {
	var want api.NewSession
	create := command("create", "Open a session, and print its id", func(in *invocation) error {
		s, err := in.hub.CreateSession(in.ctx, want)
		return in.bare(err, s, s.ID)
	})
	create.Flags().StringVar(&want.Purpose, "purpose", "", "what it is for")

	var query api.SessionQuery
	list := command("list", "List everyone's live sessions, the newest first", func(in *invocation) error {
		sessions, err := in.hub.Sessions(in.ctx, query)
		return in.show(err, sessions, table(sessions, row{"ID", "STATE", "USER", "LAST ACTIVE", "PURPOSE"}, func(s api.Session) row {
			return row{s.ID, s.State, s.User, s.LastActivityAt, s.Purpose}
		})...)
	})
	list.Flags().BoolVar(&query.All, "all", false, "also those that have ended")
	list.Flags().StringVar(&query.User, "user", "", "only this user's, by id or name")
	list.Flags().StringVar(&query.Before, "before", "", "only those older than this session; a list has 500 at most")

	return group("session", "Open, list, read and close sessions", create, list,
		onSession("show", "Show a session", func(in *invocation, id string) error { return in.session(in.hub.Session(in.ctx, id)) }),
		onSession("close", "Close a session, and discard what it has not pushed", func(in *invocation, id string) error {
			return in.session(in.hub.CloseSession(in.ctx, id))
		}),
		onSession("log", "Print a session's audit log", func(in *invocation, id string) error { return in.events(in.hub.Log(in.ctx, id)) }),
	)
}

func (o output) session(s api.Session, err error) error {
	return o.show(err, s, row{"id", s.ID}, row{"state", s.State}, row{"branch", s.Branch}, row{"user", s.User},
		row{"purpose", s.Purpose}, row{"base", s.BaseCommit}, row{"created", s.CreatedAt}, row{"last active", s.LastActivityAt},
		row{"ended", s.ClosedAt}, row{"because", s.CloseReason})
}

func onSession(name, short string, run func(in *invocation, id string) error) *cobra.Command {
	return command(name+" [ID]", short, func(in *invocation) error {
		id, err := sessionID(in.args)
		if err != nil {
			return err
		}
		return run(in, id)
	})
}

func sessionID(args []string) (string, error) {
	id := cmp.Or(strings.Join(args, ""), variable("LODE_SESSION"))
	if id == "" {
		return "", errors.New("name a session, or set LODE_SESSION")
	}
	return id, nil
}

func execCommand() *cobra.Command {
	var req api.Exec
	var noStdin bool
	var cmd *cobra.Command
	cmd = command("exec [ID] -- COMMAND...", "Run a command in a session: one word is shell text, several are a program and its arguments", func(in *invocation) error {
		id, err := sessionID(in.args[:cmd.ArgsLenAtDash()])
		if err != nil {
			return err
		}
		words := in.args[cmd.ArgsLenAtDash():]
		if req.Command = words[0]; len(words) > 1 {
			req.Command = client.Quote(words...)
		}
		streams := client.Streams{Stdout: in.stdout, Stderr: terminal.Guard(os.Stderr)}
		if !noStdin && !term.IsTerminal(int(os.Stdin.Fd())) {
			streams.Stdin = os.Stdin
		}
		return in.exec(id, req, streams)
	})
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if dash := cmd.ArgsLenAtDash(); dash < 0 || dash > 1 || dash == len(args) {
			return errors.New("put the command after --, as in: lode-cli hub exec -- ls -l")
		}
		return nil
	}
	cmd.Flags().StringVar(&req.Dir, "cwd", "", "where to run it, from the root of the clone")
	cmd.Flags().Int64Var(&req.TimeoutMS, "timeout", 0, "milliseconds before it is stopped, from 1000 to 600000 (default 60000)")
	cmd.Flags().BoolVar(&noStdin, "no-stdin", false, "give it no input, even if stdin is not a terminal")
	return cmd
}

func (in *invocation) exec(id string, req api.Exec, streams client.Streams) error {
	stdout, stderr := sandbox.NewHead(1<<20), sandbox.NewHead(1<<20)
	if in.askedJSON {
		streams.Stdout, streams.Stderr = stdout, stderr
	}
	result, err := in.hub.Run(in.ctx, id, req, streams)
	result.Stdout, result.Stderr, result.Truncated = stdout.String(), stderr.String(), stdout.Dropped()+stderr.Dropped() > 0
	if refused, ok := errors.AsType[*api.Error](err); ok && refused.Code == api.TimedOut && in.askedJSON {
		return errors.Join(err, in.json(api.Failure{Error: refused, Result: &result}))
	}
	if err == nil && in.askedJSON {
		err = in.json(result)
	}
	if err == nil && result.ExitCode != 0 {
		return exitStatus(result.ExitCode)
	}
	return err
}
