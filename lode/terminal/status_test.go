package terminal

import (
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lode"
)

func TestAStatusShowsJobsAndTheAnswer(t *testing.T) {
	var got strings.Builder
	err := WriteStatus(&got, lode.Status{Answer: []byte(`{"ok":true}`), Fields: lode.Fields{"jobs": []byte(`[
		{"id": 1, "command": "serve", "state": "running", "started": 1000},
		{"id": 2, "command": "make\nall", "state": "exited", "exitCode": 0, "started": 2000}]`)}})
	want := regexp.MustCompile(`job +1, started \S+:01, running: serve\njob +2, started \S+, exited with code 0: make all\nanswer +\{"ok":true\}\n`)
	if err != nil || !want.MatchString(got.String()) {
		t.Errorf("got %v and:\n%s", err, &got)
	}
}

func TestATypedAnswerIsPrintedOnce(t *testing.T) {
	const answer = `{"ok":true}`
	for _, c := range []struct {
		format      Format
		reply, want string
	}{{Progress, "Done.", answer + "\n"}, {Progress, answer, ""}, {JSON, "Done.", ""}} {
		var got strings.Builder
		NewPrinter(&got, io.Discard, c.format).Answer(lode.Result{Answer: []byte(answer), Entries: []lode.Entry{{Type: lode.EntryAssistant, Text: c.reply}}})
		if got.String() != c.want {
			t.Errorf("%+v printed %q", c, &got)
		}
	}
}
