package report_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/lode-agent/lode/lode/report"
)

func Example() {
	sources := report.Sources{Version: "1.0", Environ: []string{"LODE_SANDBOX=bwrap", "LODE_TOKEN=not-to-be-shown"}}
	for line := range strings.Lines(sources.Markdown(context.Background(), report.Form{})) {
		if strings.HasPrefix(line, "LODE_") {
			fmt.Print(line)
		}
	}
	// Output:
	// LODE_SANDBOX="bwrap"
	// LODE_TOKEN is set
}
