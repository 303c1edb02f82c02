package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/hub"
	"github.com/lode-agent/lode/policy/sandbox"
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
	if opts.Sandbox, err = s.hubSandbox(); err != nil {
		return err
	}
	if err := s.checkLoginProxies(opts); err != nil {
		return err
	}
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

func (s *service) hubSandbox() (*sandbox.Runner, error) {
	runner := s.config.Sandbox.Hiding(s.config.Dir)
	if runner.Info().Backend == sandbox.None().Info().Backend {
		if s.env.get("LODE_SANDBOX") != "none" {
			return nil, errors.New("the hub needs a sandbox, and none works here: install bubblewrap, or run on Linux 6.2 or later with Landlock")
		}
		s.warnings = append(s.warnings, "NO SANDBOX (LODE_SANDBOX=none): every user of the hub can do all that this server can")
	}
	if s.env.get("LODE_SANDBOX_NETWORK") != "on" {
		runner = runner.Offline()
	}
	n := numbers{env: s.env}
	limits := sandbox.Limits{
		Processes: cmp.Or(n.get("LODE_HUB_PROCESSES"), 256), FileBytes: int64(cmp.Or(n.get("LODE_HUB_FILE_MIB"), 1024)) * mib,
		MemoryBytes: int64(n.get("LODE_HUB_MEMORY_MIB")) * mib, Cgroup: s.env.get("LODE_HUB_CGROUP"),
	}
	cpus, err := strconv.ParseFloat(cmp.Or(s.env.get("LODE_HUB_CPUS"), "0"), 64)
	switch limits.CPUs = cpus; {
	case n.err != nil:
		return nil, n.err
	case err != nil:
		return nil, errors.New("LODE_HUB_CPUS must be a number, such as 1.5")
	case limits.Cgroup == "" && (limits.MemoryBytes != 0 || limits.CPUs != 0):
		return nil, errors.New("LODE_HUB_MEMORY_MIB and LODE_HUB_CPUS need LODE_HUB_CGROUP, a delegated cgroup v2 directory")
	}
	return runner.Limited(limits)
}

// checkLoginProxies refuses to believe a user's name from an address that
// sandboxed commands, those of agent sessions included, can send from.
func (s *service) checkLoginProxies(opts hub.Options) error {
	if opts.UserHeader == "" || !s.config.Sandbox.Info().Network || s.env.get("LODE_SANDBOX") == "none" {
		return nil
	}
	addresses, err := net.InterfaceAddrs()
	if err != nil {
		return fmt.Errorf("compare LODE_HUB_PROXIES with this machine's addresses: %w", err)
	}
	own := []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}
	for _, address := range addresses {
		if p, err := netip.ParsePrefix(address.String()); err == nil {
			own = append(own, netip.PrefixFrom(p.Addr(), p.Addr().BitLen()))
		}
	}
	for _, proxy := range opts.Proxies {
		if slices.ContainsFunc(own, proxy.Overlaps) {
			return fmt.Errorf("LODE_HUB_PROXIES has %s, which includes this machine, so a command could send LODE_HUB_USER_HEADER and be any user: "+
				"set LODE_SANDBOX_NETWORK=off, or list only a proxy that runs elsewhere", proxy)
		}
	}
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
