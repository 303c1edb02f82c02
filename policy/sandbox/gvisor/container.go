package gvisor

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/lode-agent/lode/policy/sandbox"
)

// container is an OCI configuration, with a place for the limits. Its root is what
// bubblewrap shows. Without a mount of its own, /tmp might be replaced by an empty one.
const container = `{
	"ociVersion": "1.0.2",
	"hostname": "sandbox",
	"root": {"path": "/"},
	"mounts": [
		{"destination": "/tmp", "type": "bind", "source": "/tmp", "options": ["rbind"]},
		{"destination": "/dev/shm", "type": "tmpfs", "source": "tmpfs", "options": ["size=67108864"]}
	],
	"process": {
		"args": ["/bin/sh", "/proc/self/fd/4"],
		"cwd": "/",
		"env": ["PATH=/usr/bin:/bin"],
		"user": {"uid": 0, "gid": 0},
		"capabilities": {"bounding": %[1]s, "effective": %[1]s, "permitted": %[1]s},
		"rlimits": %[2]s
	},
	"linux": {"namespaces": [{"type": "pid"}, {"type": "ipc"}, {"type": "uts"}, {"type": "mount"}]}
}`

// initCapabilities are for [firstProcess], which gives the command none.
const initCapabilities = `["CAP_CHOWN", "CAP_SETPCAP"]`

type rlimit struct {
	Type string `json:"type"`
	Soft int64  `json:"soft"`
	Hard int64  `json:"hard"`
}

func containerOf(spec *sandbox.Spec) ([]byte, error) {
	processes, fileBytes := int64(spec.Limits.Processes), spec.Limits.FileBytes
	limits := []rlimit{{"RLIMIT_NPROC", processes, processes}, {"RLIMIT_FSIZE", fileBytes, fileBytes}}
	list, err := json.Marshal(slices.DeleteFunc(limits, func(l rlimit) bool { return l.Hard == 0 }))
	return fmt.Appendf(nil, container, initCapabilities, list), err
}

// firstProcess is process 1, with whose end all others end. It passes SIGTERM on to
// them all, and then waits for them. As under bubblewrap, the command owns no device.
// A shell gives what it starts in the background no input, and has it ignore two signals.
const firstProcess = `exec 4<&0 5>&2 2>/dev/null
chown 1 /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty
trap 'stopping=1; kill -TERM -1' TERM
setpriv --bounding-set=-all --inh-caps=-all env --ignore-environment --default-signal=INT,QUIT %s <&4 2>&5 4<&- 5>&- &
command=$!
wait $command
status=$?
if [ "$stopping" ]; then
	while kill -0 -1; do sleep 0.02; done
	wait $command
	again=$?
	[ $again = 127 ] || status=$again
fi
exit $status
`

// initScript has the command, since JSON cannot carry text that is not UTF-8.
func initScript(spec *sandbox.Spec) string {
	// The shell sets PWD, and keeps env from taking a program with = in its path for a variable.
	words := slices.Concat([]string{"--"}, spec.Env, []string{"/bin/sh", "-c", `cd "$0" && unset OLDPWD && exec "$@"`, spec.Dir}, spec.Args)
	for i, word := range words {
		words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return fmt.Sprintf(firstProcess, strings.Join(words, " "))
}
