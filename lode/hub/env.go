package hub

import (
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/settings"
	"github.com/lode-agent/lode/repo/githost"
)

// variables are the environment's settings for a hub.
type variables struct {
	// The default leaves out the tools that need a model, a checkout or lun, and bash, which exec stands for.
	Tools      []string `env:"LODE_HUB_TOOLS" envDefault:"exec,read,ls,grep,glob,write,edit,check,lsp,lean_probe,lean_save,lean_auto,lean_search,rocq_goals"`
	SharedLogs bool     `env:"LODE_HUB_SHARED_LOGS"`
	UserHeader string   `env:"LODE_HUB_USER_HEADER"`
	Proxies    []string `env:"LODE_HUB_PROXIES"`

	Idle         time.Duration `env:"LODE_HUB_IDLE_TIMEOUT" validate:"gt=0"`
	AuditDays    int           `env:"LODE_HUB_AUDIT_DAYS" validate:"gt=0"`
	Sessions     int           `env:"LODE_HUB_MAX_SESSIONS" validate:"gt=0"`
	UserSessions int           `env:"LODE_HUB_MAX_USER_SESSIONS" validate:"gt=0"`
	Processes    int           `env:"LODE_HUB_PROCESSES" validate:"gt=0"`
	StdinMiB     int           `env:"LODE_HUB_STDIN_MIB" validate:"gt=0"`
	DiskMiB      int           `env:"LODE_HUB_DISK_MIB" validate:"gt=0"`
	FileMiB      int           `env:"LODE_HUB_FILE_MIB" validate:"gt=0"`
	MemoryMiB    int           `env:"LODE_HUB_MEMORY_MIB" validate:"gt=0"`
	PushMiB      int           `env:"LODE_HUB_PUSH_MIB" validate:"gt=0"`
	UnpackedMiB  int           `env:"LODE_HUB_UNPACKED_MIB" validate:"gt=0"`
	CPUs         float64       `env:"LODE_HUB_CPUS" want:"a number, such as 1.5"`
	Cgroup       string        `env:"LODE_HUB_CGROUP"`

	RemoteURL      string        `env:"LODE_HUB_REMOTE_URL"`
	RemoteUsername string        `env:"LODE_HUB_REMOTE_USERNAME"`
	RemoteToken    lode.Secret   `env:"LODE_HUB_REMOTE_TOKEN"`
	RemoteRefresh  time.Duration `env:"LODE_HUB_REMOTE_REFRESH" validate:"gt=0"`

	Sandbox        string `env:"LODE_SANDBOX"`
	SandboxNetwork string `env:"LODE_SANDBOX_NETWORK"`
	SandboxHosts   string `env:"LODE_SANDBOX_HOSTS"`
}

// FromEnv returns the options that the LODE_HUB_ variables in environ describe,
// to which the caller adds at least a Dir and a Sandbox. The warnings are for the operator.
func FromEnv(environ []string) (opts Options, warnings []string, err error) {
	v, err := settings.Read[variables](environ)
	if err != nil {
		return opts, nil, err
	}
	mib := func(n int) int64 { return int64(n) << 20 }
	opts = Options{
		Allow: lode.Allow(v.Tools...), SharedLogs: v.SharedLogs, UserHeader: v.UserHeader,
		Limits: Limits{
			Idle: v.Idle, Retention: time.Duration(min(v.AuditDays, 36500)) * 24 * time.Hour,
			Sessions: v.Sessions, UserSessions: v.UserSessions, Processes: v.Processes, CPUs: v.CPUs, Cgroup: v.Cgroup,
			StdinBytes: mib(v.StdinMiB), DiskBytes: mib(v.DiskMiB), FileBytes: mib(v.FileMiB), MemoryBytes: mib(v.MemoryMiB),
		},
		Git: githost.Options{
			MaxPushBytes: mib(v.PushMiB), MaxUnpackedBytes: mib(v.UnpackedMiB),
			Upstream: githost.Upstream{URL: v.RemoteURL, Username: v.RemoteUsername, Token: v.RemoteToken, Every: v.RemoteRefresh, Environ: environ},
		},
	}
	if v.SandboxNetwork == "on" {
		opts.Network = HostNetwork
	} else if v.SandboxHosts != "" {
		opts.Network = ListedHosts
	}
	for _, proxy := range v.Proxies {
		prefix, err := netip.ParsePrefix(proxy)
		if addr, notAddr := netip.ParseAddr(proxy); notAddr == nil {
			prefix = netip.PrefixFrom(addr, addr.BitLen())
		} else if err != nil {
			return opts, nil, fmt.Errorf("LODE_HUB_PROXIES has %q, which is neither an address nor a range such as 10.0.0.0/8", proxy)
		}
		opts.Proxies = append(opts.Proxies, prefix)
	}
	if opts.UserHeader != "" && len(opts.Proxies) == 0 {
		return opts, nil, errors.New("LODE_HUB_USER_HEADER needs LODE_HUB_PROXIES, the addresses from which to believe it")
	}
	if v.Sandbox == "none" {
		warnings = append(warnings, "NO SANDBOX (LODE_SANDBOX=none): every user of the hub can do all that this server can")
	}
	return opts, warnings, nil
}
