// Summary turns the output of go test -json into a line for each package, the
// output of failed tests, and a list of skipped ones. Under CI=true a skipped
// test is a failure.
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
)

type test struct{ Package, Test string }

type event struct {
	test
	Action, Output string
}

type summary struct {
	output  map[test]string // of tests that have not ended
	skipped []string
	failed  bool
}

func main() {
	s := summary{output: map[test]string{}}
	for in := bufio.NewReader(os.Stdin); ; {
		line, err := in.ReadBytes('\n')
		var e event
		if json.Unmarshal(line, &e) == nil {
			s.add(e)
		} else {
			os.Stdout.Write(line)
		}
		if err != nil {
			s.failed = s.failed || err != io.EOF
			break
		}
	}
	if len(s.skipped) > 0 {
		fmt.Printf("\nSkipped %d test(s):\n%s", len(s.skipped), strings.Join(s.skipped, ""))
		if os.Getenv("CI") == "true" {
			fmt.Println("FAIL: no test may be skipped under CI=true")
			s.failed = true
		}
	}
	if s.failed {
		os.Exit(1)
	}
}

func (s *summary) add(e event) {
	switch e.Action {
	case "build-output":
		fmt.Print(e.Output)
	case "output":
		if !strings.HasPrefix(e.Output, "=== ") && e.Output != "PASS\n" {
			s.output[e.test] += e.Output
		}
	case "pass", "skip", "fail":
		s.end(e)
	}
}

func (s *summary) end(e event) {
	output := s.output[e.test]
	delete(s.output, e.test)
	switch {
	case e.Action == "fail":
		s.failed = true
		if e.Test == "" {
			s.printUnfinished(e.Package)
		}
		fmt.Print(output)
	case e.Action == "pass" && e.Test == "":
		fmt.Print(output)
	case e.Action == "skip" && e.Test != "":
		reason, _, _ := strings.Cut(output, "--- SKIP")
		s.skipped = append(s.skipped, fmt.Sprintf("  %s %s\n%s", e.Package, e.Test, reason))
	}
}

// printUnfinished shows the tests that a crash or a timeout cut off.
func (s *summary) printUnfinished(pkg string) {
	for t, output := range s.output {
		if t.Package == pkg {
			fmt.Printf("--- UNFINISHED: %s\n%s", t.Test, output)
		}
	}
}
