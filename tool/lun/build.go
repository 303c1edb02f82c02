package lun

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/lode-agent/lode/lunclient"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
)

const maxReport = 30_000 // characters

// Build returns the tool "lun_build", which calls [BuildPublished] and shows the
// outcome. The result is an error unless the build is ready.
func Build(checkout *repo.Checkout, opts Options) tool.Tool {
	const description = "Have lun build the last published commit, as its lun.json declares, and wait for the outcome. " +
		"Unpublished changes are not built: publish first."
	return tool.New("lun_build", description, func(ctx context.Context, _ struct{}) (tool.Result, error) {
		build, err := BuildPublished(ctx, checkout, opts)
		if err != nil {
			return tool.Errorf("lun_build failed: %v", err), nil
		}
		builds := opts.Builds()
		text := cut(describe(build), maxReport)
		if changes, err := checkout.Changes(ctx); err == nil && len(changes) > 0 {
			text = fmt.Sprintf("Note: lun built the published commit %s, without your %d unpublished change(s).\n\n%s", builds.Last.Commit, len(changes), text)
		}
		if build.State != lunclient.Ready && builds.Ready.ID != "" {
			text += "\n\nlun_call still uses the last ready build, of commit " + builds.Ready.Commit + "."
		}
		return tool.Result{Content: text, IsError: build.State != lunclient.Ready}, nil
	}).With(tool.UsesNetwork)
}

// BuildPublished has lun build the published commit, with that commit's lun.json
// and the contracts merged in. It waits for the build to end, and saves it.
// A build that fails is returned like any other.
func BuildPublished(ctx context.Context, checkout *repo.Checkout, opts Options) (*lunclient.Build, error) {
	if err := opts.usable(); err != nil {
		return nil, err
	}
	state, source := checkout.State(), checkout.Mirror().Source()
	manifest, err := publishedManifest(ctx, checkout.Mirror(), state)
	if err != nil {
		return nil, err
	}
	if limits, _ := opts.execution(); limits != nil {
		if err := limits.Current.Permit(manifest); err != nil {
			return nil, err
		}
	}
	if manifest, err = opts.Contracts.Apply(manifest); err != nil {
		return nil, err
	}
	src := lunclient.Source{URL: source.URL, Branch: state.Branch, Commit: state.RemoteHead, Path: source.Path}
	if opts.Credentials != nil {
		if src.Credentials, err = opts.Credentials(ctx); err != nil {
			return nil, err
		}
	}
	build, err := opts.Client.Build(ctx, src, manifest)
	if err != nil {
		return nil, err
	}
	builds := opts.Builds()
	builds.Last = Built{ID: build.ID, Commit: src.Commit}
	if build.State == lunclient.Ready {
		builds.Ready = builds.Last
	} else if builds.Ready.ID == build.ID {
		builds.Ready = Built{} // lun had lost it, and could not build it again
	}
	if err := opts.SaveBuilds(ctx, builds); err != nil {
		return nil, fmt.Errorf("save the build: %w", err)
	}
	return build, nil
}

func publishedManifest(ctx context.Context, mirror *repo.Mirror, state repo.State) (*lunclient.Manifest, error) {
	name := path.Join(mirror.Source().Path, lunclient.ManifestFile)
	r, w := io.Pipe()
	fetched := make(chan error, 1)
	go func() {
		fetched <- mirror.Git(ctx, nil, w, "cat-file", "blob", state.LocalBase+":"+name)
		_ = w.Close()
	}()
	manifest, err := lunclient.ReadManifest(r)
	_, _ = io.Copy(io.Discard, r)
	if gitErr := <-fetched; gitErr != nil {
		if ctx.Err() != nil {
			return nil, errors.Join(ctx.Err(), gitErr)
		}
		return nil, fmt.Errorf("%s is not in the published commit %s: write it, and publish", name, state.RemoteHead)
	}
	return manifest, err
}

func describe(build *lunclient.Build) string {
	text := fmt.Sprintf("lun build %s: %s", build.ID, build.State)
	if build.Error != "" {
		text += "\nerror: " + build.Error
	}
	text += listDiagnostics(build.Diagnostics)
	if build.State != lunclient.Ready {
		return text
	}
	var functions, graphs []string
	for _, f := range build.Functions {
		functions = append(functions, f.Name)
	}
	for _, g := range build.Graphs {
		graphs = append(graphs, g.Name)
	}
	text += "\n\nfunctions: " + strings.Join(functions, ", ") + "\ngraphs: " + strings.Join(graphs, ", ")
	if len(graphs) > 0 {
		structure, _ := json.Marshal(build.Graphs) // strings and integers always encode
		text += "\ngraph structure: " + string(structure)
	}
	return text
}
