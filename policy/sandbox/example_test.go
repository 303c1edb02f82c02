package sandbox_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/lode-agent/lode/policy/sandbox"
)

func Example() {
	dir, err := os.MkdirTemp("", "checkout")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	// Use bwrap.New in place of None to confine the command.
	runner, err := sandbox.New(sandbox.None(), sandbox.Options{Environ: []string{"API_KEY=dummy"}})
	if err != nil {
		fmt.Println(err)
		return
	}
	exit, err := runner.Box(sandbox.Mounts{Dir: dir}).Run(context.Background(), sandbox.Command{
		Args:    []string{"sh", "-c", `echo "key: ${API_KEY-unset}"; exit 3`},
		Stdout:  os.Stdout,
		Timeout: time.Minute,
	})
	fmt.Println(exit.Code, err)
	// Output:
	// key: unset
	// 3 <nil>
}

func ExampleTail() {
	tail := sandbox.NewTail(7)
	fmt.Fprint(tail, "a → b → c")
	fmt.Printf("%q after %d bytes\n", tail.String(), tail.Dropped())
	// Output: "b → c" after 6 bytes
}
