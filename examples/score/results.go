package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/lode-agent/lode/lode/prove"
)

// failed is the status of a task that could not be tried.
const failed prove.Status = "failed"

type result struct {
	// Key stands for the task, the program and its settings.
	Key     string       `json:"key"`
	ID      string       `json:"id"`
	Status  prove.Status `json:"status"`
	By      prove.Prover `json:"by,omitempty"`
	Seconds float64      `json:"seconds"` // of the whole process
	Search  float64      `json:"search"`  // the part of them spent on goals
	Tokens  int64        `json:"tokens"`
	USD     float64      `json:"usd"`
	// Detail is the proof, the counterexample, or why there is neither.
	Detail string `json:"detail"`
}

func (r result) String() string {
	line := fmt.Sprintf("%-7s %6.1f s  %s", r.Status, r.Seconds, r.ID)
	if r.Status == failed {
		line += ": " + r.Detail
	}
	return line
}

// A resultLog is a file of results, one a line. A later one for a key replaces an earlier.
type resultLog struct {
	*os.File
	results map[string]result
}

func openLog(name string) (*resultLog, error) {
	f, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(f)
	log := &resultLog{f, map[string]result{}}
	if err == nil && len(content) > 0 && !bytes.HasPrefix(content, []byte(`{"key":`)) {
		err = fmt.Errorf("%s is not a file of results", name)
	}
	for line := range bytes.Lines(content) {
		if r := (result{}); json.Unmarshal(line, &r) == nil {
			log.results[r.Key] = r
		} else if err == nil && !bytes.HasSuffix(line, []byte("\n")) { // a crash cut it short
			_, err = f.WriteString("\n")
		}
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return log, nil
}

func (l *resultLog) add(r result) error {
	l.results[r.Key] = r
	encoder := json.NewEncoder(l.File)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}

func summary(results []result, tasks int) string {
	var total result
	count, byModel := map[prove.Status]int{}, 0
	for _, r := range results {
		if count[r.Status]++; r.By == prove.ByModel {
			byModel++
		}
		total.Seconds, total.Search, total.Tokens, total.USD = total.Seconds+r.Seconds, total.Search+r.Search, total.Tokens+r.Tokens, total.USD+r.USD
	}
	var b strings.Builder
	fmt.Fprintf(&b, "\nproved   %d of %d (%.1f%%), %d of them by the model\n", count[prove.Proved], tasks, 100*float64(count[prove.Proved])/float64(tasks), byModel)
	fmt.Fprintf(&b, "refuted  %d\nopen     %d\n", count[prove.Refuted], count[prove.Open])
	if left := tasks - len(results); left+count[failed] > 0 {
		fmt.Fprintf(&b, "failed   %d, and %d not run\n", count[failed], left)
	}
	fmt.Fprintf(&b, "time     %.0f s in all, of which %.0f s on the goals\ncost     $%.2f, %d tokens", total.Seconds, total.Search, total.USD, total.Tokens)
	return b.String()
}
