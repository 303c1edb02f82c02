package writer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/settings"
	"github.com/lode-agent/lode/lunclient"
	"github.com/lode-agent/lode/policy/egress"
	"github.com/lode-agent/lode/policy/sandbox"
)

// variables are the environment's settings, each with its rule.
type variables struct {
	AllowLocal bool   `env:"LODE_ALLOW_LOCAL"`
	MaxSteps   string `env:"LODE_MAX_STEPS"` // a wrong one is only warned of

	ModelProvider string      `env:"LODE_MODEL_PROVIDER"`
	ModelName     string      `env:"LODE_MODEL_NAME"`
	ModelAPI      string      `env:"LODE_MODEL_API"`
	ModelBaseURL  string      `env:"LODE_MODEL_BASE_URL"`
	ModelKey      lode.Secret `env:"LODE_MODEL_API_KEY"`
	MaxTokens     *int        `env:"LODE_MODEL_MAX_TOKENS"`
	Window        *int        `env:"LODE_MODEL_CONTEXT_WINDOW"`
	Reasoning     string      `env:"LODE_MODEL_REASONING" validate:"oneof=none minimal low medium high xhigh max" want:"none, minimal, low, medium, high, xhigh or max"`
	Temperature   *float64    `env:"LODE_MODEL_TEMPERATURE" validate:"gte=0" want:"a number from 0 to 2"`
	ToolChoice    string      `env:"LODE_MODEL_TOOL_CHOICE"`

	AllowModels []string `env:"LODE_ALLOW_MODELS"`
	AllowHosts  []string `env:"LODE_ALLOW_HOSTS"`

	LiaisonURL      string        `env:"LODE_LIAISON_URL"`
	CredentialsWait time.Duration `env:"LODE_CREDENTIALS_WAIT"`

	LunURL          string        `env:"LODE_LUN_URL"`
	LunToken        lode.Secret   `env:"LODE_LUN_TOKEN"`
	LunBuildTimeout time.Duration `env:"LODE_LUN_BUILD_TIMEOUT"`
	LunCallTimeout  time.Duration `env:"LODE_LUN_CALL_TIMEOUT"`
	LinenRev        string        `env:"LODE_LINEN_REV"`

	ModelTimeout     time.Duration `env:"LODE_MODEL_TIMEOUT"`
	ModelCallTimeout time.Duration `env:"LODE_MODEL_CALL_TIMEOUT"`
	GitTimeout       time.Duration `env:"LODE_GIT_TIMEOUT"`
	CheckTimeout     time.Duration `env:"LODE_CHECK_TIMEOUT"`

	Retention settings.Age `env:"LODE_RETENTION" want:"a time with its unit, such as 30d or 12h"`

	CheckCommand string `env:"LODE_CHECK_COMMAND"`
	PackageCache string `env:"LODE_PACKAGE_CACHE"`
	Toolchain    string `env:"LODE_TOOLCHAIN"`

	Sandbox        string   `env:"LODE_SANDBOX" envDefault:"auto"`
	SandboxNetwork string   `env:"LODE_SANDBOX_NETWORK" envDefault:"proxy" validate:"oneof=proxy on off" want:"proxy, on or off"`
	SandboxHosts   []string `env:"LODE_SANDBOX_HOSTS"`
	SandboxRead    string   `env:"LODE_SANDBOX_READ"`
	SandboxEnv     []string `env:"LODE_SANDBOX_ENV"`

	SandboxMemory    string `env:"LODE_SANDBOX_MEMORY_MIB" validate:"eq=off|number,max=9" want:"a whole number of MiB, or off"`
	SandboxProcesses string `env:"LODE_SANDBOX_PROCESSES" validate:"eq=off|number,max=9" want:"a whole number, or off"`
	SandboxDisk      string `env:"LODE_SANDBOX_DISK_MIB" validate:"eq=off|number,max=9" want:"a whole number of MiB, or off"`
	SandboxCgroup    string `env:"LODE_SANDBOX_CGROUP"`
}

