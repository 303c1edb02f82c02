package terminal

import (
	"fmt"
	"strings"
	"time"

	"github.com/lode-agent/lode/lode"
)

// A job is a background command, as the writer lists it in a status.
type job struct {
	ID       int
	Command  string
	State    string
	ExitCode *int
	Started  int64 // in Unix milliseconds
}

func jobsOf(s lode.Status) (jobs []job) {
	if s.Fields.Decode("jobs", &jobs) != nil {
		return nil // they are some other toolkit's
	}
	return jobs
}

func (j job) String() string {
	state := strings.ReplaceAll(j.State, "_", " ")
	if j.ExitCode != nil {
		state += fmt.Sprintf(" with code %d", *j.ExitCode)
	}
	return fmt.Sprintf("%d, started %s, %s: %.200s", j.ID, time.UnixMilli(j.Started).Format(time.TimeOnly), state, j.Command)
}
