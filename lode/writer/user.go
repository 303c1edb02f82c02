package writer

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/approval"
	"github.com/lode-agent/lode/lode/settings"
	"github.com/lode-agent/lode/policy/egress"
	"github.com/lode-agent/lode/tool/mcp"
)

// UserOptions say for whom and for what project [ForUser] reads the settings.
type UserOptions struct {
	// Environ is the user's environment, such as [os.Environ].
	Environ []string
	// Dir is the project's directory on this machine. If it is empty, no project's file is read.
	Dir string
	// Resume, in place of Dir, is the stored session that is to go on.
	Resume *lode.Status
	// Attended says that the user is there to approve calls. See [FromEnvAttended].
	Attended bool
	// Model, as provider/name, and Check overrule the variables and the files, as flags do.
	Model, Check string
	// AskTrust, unless nil, is asked about each file of the project that needs trust and lacks it. A yes is recorded.
	AskTrust func(context.Context, *settings.File) (bool, error)
}

// A Setup is the writer as one user has it for one project.
type Setup struct {
	Settings
	// Files is what the settings files add to the variables, and where each value came from.
	Files *settings.Merged
	// Warnings are for the user. They name what is ignored in a project that is not trusted.
	Warnings []string

	environ []string
	resume  *lode.Status
}

// ForUser returns the settings of someone who works on their own machine: those of
// [FromEnv], in local mode, over the files that [settings.Load] reads.
// A server should use FromEnv, so that no repository configures it.
func ForUser(ctx context.Context, opts UserOptions) (*Setup, error) {
	u := &Setup{resume: opts.Resume}
	if opts.Resume != nil {
		opts.Dir = ProjectDir(opts.Resume.Source, filepath.Join(opts.Resume.Dir, opts.Resume.Path))
	}
	err := opts.offerTrust(ctx)
	if err != nil {
		return nil, err
	}
	if u.Files, u.environ, err = ReadFiles(opts.Environ, opts.Dir); err != nil {
		return nil, err
	}
	read := FromEnv
	if opts.Attended {
		read = FromEnvAttended
	}
	skills := userSkills(u.environ)
	if u.Settings, u.Warnings, err = read(ctx, showing(u.environ, skills)); err != nil {
		return nil, u.withOrigins(err)
	}
	u.Skills, u.Warnings = skills, append(u.Warnings, u.Files.Notices...)
	u.Local, u.Git.Environ, u.CheckCommand = true, opts.Environ, cmp.Or(opts.Check, u.CheckCommand)
	if opts.Model != "" {
		if err := u.UseModel(opts.Model, u.environ); err != nil {
			return nil, fmt.Errorf("--model: %w", u.withOrigins(err))
		}
	}
	return u, nil
}

