// Package lun has the tools with which a model writes for lun.
//
// [Build] and [Call] are lun_build and lun_call, and [BuildPublished] and
// [Target] are the same work for Go code. [Check] finds most of what lun would
// refuse before anything is published, and [CheckTool] adds that to the tool "check".
package lun

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lode-agent/lode/lunclient"
	"github.com/lode-agent/lode/policy/liaison"
)

// ErrNotConfigured is the error of every operation that has no client.
var ErrNotConfigured = errors.New("no lun is configured")

// Options connect the tools to a session. Each function is asked at every use.
type Options struct {
	// Client reaches lun. If it is nil, the tools say that no lun is configured.
	Client *lunclient.Client
	// Contracts are merged into every build.
	Contracts lunclient.Contracts
	// Execution returns the session's limits, or nil if it has none, and the
	// execution that it holds, or nil if a restart has lost it. Nil means neither.
	Execution func() (*lunclient.Limits, *lunclient.Execution)
	// Credentials returns what lun reads the repository with. A nil function or
	// zero credentials mean a public repository.
	Credentials func(context.Context) (liaison.Credentials, error)
	// Builds returns what SaveBuilds last stored. Both are required with a Client.
	Builds     func() Builds
	SaveBuilds func(context.Context, Builds) error
}

// Builds is what a session remembers of its builds.
type Builds struct {
	// Last is the last build that ended, whether ready or failed.
	Last Built `json:"last,omitzero"`
	// Ready is the last one that was ready. Calls go to it.
	Ready Built `json:"ready,omitzero"`
}

// Built names a build and its commit.
type Built struct {
	ID     string `json:"id"`
	Commit string `json:"commit"`
}

func (o Options) usable() error {
	if o.Client == nil {
		return ErrNotConfigured
	}
	if o.Builds == nil || o.SaveBuilds == nil {
		return errors.New("lun.Options needs Builds and SaveBuilds")
	}
	return nil
}

func (o Options) execution() (*lunclient.Limits, *lunclient.Execution) {
	if o.Execution == nil {
		return nil, nil
	}
	return o.Execution()
}

const maxDiagnostics = 60

func listDiagnostics(all []lunclient.Diagnostic) string {
	if len(all) == 0 {
		return ""
	}
	var texts []string
	for _, d := range all[:min(len(all), maxDiagnostics)] {
		d.Message = cut(d.Message, 4000)
		texts = append(texts, d.String())
	}
	return fmt.Sprintf("\n\n%d diagnostic(s):\n%s", len(all), strings.Join(texts, "\n\n"))
}

// cut keeps the first characters of text, and says so if it drops any.
func cut(text string, characters int) string {
	if kept := fmt.Sprintf("%.*s", characters, text); len(kept) < len(text) {
		return fmt.Sprintf("%s\n(truncated: %d more bytes)", kept, len(text)-len(kept))
	}
	return text
}
