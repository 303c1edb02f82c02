package usage

import (
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

func TestMachineIsTheLeastOfItsLimits(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		want  Machine
	}{
		"no cgroup": {nil, Machine{8 << 30, 32768}},
		"version 2, in a parent": {map[string]string{
			"proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/b/memory.max": "max\n",
			"sys/fs/cgroup/a/memory.max": "1024\n", "sys/fs/cgroup/pids.max": "99\n",
		}, Machine{1024, 99}},
		"version 1, in a container": {map[string]string{
			"proc/self/cgroup": "4:memory:/docker/1\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "2048\n",
		}, Machine{2048, 32768}},
	} {
		root := fstest.MapFS{"proc/meminfo": {Data: []byte("MemTotal:  8388608 kB\n")}, "proc/sys/kernel/pid_max": {Data: []byte("32768\n")}}
		for path, text := range c.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if diff := cmp.Diff(c.want, MachineIn(root)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
