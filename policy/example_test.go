package policy_test

import (
	"fmt"
	"log"

	"github.com/lode-agent/lode/policy"
)

func Example() {
	host, session := policy.Allow("read", "write", "bash"), policy.Allow("read", "write")
	p := policy.New(host, session)
	fmt.Println(p.Allowed())

	witness, err := p.Permit("write")
	if err != nil {
		log.Fatal(err)
	}
	p.Narrow(policy.Allow("read", "bash")) // takes write away, and does not bring bash back
	fmt.Println(p.Allowed())
	fmt.Println(p.Spend(witness, "write"))
	// Output:
	// read, write
	// read
	// tool 'write' is denied by the session tool policy
}

func ExampleAllowlist() {
	var unset policy.Allowlist
	fmt.Println(unset)
	fmt.Println(policy.Allow())
	fmt.Println(unset.Intersect(policy.Allow("read")))
	// Output:
	// every tool
	// no tool
	// read
}

func ExampleSecret() {
	key := policy.NewSecret("sk-123")
	fmt.Println(key)
	fmt.Println(key.Redact("the key sk-123 has expired"))
	fmt.Println(key.Reveal())
	// Output:
	// [redacted]
	// the key [redacted] has expired
	// sk-123
}
