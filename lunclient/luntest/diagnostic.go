package luntest

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type diagnostic struct {
	Scope    string `json:"scope"`
	Name     string `json:"name,omitempty"`
	Severity string `json:"severity"`
	Message  string `json:"message"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Column   *int   `json:"column,omitempty"`
	Hint     string `json:"hint,omitempty"`
}

func problem(scope, name, format string, args ...any) diagnostic {
	return diagnostic{Scope: scope, Name: name, Severity: "error", Message: fmt.Sprintf(format, args...), Line: 1, Column: new(0)}
}

// report adds diagnostics under the names of the files that lun would generate.
func (b *build) report(diagnostics ...diagnostic) {
	for _, d := range diagnostics {
		switch d.Scope {
		case "function":
			d.File = fmt.Sprintf("LunDriver/Functions/F%d.lean", b.spec.function(d.Name))
		case "graph":
			d.File = fmt.Sprintf("LunDriver/Graphs/G%d.lean", b.spec.graph(d.Name))
		case "driver":
			d.File = "LunDriver/Runtime.lean"
		}
		if strings.Contains(d.Message, "Linen.Control.Reactive") || strings.Contains(d.Message, "Linen.Control.Monad.Effect.Handler") {
			d.Hint = "the project's linen may be older than 1.3.0"
		}
		b.diagnostics = append(b.diagnostics, d)
	}
}

func (b *build) hasErrors() bool {
	return slices.ContainsFunc(b.diagnostics, func(d diagnostic) bool { return d.Severity == "error" })
}

var (
	lakeMessageStart = regexp.MustCompile(`(?m)^((error|warning|info|trace): |[✔✖⚠ℹ] |Some required |Build completed)`)
	lakePosition     = regexp.MustCompile(`^(?:\./)*([^:\n]+\.lean):(\d+):(\d+): `)
)

// lakeErrors finds the errors in what lake build printed.
func lakeErrors(output string) []diagnostic {
	var diagnostics []diagnostic
	starts := append(lakeMessageStart.FindAllStringIndex(output, -1), []int{len(output)})
	for i := 1; i < len(starts); i++ {
		text, isError := strings.CutPrefix(strings.TrimSpace(output[starts[i-1][0]:starts[i][0]]), "error: ")
		if !isError {
			continue
		}
		d := diagnostic{Scope: "build", Severity: "error", Message: text}
		if at := lakePosition.FindStringSubmatch(text); at != nil {
			line, _ := strconv.Atoi(at[2])
			column, _ := strconv.Atoi(at[3])
			d.Scope, d.File, d.Line, d.Column, d.Message = "project", at[1], line, &column, text[len(at[0]):]
		}
		diagnostics = append(diagnostics, d)
	}
	return diagnostics
}
