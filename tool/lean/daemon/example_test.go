package daemon_test

import (
	"context"
	"fmt"
	"os"

	"github.com/lode-agent/lode/tool/lean/daemon"
)

func ExampleClient_List() {
	dir, _ := os.MkdirTemp("", "daemons")
	defer os.RemoveAll(dir)
	client := &daemon.Client{Dir: dir} // to make calls, set Build and Command too
	fmt.Println(client.List(context.Background()))
	// Output: [] <nil>
}
