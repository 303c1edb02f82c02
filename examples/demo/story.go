package main

import (
	_ "embed"
	"encoding/json"

	"github.com/lode-agent/lode/lode"
)

// The story's files, which examples/python/walkthrough.py plays too.
var (
	//go:embed story/README.md
	readme []byte // all that the repository has at first
	//go:embed story/request.json
	request []byte // the task, and what must hold for it to be done
	//go:embed story/script.json
	script []byte // the scripted model's replies
	//go:embed story/steps.json
	steps []byte // of the graph, once it is served
)

// A graphStep gives some of the inputs, and expects a sum.
type graphStep struct {
	Inputs map[string]json.RawMessage
	Sum    json.RawMessage
}

func storySpec(remote string, realModel bool) (lode.Spec, error) {
	spec, err := lode.ParseSpec(request)
	if err != nil {
		return spec, err
	}
	if spec.Source.URL = remote; !realModel {
		spec.Fields["model"] = json.RawMessage(`{"api": "scripted", "script": ` + string(script) + `}`)
	}
	return spec, nil
}
