// Package writer is the preset for an agent that edits a Lean project on a
// branch, checks it with Lake and publishes it. It does the same for any other
// language, with a check that the project's files suggest, or [Settings.CheckCommand].
//
// [Config] returns a [lode.Config], to which the caller may add tools, hooks,
// agents and toolkits before opening an engine:
//
//	cfg, err := writer.Config(writer.Settings{Dir: dir, Model: model, Sandbox: runner})
//	engine, err := lode.Open(ctx, cfg)
//
// [FromEnv] reads the settings from the variables that lode's programs use.
package writer

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lunclient"
	"github.com/lode-agent/lode/policy/egress"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/catalog"
	"github.com/lode-agent/lode/repo"
)

// Settings are the operator's choices. Only Sandbox is required.
type Settings struct {
	// Dir is the state directory. See [lode.Config].
	Dir string
	// Sandbox runs bash, Lake and git. See [NewSandbox].
	Sandbox *sandbox.Runner
	// Approve holds in every session. See [lode.Config].
	Approve []string

	// Model answers in the sessions that name no model.
	Model provider.Model
	// Endpoint, in place of Model, describes that model. It also fills in what
	// a session's "model" field leaves out.
	Endpoint Endpoint
	// Key is sent to the base URL of Endpoint, and to no other. Outside local
	// mode it serves only the model of Endpoint and those in AllowModels.
	Key         lode.Secret
	AllowModels []string
	// Keys are for other servers, by base URL, and are used in local mode only.
	Keys map[string]lode.Secret
	// Reasoning is how hard models think, unless an endpoint says otherwise: one
	// of [provider.ReasoningLevels]. Empty leaves that to their servers.
	Reasoning string
	// Catalog has providers' servers, and models' limits and prices.
	Catalog catalog.Catalog
	// Clouds reach the providers "azure", "bedrock" and "vertex", by those names.
	// They are given here so that a program links only those that it wants.
	Clouds map[string]Cloud

	// LiaisonURL is the broker, for the sessions that have credentials.
	LiaisonURL string
	// CredentialsWait is how long work waits for a refresh of credentials that
	// have expired, or were lost in a restart. Zero means that it fails at once.
	CredentialsWait time.Duration
	// Credentials, if set, is asked before those that came in requests are used.
	Credentials CredentialSource

	// LunURL is the service that builds and serves what sessions publish.
	LunURL string
	// Lun has its token and timeouts.
	Lun lunclient.Options
	// LinenRev is the revision of linen for a new project. The default is v1.12.0.
	LinenRev string

	// Local admits what only someone with an account on this machine should
	// ask for: local and ssh sources, http:// models and the scripted model.
	Local bool
	// AllowHosts, outside local mode, are the only hosts that a source may name.
	// Empty allows any public name, and no IP address. In either mode git may
	// reach these hosts at private addresses.
	AllowHosts []string
	// Dialer resolves, judges and connects to the hosts that requests and
	// repositories name. Git uses it in place of its own Dialer.
	Dialer egress.Dialer
	// Git authenticates fetches and pushes. For credentials that differ by
	// session, add a toolkit with a Remote.
	Git repo.GitOptions

	// CheckCommand is for projects in other languages: a shell command, such as
	// "go test ./...", that check and verification run in place of Lake. A session
	// made with it keeps it, and has neither prompt nor tools for Lean and lun.
	// Without it, a new session's files say whether it is for Lean, and else suggest a command.
	CheckCommand string
	// Skills are the real directories of the operator's own skills, each with a SKILL.md,
	// which sessions get beside their projects'. Sandbox must let commands read them.
	Skills []string

	// PackageCache holds built Lake packages as {name}/{commit}. It is only read.
	PackageCache string
	// Toolchain is the Lean toolchain for a project that pins none.
	// The default is leanprover/lean4:v4.34.0.
	Toolchain string

	// Retention and ManualPrune say what disk is freed, and when. See [lode.Config].
	Retention   time.Duration
	ManualPrune bool

	Limits lode.Limits
	// ModelTimeout is the silence that ends an attempt at a model call.
	// The default is ten minutes.
	ModelTimeout time.Duration
	// ModelCallTimeout bounds a whole reply. The default is six times ModelTimeout.
	ModelCallTimeout time.Duration
	// CheckTimeout bounds one build. The default is thirty minutes.
	CheckTimeout time.Duration

	// HTTPClient reaches models, liaison and lun. Nil means Go's default transport,
	// which keeps too few connections for many sessions at once.
	HTTPClient *http.Client
	// Logger receives diagnostics. Nil discards them.
	Logger *slog.Logger

	// allowedHosts is AllowHosts, parsed.
	allowedHosts egress.Hosts
	// stated is what the environment says. All but its Provider and Name is
	// said of every model, whichever is chosen.
	stated Endpoint
	// chosenBy names the key variable that selected Endpoint, if one did.
	chosenBy string
	// sharedKeys are those of the providers that share a base URL, by provider.
	sharedKeys map[string]lode.Secret
	// jobs is set by Config, for its toolkits to share.
	jobs *openJobs
}

// Config returns the engine's configuration, with the agents "build" and "plan".
func Config(s Settings) (lode.Config, error) {
	switch {
	case s.Sandbox == nil:
		return lode.Config{}, errors.New("the writer runs commands, so it needs Settings.Sandbox: see writer.NewSandbox")
	case s.Model != nil && s.Endpoint.isSet():
		return lode.Config{}, errors.New("set Settings.Model or Settings.Endpoint, not both")
	case s.CheckCommand != "" && strings.TrimSpace(s.CheckCommand) == "":
		return lode.Config{}, errors.New("the check command is blank, so it would always pass")
	}
	if err := cmp.Or(s.resolveDefault(), s.checkSettings(s.Endpoint), s.checkCloud(s.Endpoint)); err != nil {
		return lode.Config{}, fmt.Errorf("the default model: %w", err)
	}
	if err := s.guardGit(); err != nil {
		return lode.Config{}, err
	}
	if err := s.checkBroker(); err != nil {
		return lode.Config{}, fmt.Errorf("Settings.LiaisonURL: %w", err)
	}
	if _, err := s.lunClient(); err != nil {
		return lode.Config{}, fmt.Errorf("Settings.LunURL: %w", err)
	}
	s.jobs = new(openJobs)
	return lode.Config{
		Dir:         s.Dir,
		Model:       s.Model,
		Toolkits:    []lode.Toolkit{projectToolkit(&s), accessToolkit(&s), s.leanOnly(liveToolkit(&s, diagnoseWait)), rocqToolkit(&s), jobsToolkit(s.jobs), goCacheToolkit(), skillsToolkit(&s)},
		Agents:      agents(),
		Sandbox:     s.Sandbox,
		Approve:     s.Approve,
		Limits:      s.Limits,
		Retention:   s.Retention,
		ManualPrune: s.ManualPrune,
		HTTPClient:  s.HTTPClient,
		Logger:      s.Logger,
	}, nil
}

func agents() []lode.Agent {
	return []lode.Agent{
		{Name: "build", Instructions: buildInstructions},
		{
			Name:         "plan",
			Allow:        lode.Allow("read", "ls", "grep", "glob", "todo", "check", "lsp", "lun_call", "ask_user", "task"),
			Instructions: planInstructions,
		},
	}
}
