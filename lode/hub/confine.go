package hub

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"

	"github.com/lode-agent/lode/policy/sandbox"
)

// A Network says what the commands of a hub's users can reach. It never gives
// them more than their runner has.
type Network int

// The networks.
const (
	NoNetwork   Network = iota
	ListedHosts         // the runner's proxy, to the hosts that it lists and no others
	HostNetwork         // all that the runner reaches
)

const (
	defaultProcesses = 1024
	defaultFileBytes = 1 << 30
)

// confine returns runner as the hub's users have it, in a session of either kind.
func (h *Hub) confine(runner *sandbox.Runner) (*sandbox.Runner, error) {
	if confinesNothing(runner) && !confinesNothing(h.opts.Sandbox) {
		return nil, errors.New("the hub needs a sandbox for its users' agent sessions too, and their engine's confines nothing")
	}
	switch {
	case h.opts.Network == HostNetwork:
	case h.opts.Network == ListedHosts && !runner.Info().Network:
		runner = runner.ListedOnly()
	default:
		runner = runner.Offline()
	}
	set, given, limits := h.opts.Limits, h.opts.Sandbox.Limits(), runner.Limits()
	limits.Processes = cmp.Or(set.Processes, tightest(limits.Processes, given.Processes, defaultProcesses))
	limits.FileBytes = cmp.Or(set.FileBytes, tightest(limits.FileBytes, given.FileBytes, defaultFileBytes))
	limits.MemoryBytes = cmp.Or(set.MemoryBytes, tightest(limits.MemoryBytes, given.MemoryBytes))
	// The quota is measured between calls. This stops a command that is far past it.
	limits.DiskBytes = tightest(limits.DiskBytes, given.DiskBytes, set.DiskBytes+min(limits.FileBytes, defaultFileBytes))
	limits.CPUs = cmp.Or(set.CPUs, tightest(limits.CPUs, given.CPUs))
	limits.Cgroup = cmp.Or(set.Cgroup, given.Cgroup, limits.Cgroup)
	if set.CPUs != 0 && limits.Cgroup == "" {
		return nil, errors.New("a limit on CPUs needs LODE_HUB_CGROUP (Limits.Cgroup), a delegated cgroup v2 directory")
	}
	return runner.Hiding(h.opts.Dir).Limited(limits)
}

func confinesNothing(r *sandbox.Runner) bool {
	return r.Info().Backend == sandbox.None().Info().Backend
}

// tightest returns the least of the limits that are not zero, which means none.
func tightest[T int | int64 | float64](limits ...T) (least T) {
	for _, limit := range limits {
		if limit != 0 && (least == 0 || limit < least) {
			least = limit
		}
	}
	return least
}

// checkLoginProxies refuses to believe a user's name from an address that
// runner's commands can send from.
func (h *Hub) checkLoginProxies(runner *sandbox.Runner) error {
	if h.opts.UserHeader == "" || !runner.Info().Network || confinesNothing(h.opts.Sandbox) {
		return nil
	}
	addresses, err := net.InterfaceAddrs()
	if err != nil {
		return fmt.Errorf("compare the trusted proxies with this machine's addresses: %w", err)
	}
	own := []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}
	for _, address := range addresses {
		if p, err := netip.ParsePrefix(address.String()); err == nil {
			own = append(own, netip.PrefixFrom(p.Addr(), p.Addr().BitLen()))
		}
	}
	for _, proxy := range h.opts.Proxies {
		if slices.ContainsFunc(own, proxy.Overlaps) {
			return fmt.Errorf("LODE_HUB_PROXIES (Options.Proxies) has %s, which includes this machine, so a command could send %s and be any user: "+
				"set LODE_SANDBOX_NETWORK=off, or list only a proxy that runs elsewhere", proxy, h.opts.UserHeader)
		}
	}
	return nil
}