// offerTrust records the trust in the content that was shown, so a file that changes meanwhile has none.
func (opts UserOptions) offerTrust(ctx context.Context) error {
	if opts.AskTrust == nil || opts.Dir == "" {
		return nil
	}
	stateDir, err := StateDir(opts.Environ)
	if err != nil {
		return err
	}
	files, err := settings.ProjectFiles(opts.Dir, stateDir)
	if err != nil {
		return err
	}
	for _, f := range files {
		if f.Trusted || len(f.Requests()) == 0 {
			continue
		}
		yes, err := opts.AskTrust(ctx, f)
		if yes && err == nil {
			err = f.Trust(stateDir)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ReadFiles reads the settings files as [ForUser] does, without trying a sandbox.
// It also returns environ with the variables that their settings stand in for.
func ReadFiles(environ []string, dir string) (*settings.Merged, []string, error) {
	stateDir, err := StateDir(environ)
	if err != nil {
		return nil, nil, err
	}
	files, err := settings.Load(environ, dir, stateDir)
	if err != nil {
		return nil, nil, err
	}
	variables := maps.Clone(files.Variables)
	if model := variables["LODE_MODEL_NAME"]; model != "" {
		models, _ := CatalogFromEnv(environ) // FromEnv reports a fault in it
		variables["LODE_MODEL_PROVIDER"], variables["LODE_MODEL_NAME"] = models.Split(model)
	}
	environ = slices.Clip(environ)
	for name, value := range variables {
		environ = append(environ, name+"="+value)
	}
	return files, environ, nil
}

// ProjectDir returns the user's own directory for a session on source, or on
// dir if it has none. It is empty if there is no such directory on this machine.
func ProjectDir(source lode.Source, dir string) string {
	if source != (lode.Source{}) {
		location, _ := lode.Source{URL: source.URL}.Clean() // a path becomes a URL, and a fault is no directory
		var local bool
		if dir, local = location.LocalDir(); !local {
			return ""
		}
		if project := filepath.Join(dir, filepath.FromSlash(source.Path)); filepath.IsLocal(source.Path) && isDir(project) {
			return project
		}
	}
	if !isDir(dir) {
		return ""
	}
	return dir
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// withOrigins adds the files to an error that names the model's variables, which the user may never have set.
func (u *Setup) withOrigins(err error) error {
	for _, o := range u.Files.Origins {
		if slices.Contains([]string{"model", "base_url", "api"}, o.Key) && filepath.IsAbs(o.From) && strings.Contains(err.Error(), "LODE_MODEL") {
			err = fmt.Errorf("%w (%s is set at %s)", err, o.Key, o.From)
		}
	}
	return err
}

// Config is [Config] within the files' tools, and with those of the user's MCP servers, which it
// starts: those of the files, and over them those of LODE_MCP_CONFIG. The caller should
// show the client's warnings, and must close it after the engine.
func (u *Setup) Config(ctx context.Context) (lode.Config, *mcp.Client, error) {
	cfg, err := Config(u.Settings)
	if err != nil {
		return cfg, nil, err
	}
	servers, err := u.servers()
	if err != nil {
		return cfg, nil, err
	}
	client, err := mcp.Connect(ctx, servers, mcp.Options{Environ: u.environ})
	if err != nil {
		return cfg, nil, err
	}
	cfg.Tools, cfg.Allow = append(cfg.Tools, client.Tools()...), u.Files.Tools
	cfg.AllowSecrets = u.Files.Secrets // and not a session's, which would outlast the trust
	if u.resume != nil {               // a session's own list cannot grow
		cfg.Approve = append(slices.Clip(cfg.Approve), slices.DeleteFunc(slices.Clone(u.Files.Approvals), func(name string) bool {
			absent := isMCPTool(name) && !slices.ContainsFunc(cfg.Tools, func(t lode.Tool) bool { return t.Name() == name })
			return absent || slices.Contains(u.resume.Approve, name)
		})...)
	}
	return cfg, client, nil
}

func (u *Setup) servers() (map[string]mcp.Server, error) {
	servers, err := mcp.ServersFromEnv(u.environ)
	if err != nil {
		return nil, err
	}
	for name, s := range u.Files.Servers {
		if _, overruled := servers[name]; overruled || s.Disabled {
			continue
		}
		server, err := mcp.Entry{Command: s.Command, Args: s.Args, Env: s.Env, URL: s.URL, Headers: s.Headers, StartTimeout: s.StartTimeout}.Server(u.environ)
		if err != nil {
			return nil, fmt.Errorf("the MCP server %q of a settings file %w", name, err)
		}
		server.Dir = s.Dir
		servers[name] = server
	}
	return servers, nil
}

// isMCPTool reports whether name could be a tool of a server, which may not have started.
func isMCPTool(name string) bool { return strings.Contains(name, "__") }

// Spec returns spec, for a new session of engine, with what the files say of it.
// The parts of a budget that spec has already overrule theirs.
func (u *Setup) Spec(engine *lode.Engine, spec lode.Spec) (lode.Spec, error) {
	tools := engine.Tools()
	if err := u.Files.CheckTools(func(key, name string) bool {
		leftOut := !u.Files.Tools.Allows(name) // so the engine does not say whether it has it
		return isMCPTool(name) || leftOut || tools.Allows(name) || key == "approvals" && approval.Check([]string{name}, tools) == nil
	}); err != nil {
		return spec, err
	}
	if !u.Files.Hosts.IsZero() && u.Sandbox.Info().Network {
		i := slices.IndexFunc(u.Files.Origins, func(o settings.Origin) bool { return o.Key == "hosts.only" })
		return spec, fmt.Errorf("%s: hosts.only cannot be enforced here, where commands share the host's network: see LODE_SANDBOX and LODE_SANDBOX_NETWORK", u.Files.Origins[i].From)
	}
	spec.Approve = slices.Clip(spec.Approve)
	for _, name := range u.Files.Approvals {
		if (tools.Allows(name) || !isMCPTool(name)) && !slices.Contains(spec.Approve, name) {
			spec.Approve = append(spec.Approve, name)
		}
	}
	spec.Hosts, spec.Budget = spec.Hosts.Intersect(u.Files.Hosts), u.limited(spec.Budget)
	return spec, nil
}

// Change returns change, for the session of [UserOptions.Resume], with what the files narrow.
// The parts of a budget that change or the session has already overrule theirs.
func (u *Setup) Change(change lode.Change) lode.Change {
	if u.resume == nil {
		return change
	}
	if !u.Files.Hosts.IsZero() && change.Hosts.IsZero() && u.resume.Hosts != nil {
		change.Hosts, _ = egress.Parse(u.resume.Hosts...) // they were parsed before
	}
	change.Hosts = change.Hosts.Intersect(u.Files.Hosts)
	change.Budget = u.limited(cmp.Or(change.Budget, u.resume.Budget))
	return change
}

func (u *Setup) limited(b lode.Budget) lode.Budget {
	b.USD, b.Tokens, b.Seconds = cmp.Or(b.USD, u.Files.USD), cmp.Or(b.Tokens, u.Files.Tokens), cmp.Or(b.Seconds, u.Files.Seconds)
	return b
}
