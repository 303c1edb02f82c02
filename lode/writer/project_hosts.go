package writer

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/writer/internal/manifest"
	"github.com/lode-agent/lode/policy/egress"
	"github.com/lode-agent/lode/repo"
)

// maxManifests bounds the files that are searched for hosts.
const maxManifests = 2000

// gitHubDownloads are where GitHub redirects for archives and releases.
var gitHubDownloads = []egress.Target{
	{Host: "codeload.github.com"}, {Host: "objects.githubusercontent.com"}, {Host: "release-assets.githubusercontent.com"},
}

// projectHosts returns the hosts that a session's project already names: its
// source's, those in its manifests and, for Lean, linen's.
func projectHosts(ctx context.Context, env *lode.Env, command checkCommand) (_ egress.Hosts, err error) {
	var hosts []egress.Target
	add := func(address string) {
		if host, ok := manifest.HostOf(address); ok {
			hosts = append(hosts, host)
		}
	}
	if _, local := env.Source.LocalDir(); !local && env.Source.URL != repo.Hosted {
		add(env.Source.URL)
	}
	if command == "" {
		add(linenURL)
	}
	read := func(name string, content io.Reader) error {
		named, err := manifest.Hosts(name, content)
		hosts = append(hosts, named...)
		return err
	}
	if env.Checkout != nil {
		err = readBaseManifests(ctx, env.Checkout, read)
	} else {
		err = readManifests(ctx, env.Workspace.Root, read)
	}
	if slices.Contains(hosts, egress.Target{Host: "github.com"}) {
		hosts = append(hosts, gitHubDownloads...)
	}
	return egress.Of(hosts...), err
}

func readBaseManifests(ctx context.Context, checkout *repo.Checkout, read func(string, io.Reader) error) error {
	files, err := checkout.Mirror().Files(ctx, checkout.State().LocalBase)
	if err != nil {
		return err
	}
	var names, ids []string
	for _, f := range files {
		if f.IsRegular() && manifest.Is(f.Name) && len(ids) < maxManifests {
			names, ids = append(names, f.Name), append(ids, f.ID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	return checkout.Mirror().ReadBlobs(ctx, ids, func(i int, content io.Reader) error { return read(names[i], content) })
}

// readManifests is for a session that works in place, and so has no base commit.
func readManifests(ctx context.Context, dir string, read func(string, io.Reader) error) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var errs []error
	_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case ctx.Err() != nil || len(errs) == maxManifests:
			return fs.SkipAll
		case err != nil || entry.IsDir() && manifest.Skips(entry.Name()):
			return fs.SkipDir
		case entry.Type().IsRegular() && manifest.Is(name):
			f, err := root.Open(name)
			if err == nil {
				err = errors.Join(read(name, f), f.Close())
			}
			errs = append(errs, err)
		}
		return nil
	})
	return errors.Join(errs...)
}
