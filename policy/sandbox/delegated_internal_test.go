package sandbox

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
)

func TestADelegatedCgroupIsReadiedOnADoubleOfItsFiles(t *testing.T) {
	const unit = "sys/fs/cgroup/system.slice/lode.service"
	self := strconv.Itoa(os.Getpid())
	for _, c := range []struct{ groups, controllers, members, refusal string }{
		{"0::/system.slice/lode.service\n", "cpu io memory pids\n", self + "\n", ""},
		{"4:memory:/system.slice/lode.service\n", "cpu memory pids\n", self + "\n", "cgroup v2"},
		{"0::/system.slice/lode.service\n", "memory pids\n", self + "\n", "lacks the controller cpu"},
		{"0::/system.slice/lode.service\n", "cpu memory pids\n", "1\n" + self + "\n", "has other processes"},
	} {
		root := t.TempDir()
		if err := os.CopyFS(root, fstest.MapFS{
			"proc/self/cgroup":           {Data: []byte(c.groups)},
			unit + "/cgroup.controllers": {Data: []byte(c.controllers)},
			unit + "/cgroup.procs":       {Data: []byte(c.members)},
		}); err != nil {
			t.Fatal(err)
		}
		dir, err := delegatedCgroup(root)
		moved, _ := os.ReadFile(filepath.Join(root, unit, "host/cgroup.procs"))
		enabled, _ := os.ReadFile(filepath.Join(root, unit, "cgroup.subtree_control"))
		if c.refusal == "" && (err != nil || dir != filepath.Join(root, unit) || string(moved) != self || string(enabled) != "+cpu +memory +pids") ||
			c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal) || moved != nil || enabled != nil) {
			t.Errorf("%+v: got %q, %v; moved %q and enabled %q", c, dir, err, moved, enabled)
		}
	}
}
