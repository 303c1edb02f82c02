package sandbox_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/lode-agent/lode/policy/egress"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/bwrap"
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

func ExampleRunner_Sharing() {
	backend, err := bwrap.New(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	hosts, err := egress.Parse("github.com", "*.githubusercontent.com")
	if err != nil {
		log.Fatal(err)
	}
	runner, err := sandbox.New(backend, sandbox.Options{Environ: os.Environ(), Proxy: true, Hosts: hosts})
	if err != nil {
		log.Fatal(err)
	}
	// The commands of session's boxes reach each other's ports, and the listed hosts.
	session, closeNetwork := runner.Sharing(sandbox.Guard{
		Refused: func(t egress.Target, why error) { log.Printf("refused %s: %v", t, why) },
	})
	defer closeNetwork()
	fmt.Println(session.Info().Proxy)
}
