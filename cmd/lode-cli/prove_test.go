package main

import (
	"encoding/json"
	"testing"

	"github.com/lode-agent/lode/lode/prove"
)

// Package prove has the tests that need Lean.
func TestProveSaysWhatItCanDo(t *testing.T) {
	u := newUser(t)
	u.onlyGit()
	u.lay(map[string]string{
		"Done.lean": "theorem done : True := trivial\n", "Draft.lean": "theorem draft : sorry := sorry\n", "Open.lean": "theorem goal : True := sorry\n",
	})
	u.lode("prove", "Done.lean").exits(0).prints("no sorry to close").says("no model is set, so only automation runs")
	u.lode("prove", "draft").exits(1).prints("open    draft (Draft.lean:1): its statement", "ledger: Still open 1: draft.", "cost: no model call")
	u.lode("prove").exits(2).says("lake is not on the PATH")
	u.lode("prove", "nothing").exits(2).says(`no file or declaration "nothing"`)
	for _, flags := range [][]string{{"--seconds=0"}, {"--seconds=NaN"}, {"--attempts=0"}, {"--budget=usd=0"}, {"--no-model", "--model=a/b"}} {
		u.lode(append([]string{"prove"}, flags...)...).exits(2).says("Usage:")
	}

	u.setenv("LODE_MODEL_NAME=m", "LODE_MODEL_API=nonsense")
	var report prove.Report
	u.must(json.Unmarshal(u.lode("prove", "--json", "--no-model", "Draft.lean").exits(1).stdout.Bytes(), &report))
	if report.Count(prove.Open) != 1 {
		t.Errorf("got %+v", report)
	}
}