// FromEnv returns the settings that the LODE_ variables in environ describe,
// with a sandbox that it has tried. Pass it [os.Environ].
//
// Without LODE_WORKDIR, Dir is ~/.local/state/lode. The warnings are for the user.
func FromEnv(ctx context.Context, environ []string) (s Settings, warnings []string, err error) {
	v, err := settings.Read[variables](environ)
	if err != nil {
		return s, nil, err
	}
	s = Settings{
		Local:            v.AllowLocal,
		CheckCommand:     v.CheckCommand,
		PackageCache:     v.PackageCache,
		Toolchain:        v.Toolchain,
		Limits:           lode.Limits{Steps: number(v.MaxSteps), Git: v.GitTimeout},
		Retention:        time.Duration(v.Retention),
		ModelTimeout:     v.ModelTimeout,
		ModelCallTimeout: v.ModelCallTimeout,
		CheckTimeout:     v.CheckTimeout,

		Reasoning:       v.Reasoning,
		AllowModels:     v.AllowModels,
		AllowHosts:      v.AllowHosts,
		LiaisonURL:      v.LiaisonURL,
		CredentialsWait: v.CredentialsWait,

		LunURL:   v.LunURL,
		Lun:      lunclient.Options{Token: v.LunToken, Timeout: v.LunCallTimeout, BuildTimeout: v.LunBuildTimeout},
		LinenRev: v.LinenRev,
	}
	if err := s.checkBroker(); err != nil {
		return s, nil, fmt.Errorf("LODE_LIAISON_URL: %w", err)
	}
	if _, err := s.lunClient(); err != nil {
		return s, nil, fmt.Errorf("LODE_LUN_URL: %w", err)
	}
	if v.MaxSteps != "" && s.Limits.Steps == 0 {
		warnings = append(warnings, fmt.Sprintf("LODE_MAX_STEPS is %q, not a number above 0, so the default applies", v.MaxSteps))
	}
	if s.Dir, err = StateDir(environ); err != nil {
		return s, nil, err
	}
	if s.Catalog, err = CatalogFromEnv(environ); err != nil {
		return s, nil, err
	}
	if err := s.readModels(&v, settings.Values(environ)); err != nil {
		return s, nil, err
	}

	hosts, err := egress.Parse(v.SandboxHosts...)
	if err != nil {
		return s, nil, fmt.Errorf("LODE_SANDBOX_HOSTS: %w", err)
	}
	runner, warning, err := NewSandbox(ctx, v.Sandbox, sandbox.Options{
		Network: v.SandboxNetwork == "on",
		Proxy:   v.SandboxNetwork == "proxy",
		Hosts:   hosts,
		Environ: environ,
		Pass:    v.SandboxEnv,
		Read:    strings.FieldsFunc(v.SandboxRead, func(r rune) bool { return r == os.PathListSeparator }),
		Limits: sandbox.Limits{
			MemoryBytes: limit(v.SandboxMemory, 1<<20), Processes: int(limit(v.SandboxProcesses, 1)),
			DiskBytes: limit(v.SandboxDisk, 1<<20), Cgroup: v.SandboxCgroup,
		},
	})
	if err != nil {
		return s, nil, fmt.Errorf("LODE_SANDBOX: %w", err)
	} else if warning != "" {
		warnings = append(warnings, warning)
	}
	if len(v.SandboxHosts) > 0 && !runner.Info().Proxy {
		warnings = append(warnings, "LODE_SANDBOX_HOSTS has no effect, since commands do not go through the proxy: see LODE_SANDBOX and LODE_SANDBOX_NETWORK")
	}
	s.Sandbox = runner
	return s, warnings, nil
}

// FromEnvAttended is [FromEnv] for a program with a person at it. Where no
// sandbox works it does not fail: each call that runs code waits for their approval.
func FromEnvAttended(ctx context.Context, environ []string) (s Settings, warnings []string, err error) {
	if s, warnings, err = FromEnv(ctx, environ); !errors.Is(err, ErrNoSandbox) {
		return s, warnings, err
	}
	s, warnings, err = FromEnv(ctx, append(slices.Clip(environ), "LODE_SANDBOX=none"))
	s.Approve = []string{lode.EffectCode}
	return s, append(warnings, "NO SANDBOX works here, so code can reach all that you can, and you are asked before each call that runs any: see lode-cli doctor"), err
}

// StateDir returns the Dir that [FromEnv] would, without trying a sandbox.
func StateDir(environ []string) (string, error) {
	values := settings.Values(environ)
	if dir := values["LODE_WORKDIR"]; strings.HasPrefix(dir, "~") {
		return "", fmt.Errorf("LODE_WORKDIR is %q, and must be a path in full, since only a shell expands ~", dir)
	} else if dir != "" {
		return dir, nil
	}
	if values["HOME"] == "" {
		return "", errors.New("there is no state directory: set LODE_WORKDIR or HOME")
	}
	return filepath.Join(values["HOME"], ".local", "state", "lode"), nil
}

// number returns 0, which means the default, for anything but a positive number.
func number(text string) int {
	n, _ := strconv.Atoi(text)
	return max(n, 0)
}

// limit reads one of the sandbox's limits, which is given in units of so much.
func limit(text string, unit int64) int64 {
	if text == "off" {
		return sandbox.NoLimit
	}
	return int64(number(text)) * unit
}

// tokens keeps an explicit zero, which is out of range, from meaning the default.
func tokens(n *int) int {
	if n == nil {
		return 0
	}
	return cmp.Or(*n, -1)
}
