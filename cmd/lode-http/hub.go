package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/hub"
	"github.com/lode-agent/lode/repo/githost"
)

const (
	hubPath = "/hub"
	mib     = 1 << 20
)

// hubTools leave out those that need a model, a checkout or lun, and bash, which exec stands for.
const hubTools = "exec,read,ls,grep,write,edit,check,lsp,lean_probe,lean_save,rocq_goals"

func hubDir(stateDir string) string { return filepath.Join(stateDir, "hub") }

// openHub comes before openEngine, whose sessions may use the hub's repository.
func (s *service) openHub(ctx context.Context) (err error) {
	if s.env.get("LODE_HUB") != "1" {
		return nil
	}
	opts, err := s.env.hubOptions()
	if err != nil {
		return err
	}
	if s.env.get("LODE_SANDBOX") == "none" {
		s.warnings = append(s.warnings, "NO SANDBOX (LODE_SANDBOX=none): every user of the hub can do all that this server can")
	}
	opts.Sandbox = s.config.Sandbox.Hiding(s.config.Dir)
	opts.Dir, opts.Token, opts.Version, opts.Logger = hubDir(s.config.Dir), s.token, version(), s.log
	opts.Toolkits = slices.Clone(s.config.Toolkits)
	if s.hub, err = hub.Open(ctx, opts); err != nil {
		return err
	}
	s.closers = append(s.closers, s.hub.Close)
	s.onStop(s.hub.Drain)
	s.config.Toolkits, s.authorize = append(s.config.Toolkits, s.hub.Toolkit()), s.hub.Authorize
	return nil
}

func (s *service) mountHub(context.Context) error {
	if s.hub == nil {
		return nil
	}
	others, mounted := s.handler, http.StripPrefix(hubPath, s.hub)
	s.handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, hubPath+"/") {
			mounted.ServeHTTP(w, r)
		} else {
			others.ServeHTTP(w, r)
		}
	})
	return nil
}

func (e environment) hubOptions() (hub.Options, error) {
	n := numbers{env: e}
	opts := hub.Options{
		Allow:      lode.Allow(list(cmp.Or(e.get("LODE_HUB_TOOLS"), hubTools))...),
		SharedLogs: e.get("LODE_HUB_SHARED_LOGS") == "1",
		UserHeader: e.get("LODE_HUB_USER_HEADER"),
		Limits: hub.Limits{
			Idle:         time.Duration(n.get("LODE_HUB_IDLE_TIMEOUT")) * time.Second,
			Retention:    time.Duration(min(n.get("LODE_HUB_AUDIT_DAYS"), 36500)) * 24 * time.Hour,
			Sessions:     n.get("LODE_HUB_MAX_SESSIONS"),
			UserSessions: n.get("LODE_HUB_MAX_USER_SESSIONS"),
			StdinBytes:   int64(n.get("LODE_HUB_STDIN_MIB")) * mib,
			DiskBytes:    int64(n.get("LODE_HUB_DISK_MIB")) * mib,
			Processes:    n.get("LODE_HUB_PROCESSES"),
			FileBytes:    int64(n.get("LODE_HUB_FILE_MIB")) * mib,
			MemoryBytes:  int64(n.get("LODE_HUB_MEMORY_MIB")) * mib,
			Cgroup:       e.get("LODE_HUB_CGROUP"),
		},
		Git: githost.Options{
			MaxPushBytes:     int64(n.get("LODE_HUB_PUSH_MIB")) * mib,
			MaxUnpackedBytes: int64(n.get("LODE_HUB_UNPACKED_MIB")) * mib,
			Upstream: githost.Upstream{
				URL: e.get("LODE_HUB_REMOTE_URL"), Username: e.get("LODE_HUB_REMOTE_USERNAME"), Token: lode.NewSecret(e.get("LODE_HUB_REMOTE_TOKEN")),
				Every: time.Duration(n.get("LODE_HUB_REMOTE_REFRESH")) * time.Second, Environ: e,
			},
		},
	}
	if e.get("LODE_SANDBOX_NETWORK") == "on" {
		opts.Network = hub.HostNetwork
	} else if e.get("LODE_SANDBOX_HOSTS") != "" {
		opts.Network = hub.ListedHosts
	}
	var err error
	if opts.Limits.CPUs, err = strconv.ParseFloat(cmp.Or(e.get("LODE_HUB_CPUS"), "0"), 64); err != nil {
		return opts, errors.New("LODE_HUB_CPUS must be a number, such as 1.5")
	}
	for _, proxy := range list(e.get("LODE_HUB_PROXIES")) {
		prefix, err := netip.ParsePrefix(proxy)
		if addr, notAddr := netip.ParseAddr(proxy); notAddr == nil {
			prefix = netip.PrefixFrom(addr, addr.BitLen())
		} else if err != nil {
			return opts, fmt.Errorf("LODE_HUB_PROXIES has %q, which is neither an address nor a range such as 10.0.0.0/8", proxy)
		}
		opts.Proxies = append(opts.Proxies, prefix)
	}
	if opts.UserHeader != "" && len(opts.Proxies) == 0 {
		return opts, errors.New("LODE_HUB_USER_HEADER needs LODE_HUB_PROXIES, the addresses from which to believe it")
	}
	return opts, n.err
}

// numbers reads whole numbers, and keeps the first error.
type numbers struct {
	env environment
	err error
}

func (n *numbers) get(name string) int {
	value, err := n.env.count(name, "a whole number")
	n.err = cmp.Or(n.err, err)
	return value
}

func list(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }
