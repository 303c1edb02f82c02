package loop

import (
	"fmt"
	"runtime/debug"
)

// Apart runs f on a goroutine of its own, and waits for it. A goroutine keeps the
// stack that it has once needed, and the loop's then spends its life waiting for the
// model. With the deeper work apart, each waiting session has half the stack.
func Apart(f func()) {
	panicked := make(chan string)
	go func() {
		defer close(panicked)
		defer func() {
			if v := recover(); v != nil {
				panicked <- fmt.Sprintf("%v\n%s", v, debug.Stack())
			}
		}()
		f()
	}()
	if v, ok := <-panicked; ok {
		panic(v)
	}
}
