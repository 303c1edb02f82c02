package examples

import (
	"regexp"
	"testing"
)

func TestGoTestRefutesAClaimAndConfirmsTheFix(t *testing.T) {
	t.Parallel()
	story := regexp.MustCompile(`(?s)looks right.*Verification failed.*the total is 250, want 350.*` +
		`\[tool result\] check\nexit code 0\nok\s+shop.*\[lode\] verified\n\[lode\] run_finished`)
	if got := run(t, ".", nil, "go", "run", "./gotest"); !story.MatchString(got) {
		t.Errorf("the example printed:\n%s", got)
	}
}
