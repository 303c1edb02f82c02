package hubcmd

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/lode-agent/lode/lode/hub/api"
	"github.com/lode-agent/lode/repo/githost"
)

func tokenCommand() *cobra.Command {
	return group("token", "Make, list and revoke your tokens",
		grant("create LABEL", "Print a new token", func(in *invocation, want api.NewToken) (api.Token, error) {
			return in.hub.CreateToken(in.ctx, want)
		}),
		command("list", "List your tokens", func(in *invocation) error {
			tokens, err := in.hub.Tokens(in.ctx)
			return in.show(err, tokens, table(tokens, row{"ID", "LABEL", "CREATED", "LAST USED", "EXPIRES", "REVOKED", "TOOLS"}, func(t api.Token) row {
				return row{t.ID, t.Label, t.CreatedAt, t.LastUsedAt, t.ExpiresAt, t.RevokedAt, t.Tools}
			})...)
		}),
		command("revoke ID", "Revoke a token", func(in *invocation) error {
			result, err := in.hub.RevokeToken(in.ctx, in.args[0])
			return in.show(err, result, row{"revoked", result.Revoked})
		}),
	)
}

// grant returns a command that makes a token, whose label is its last argument.
func grant(use, short string, create func(*invocation, api.NewToken) (api.Token, error)) *cobra.Command {
	var want api.NewToken
	var lifetime time.Duration
	cmd := command(use, short, func(in *invocation) error {
		if lifetime < 0 {
			return errors.New("--expires cannot be negative")
		} else if lifetime > 0 {
			want.ExpiresAt = time.Now().Add(lifetime)
		}
		want.Label = in.args[len(in.args)-1]
		token, err := create(in, want)
		return in.bare(err, token, token.Secret)
	})
	cmd.Flags().DurationVar(&lifetime, "expires", 0, "how long it lasts, such as 720h (default: until revoked)")
	cmd.Flags().StringSliceVar(&want.Tools, "tools", nil, "the only tools that it can use, such as read,grep; commands are exec")
	return cmd
}

func adminCommand() *cobra.Command {
	var after int64
	audit := command("audit", "Print the whole audit log", func(in *invocation) error { return in.events(in.hub.Audit(in.ctx, after)) })
	audit.Flags().Int64Var(&after, "after", 0, "only the events with a greater seq")

	status := command("status", "Show the hub's status", func(in *invocation) error {
		s, err := in.hub.Status(in.ctx)
		rows := []row{
			{"version", s.Version}, {"up for", time.Duration(s.UptimeSeconds) * time.Second},
			{"active sessions", s.Sessions.Active}, {"all sessions", s.Sessions.Total}, {"remote", s.Remote.URL}, {"sandbox", s.SandboxRuntime},
		}
		for _, gap := range s.SandboxGaps {
			rows = append(rows, row{"not promised", gap})
		}
		return in.show(err, s, rows...)
	})
	return group("admin", "Administer the hub", status, audit, userCommand(), remoteCommand())
}

func userCommand() *cobra.Command {
	var admin bool
	create := command("create NAME", "Add a user", func(in *invocation) error {
		user, err := in.hub.CreateUser(in.ctx, api.NewUser{Name: in.args[0], Admin: admin})
		return in.users(err, user, user)
	})
	create.Flags().BoolVar(&admin, "admin", false, "as an admin")
	return group("user", "Add, list and remove users", create,
		command("list", "List the users", func(in *invocation) error {
			users, err := in.hub.Users(in.ctx)
			return in.users(err, users, users...)
		}),
		command("remove USER", "Revoke a user's tokens for good, and close their sessions", func(in *invocation) error {
			user, err := in.hub.RemoveUser(in.ctx, in.args[0])
			return in.users(err, user, user)
		}),
		grant("token USER LABEL", "Print a new token for a user", func(in *invocation, want api.NewToken) (api.Token, error) {
			return in.hub.CreateUserToken(in.ctx, in.args[0], want)
		}),
	)
}

func (o output) users(err error, value any, users ...api.User) error {
	return o.show(err, value, table(users, row{"ID", "NAME", "ADMIN", "CREATED", "REMOVED"}, func(u api.User) row {
		return row{u.ID, u.Name, u.Admin, u.CreatedAt, u.RemovedAt}
	})...)
}

func remoteCommand() *cobra.Command {
	return group("remote", "Follow the upstream repository",
		command("status", "Show how it stands", func(in *invocation) error { return in.remote(in.hub.Remote(in.ctx)) }),
		command("sync", "Bring main level with it now", func(in *invocation) error { return in.remote(in.hub.SyncRemote(in.ctx)) }),
		command("log", "List the latest attempts to reach it", func(in *invocation) error {
			attempts, err := in.hub.RemoteLog(in.ctx)
			return in.show(err, attempts, table(attempts, row{"AT", "REASON", "OK", "OUTCOME", "ERROR"}, func(a githost.Attempt) row {
				return row{a.At, a.Reason, a.OK, a.Outcome, a.Error}
			})...)
		}),
	)
}

func (o output) remote(r githost.UpstreamStatus, err error) error {
	return o.show(err, r, row{"configured", r.Configured}, row{"url", r.URL}, row{"last attempt", r.LastAttemptAt},
		row{"last success", r.LastSuccessAt}, row{"last error", r.LastError}, row{"failures in a row", r.ConsecutiveFailures}, row{"diverged", r.Diverged})
}
