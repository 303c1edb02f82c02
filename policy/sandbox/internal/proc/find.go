package proc

import (
	"bytes"
	"fmt"
	"os"
)

// Find returns the process nearest below root whose first argument is name, from Linux's /proc.
func Find(root int, name string) (pid int, ok bool) {
	for queue := children(root); len(queue) > 0; queue = append(queue[1:], children(queue[0])...) {
		if args, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", queue[0])); bytes.HasPrefix(args, []byte(name+"\x00")) {
			return queue[0], true
		}
	}
	return 0, false
}
