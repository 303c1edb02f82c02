package live

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// A SaveMethod says how a module's artifacts came to be up to date.
type SaveMethod string

// The methods.
const (
	// SaveUpToDate means that Lake had nothing to do.
	SaveUpToDate SaveMethod = "up_to_date"
	// SaveCheckpoint means that they were written from the server's state, and Lake accepts them.
	SaveCheckpoint SaveMethod = "checkpoint"
	// SaveBuild means that Lake built the module.
	SaveBuild SaveMethod = "build"
)

// A SaveResult is the answer of [Server.Save].
type SaveResult struct {
	Sync SyncResult `json:"sync"`
	// Saved reports that Lake holds the module to be up to date. It may use sorry.
	Saved bool `json:"saved"`
	// Reason says why it was not saved, or why that took a build.
	Reason string     `json:"reason,omitempty"`
	Method SaveMethod `json:"method,omitempty"`
	Module string     `json:"module,omitempty"`
	// SourceHash is the SHA-256 of the text, with \n for \r\n.
	SourceHash string `json:"sourceHash"`
	// Artifacts are the .olean, .ilean and .c files, from the project directory.
	Artifacts []string `json:"artifacts,omitempty"`
}

// Save checks a file and brings its module's build artifacts up to date, so
// that its importers need not check it again. A file with errors is not saved,
// which is a result. One that is no module of the Lake project is an error.
func (s *Server) Save(ctx context.Context, path string) (SaveResult, error) {
	return withRevision(ctx, s, target{At: At{Path: path}, retryImports: true, needs: saveLibrary}, func(ctx context.Context, r *revision) (SaveResult, error) {
		verdict, err := r.wait(ctx)
		result := SaveResult{Sync: verdict, Reason: verdict.Reason, SourceHash: fmt.Sprintf("%x", sha256.Sum256([]byte(r.text)))}
		if err != nil || !verdict.Ready {
			return result, err
		}
		select {
		case s.saving <- struct{}{}: // Lake takes no lock of its own
			defer func() { <-s.saving }()
		case <-ctx.Done():
			return result, context.Cause(ctx)
		}
		err = r.save(ctx, &result)
		return result, err
	})
}

func (r *revision) save(ctx context.Context, result *SaveResult) (err error) {
	if result.Module, err = r.module(ctx); err != nil {
		return err
	}
	var unwritten watch
	unwritten.add(r.file)
	result.Method = SaveUpToDate
	out, err := r.proc.build(ctx, result.Module, "--no-build")
	if err == nil && out.code != 0 {
		result.Method, result.Reason = SaveCheckpoint, "lake refused it"
		switch refusal := r.checkpoint(ctx, result.Module, result.Sync, unwritten); {
		case refusal == nil:
			out, err = r.proc.build(ctx, result.Module, "--no-build")
		case errors.Is(refusal, errSuperseded):
			return refusal
		default:
			result.Reason = refusal.Error()
		}
	}
	if err == nil && out.code != 0 {
		result.Method, result.Reason = SaveBuild, "no checkpoint: "+result.Reason
		out, err = r.proc.build(ctx, result.Module)
	} else {
		result.Reason = ""
	}
	if err != nil {
		return err
	}
	if out.code != 0 {
		result.Reason = "lake build failed:\n" + abridge(out.stdout)
		return nil
	}
	result.Artifacts, err = r.proc.artifacts(ctx, result.Module)
	result.Saved = err == nil
	return err
}

func (p *process) build(ctx context.Context, module string, flags ...string) (lakeOutput, error) {
	return p.runLake(ctx, append([]string{"build", "--no-ansi", "+" + module}, flags...)...)
}

// module asks Lake for the name of r's module.
func (r *revision) module(ctx context.Context) (string, error) {
	out, err := r.proc.runLake(ctx, "setup-file", r.file)
	if err != nil {
		return "", err
	}
	var setup struct{ Name string }
	if out.code != 0 || json.Unmarshal([]byte(out.stdout), &setup) != nil {
		return "", fmt.Errorf("lake cannot set up %s: %s", r.path, out.stderr)
	}
	if setup.Name == "_unknown" {
		return "", fmt.Errorf("%s is not a module of any library or executable in the lakefile", r.path)
	}
	return setup.Name, nil
}

// artifacts lists the files of a module that is up to date.
func (p *process) artifacts(ctx context.Context, module string) (paths []string, _ error) {
	out, err := p.runLake(ctx, "query", "--no-build", "--quiet", "+"+module+":olean", "+"+module+":ilean", "+"+module+":c")
	if err != nil {
		return nil, err
	}
	if out.code != 0 {
		return nil, fmt.Errorf("lake cannot find the artifacts of %s: %s", module, out.stderr)
	}
	for name := range strings.SplitSeq(strings.TrimSpace(out.stdout), "\n") {
		paths = append(paths, p.server.inProject(p.absolute(name)))
	}
	return paths, nil
}
