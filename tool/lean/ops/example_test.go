package ops_test

import (
	"fmt"

	"github.com/lode-agent/lode/tool/lean/ops"
)

func ExampleTools() {
	// To call them, pass a workspace and live.New of it.
	for _, t := range ops.Tools(nil, nil) {
		if err := t.Err(); err != nil || t.IsReadOnly() {
			fmt.Println(t.Name(), err)
		}
	}
	// Output:
	// lean_open_files <nil>
	// lean_stats <nil>
	// lean_version <nil>
}
