package writer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-playground/validator/v10"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lunclient"
	"github.com/lode-agent/lode/policy/egress"
	"github.com/lode-agent/lode/policy/sandbox"
)

// variables are the environment's settings, each with its rule.
type variables struct {
	AllowLocal string `env:"LODE_ALLOW_LOCAL"`
	MaxSteps   string `env:"LODE_MAX_STEPS"`

	ModelProvider string `env:"LODE_MODEL_PROVIDER"`
	ModelName     string `env:"LODE_MODEL_NAME"`
	ModelAPI      string `env:"LODE_MODEL_API"`
	ModelBaseURL  string `env:"LODE_MODEL_BASE_URL"`
	ModelKey      string `env:"LODE_MODEL_API_KEY"`
	MaxTokens     string `env:"LODE_MODEL_MAX_TOKENS" validate:"omitempty,number,max=9" want:"a whole number"`
	Window        string `env:"LODE_MODEL_CONTEXT_WINDOW" validate:"omitempty,number,max=9" want:"a whole number"`
	Reasoning     string `env:"LODE_MODEL_REASONING" validate:"omitempty,oneof=none minimal low medium high xhigh max" want:"none, minimal, low, medium, high, xhigh or max"`
	Temperature   string `env:"LODE_MODEL_TEMPERATURE" validate:"omitempty,numeric" want:"a number"`
	ToolChoice    string `env:"LODE_MODEL_TOOL_CHOICE"`

	AllowModels string `env:"LODE_ALLOW_MODELS"`
	AllowHosts  string `env:"LODE_ALLOW_HOSTS"`

	LiaisonURL      string `env:"LODE_LIAISON_URL"`
	CredentialsWait string `env:"LODE_CREDENTIALS_WAIT" validate:"omitempty,number,max=9" want:"a whole number of seconds"`

	LunURL          string `env:"LODE_LUN_URL"`
	LunToken        string `env:"LODE_LUN_TOKEN"`
	LunBuildTimeout string `env:"LODE_LUN_BUILD_TIMEOUT" validate:"omitempty,number,max=9" want:"a whole number of seconds"`
	LunCallTimeout  string `env:"LODE_LUN_CALL_TIMEOUT" validate:"omitempty,number,max=9" want:"a whole number of seconds"`
	LinenRev        string `env:"LODE_LINEN_REV"`

	ModelTimeout     string `env:"LODE_MODEL_TIMEOUT" validate:"omitempty,number,max=9" want:"a whole number of seconds"`
	ModelCallTimeout string `env:"LODE_MODEL_CALL_TIMEOUT" validate:"omitempty,number,max=9" want:"a whole number of seconds"`
	GitTimeout       string `env:"LODE_GIT_TIMEOUT" validate:"omitempty,number,max=9" want:"a whole number of seconds"`
	CheckTimeout     string `env:"LODE_CHECK_TIMEOUT" validate:"omitempty,number,max=9" want:"a whole number of seconds"`

	CheckCommand string `env:"LODE_CHECK_COMMAND"`
	PackageCache string `env:"LODE_PACKAGE_CACHE"`
	Toolchain    string `env:"LODE_TOOLCHAIN"`

	Sandbox        string `env:"LODE_SANDBOX"`
	SandboxNetwork string `env:"LODE_SANDBOX_NETWORK" validate:"omitempty,oneof=proxy on off" want:"proxy, on or off"`
	SandboxHosts   string `env:"LODE_SANDBOX_HOSTS"`
	SandboxRead    string `env:"LODE_SANDBOX_READ"`
	SandboxEnv     string `env:"LODE_SANDBOX_ENV"`

	SandboxMemory    string `env:"LODE_SANDBOX_MEMORY_MIB" validate:"omitempty,eq=off|number,max=9" want:"a whole number of MiB, or off"`
	SandboxProcesses string `env:"LODE_SANDBOX_PROCESSES" validate:"omitempty,eq=off|number,max=9" want:"a whole number, or off"`
	SandboxDisk      string `env:"LODE_SANDBOX_DISK_MIB" validate:"omitempty,eq=off|number,max=9" want:"a whole number of MiB, or off"`
	SandboxCgroup    string `env:"LODE_SANDBOX_CGROUP"`
}

// FromEnv returns the settings that the LODE_ variables in environ describe,
// with a sandbox that it has tried. Pass it [os.Environ].
//
// Without LODE_WORKDIR, Dir is ~/.local/state/lode. The warnings are for the user.
func FromEnv(ctx context.Context, environ []string) (s Settings, warnings []string, err error) {
	values := valuesOf(environ)
	v, err := readVariables(values)
	if err != nil {
		return s, nil, err
	}
	s = Settings{
		Local:            v.AllowLocal == "1",
		CheckCommand:     v.CheckCommand,
		PackageCache:     v.PackageCache,
		Toolchain:        v.Toolchain,
		Limits:           lode.Limits{Steps: number(v.MaxSteps), Git: seconds(v.GitTimeout)},
		ModelTimeout:     seconds(v.ModelTimeout),
		ModelCallTimeout: seconds(v.ModelCallTimeout),
		CheckTimeout:     seconds(v.CheckTimeout),

		Reasoning:       v.Reasoning,
		AllowModels:     names(v.AllowModels),
		AllowHosts:      names(v.AllowHosts),
		LiaisonURL:      v.LiaisonURL,
		CredentialsWait: seconds(v.CredentialsWait),

		LunURL:   v.LunURL,
		Lun:      lunclient.Options{Token: lode.NewSecret(v.LunToken), Timeout: seconds(v.LunCallTimeout), BuildTimeout: seconds(v.LunBuildTimeout)},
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
	if err := s.readModels(&v, values); err != nil {
		return s, nil, err
	}

	hosts, err := egress.Parse(names(v.SandboxHosts)...)
	if err != nil {
		return s, nil, fmt.Errorf("LODE_SANDBOX_HOSTS: %w", err)
	}
	runner, warning, err := NewSandbox(ctx, cmp.Or(v.Sandbox, "auto"), sandbox.Options{
		Network: v.SandboxNetwork == "on",
		Proxy:   cmp.Or(v.SandboxNetwork, "proxy") == "proxy",
		Hosts:   hosts,
		Environ: environ,
		Pass:    names(v.SandboxEnv),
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
	if v.SandboxHosts != "" && !runner.Info().Proxy {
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
	values := valuesOf(environ)
	if dir := values["LODE_WORKDIR"]; dir != "" {
		return dir, nil
	}
	if values["HOME"] == "" {
		return "", errors.New("there is no state directory: set LODE_WORKDIR or HOME")
	}
	return filepath.Join(values["HOME"], ".local", "state", "lode"), nil
}

func valuesOf(environ []string) map[string]string {
	values := make(map[string]string, len(environ))
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = strings.TrimRight(value, "\r\n") // as sourced from a file with CRLF
	}
	return values
}

func readVariables(values map[string]string) (v variables, err error) {
	for field, value := range reflect.ValueOf(&v).Elem().Fields() {
		value.SetString(values[field.Tag.Get("env")])
	}
	if broken, ok := errors.AsType[validator.ValidationErrors](validator.New().Struct(v)); ok {
		field, _ := reflect.TypeFor[variables]().FieldByName(broken[0].StructField())
		return v, fmt.Errorf("%s is %q, and must be %s", field.Tag.Get("env"), broken[0].Value(), field.Tag.Get("want"))
	}
	return v, nil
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
func tokens(text string) int {
	if text == "" {
		return 0
	}
	return cmp.Or(number(text), -1)
}

func seconds(text string) time.Duration { return time.Duration(number(text)) * time.Second }

func names(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
}
