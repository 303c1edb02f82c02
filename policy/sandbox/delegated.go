package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// hostGroup is the child of a delegated cgroup that the host moves to. A cgroup
// whose children have controllers can have no process of its own.
const hostGroup = "host"

// DelegatedCgroup readies the cgroup that this process was started in, as by systemd's
// Delegate=, and returns it for [Limits].Cgroup. It moves the process into a child, and
// gives the children the controllers cpu, memory and pids. Call it before starting any process.
func DelegatedCgroup() (string, error) { return delegatedCgroup("/") }

func delegatedCgroup(root string) (dir string, err error) {
	groups, _ := os.ReadFile(filepath.Join(root, "proc/self/cgroup"))
	_, own, _ := strings.Cut("\n"+string(groups), "\n0::")
	own, _, _ = strings.Cut(own, "\n")
	dir = filepath.Join(root, "sys/fs/cgroup", own)
	offered, err := os.ReadFile(filepath.Join(dir, "cgroup.controllers"))
	if own == "" || err != nil {
		return "", errors.New("this system does not have cgroup v2 at /sys/fs/cgroup")
	}
	wanted := []string{"cpu", "memory", "pids"}
	for _, controller := range wanted {
		if !slices.Contains(strings.Fields(string(offered)), controller) {
			return "", fmt.Errorf("the cgroup %s lacks the controller %s: give the service Delegate=cpu memory pids", dir, controller)
		}
	}
	// Root may write to any cgroup, so this is what keeps it from changing a login's, or the system's.
	self := strconv.Itoa(os.Getpid())
	if members, _ := os.ReadFile(filepath.Join(dir, "cgroup.procs")); strings.TrimSpace(string(members)) != self {
		return "", fmt.Errorf("the cgroup %s has other processes: run as a service with Delegate=cpu memory pids", dir)
	}
	host, group := Limits{Cgroup: filepath.Join(dir, hostGroup)}, Limits{Cgroup: dir}
	if err = os.MkdirAll(host.Cgroup, 0o755); err == nil {
		err = host.set("cgroup.procs", self)
	}
	if err == nil {
		err = group.set("cgroup.subtree_control", "+"+strings.Join(wanted, " +"))
	}
	if err != nil {
		return "", fmt.Errorf("the cgroup %s is not delegated to this user: %w", dir, err)
	}
	return dir, nil
}
