package lode

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/lode-agent/lode/lode/internal/approval"
	"github.com/lode-agent/lode/lode/internal/request"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/tool"
)

// Config describes an [Engine]. Every field is optional.
type Config struct {
	// Dir is the state directory, which is created if need be. It holds the
	// sessions, their checkouts and caches. Several engines may share one.
	// If Dir is empty, sessions last only until [Engine.Close].
	Dir string
	// Store keeps the sessions in place of the [FileStore] in Dir.
	Store Store
	// Roaming is for engines that share a Store, but each have a Dir of their
	// own. Unpublished work is then stored with each call's result, and a run
	// that an engine leaves unfinished, by dying or closing, goes on in the next
	// engine that looks at the session.
	Roaming bool
	// Retention is how long an idle session keeps its checkout, and an unused shared
	// cache its files, before the engine prunes them as [Engine.Prune] would. Logs and
	// unpublished work stay. Zero means for ever: only what crashes leave is freed.
	Retention time.Duration
	// ManualPrune keeps the engine from freeing even that, unless it is asked to.
	ManualPrune bool

	// Model answers in every session to which no toolkit gives another.
	Model provider.Model
	// Models are others that a session can be given, by name, with [Spec.Model]
	// or [Change.Model].
	Models map[string]provider.Model
	// Instructions start the system prompt.
	Instructions string
	// Tools are offered in every session, beside the engine's own "todo",
	// "ask_user" and "task".
	Tools []Tool
	// Hooks apply to every session, around those of its toolkits.
	Hooks Hooks
	// Toolkits give each session what is particular to it.
	Toolkits []Toolkit

	// Allow is the ceiling on every session's tools.
	Allow Allowlist
	// Approve adds to [Spec.Approve] in every session, stored ones too. No [Grant] lifts it.
	Approve []string
	// Agents are the roles that a session can take, the first by default.
	// If there are none, there is one named "build" that may use every tool.
	Agents []Agent
	// Sandbox runs commands, git on a checkout among them. Without one they are refused.
	Sandbox *sandbox.Runner
	Limits  Limits
	// AllowSecrets adds to each [Spec.AllowSecrets]. It is not stored, so it holds only while this engine runs a session.
	AllowSecrets []string
	// Unprotected says that each [Spec.Dir] is made for its session, and has nothing of
	// anyone's to protect. The session may then use all that is there, .git included.
	Unprotected bool

	// HTTPClient is handed to toolkits. Nil means [http.DefaultClient].
	HTTPClient *http.Client
	// Logger receives diagnostics, never content or credentials. Nil discards them.
	Logger *slog.Logger
}

// An Agent is a role: a way of working and the tools that it takes.
type Agent struct {
	Name         string
	Allow        Allowlist
	Instructions string // added to the system prompt
}

// Limits bound an engine. Zero means the default.
type Limits struct {
	// Steps bounds the model's replies in one run. The default is 200.
	Steps int
	// Queue bounds the messages that wait in one session. The default is 64.
	Queue int
	// Runs bounds the runs and checkouts in progress at once. The default is 1024.
	Runs int
	// Idle is how long an unused session stays in memory, and so out of reach
	// of other processes. The default is five minutes.
	Idle time.Duration
	// Git bounds one git command. The default is ten minutes.
	Git time.Duration
}

// MaxMessageBytes bounds the text of one message.
const MaxMessageBytes = request.MaxTextBytes

// complete checks c and fills in its defaults.
func (c Config) complete() (Config, error) {
	l := &c.Limits
	if l.Steps < 0 || l.Queue < 0 || l.Runs < 0 || l.Idle < 0 || l.Git < 0 {
		return c, fmt.Errorf("a limit is negative: %+v", *l)
	}
	if c.Retention < 0 {
		return c, fmt.Errorf("the retention is negative: %v", c.Retention)
	}
	l.Steps = cmp.Or(l.Steps, 200)
	l.Queue = cmp.Or(l.Queue, 64)
	l.Runs = cmp.Or(l.Runs, 1024)
	l.Idle = cmp.Or(l.Idle, 5*time.Minute)
	l.Git = cmp.Or(l.Git, 10*time.Minute)
	c.HTTPClient = cmp.Or(c.HTTPClient, http.DefaultClient)
	c.Logger = cmp.Or(c.Logger, slog.New(slog.DiscardHandler))

	c.Tools, c.Toolkits, c.Agents = slices.Clone(c.Tools), slices.Clone(c.Toolkits), slices.Clone(c.Agents)
	c.Models = maps.Clone(c.Models)
	for name, model := range c.Models {
		if name == "" || model == nil {
			return c, fmt.Errorf("each of Models needs a name and a model, and %q lacks one", name)
		}
	}
	if len(c.Agents) == 0 {
		c.Agents = []Agent{{Name: "build"}}
	}
	_, err := tool.NewSet(append(ownTools(nil), c.Tools...)...)
	return c, errors.Join(err, invalid(approval.Check(c.Approve, c.toolNames())),
		checkNames("agent", c.Agents, func(a Agent) string { return a.Name }),
		checkNames("toolkit", c.Toolkits, func(t Toolkit) string { return t.Name }))
}

func checkNames[T any](what string, items []T, nameOf func(T) string) error {
	seen := make(map[string]bool)
	for _, item := range items {
		name := nameOf(item)
		if name == "" || seen[name] {
			return fmt.Errorf("each %s needs a name of its own, and %q is not one", what, name)
		}
		seen[name] = true
	}
	return nil
}

// toolNames lists every tool that a session could have, in the order of offer.
func (c *Config) toolNames() Allowlist {
	var names []string
	for _, toolkit := range c.Toolkits {
		names = append(names, toolkit.Tools...)
	}
	for _, t := range slices.Concat(c.Tools, ownTools(nil)) {
		names = append(names, t.Name())
	}
	return Allow(names...)
}

// agent returns the named agent, or the default one for "".
func (c *Config) agent(name string) (Agent, error) {
	var names []string
	for _, a := range c.Agents {
		if name == "" || name == a.Name {
			return a, nil
		}
		names = append(names, a.Name)
	}
	return Agent{}, invalidf("there is no agent %q; the agents are %v", name, Allow(names...))
}
