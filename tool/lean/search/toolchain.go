package search

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/tool/lean"
)

const (
	// coreLibrary is in every toolchain, and is rewritten when one is built again.
	coreLibrary = "lib/lean/Init.olean"
	// toolchainPackage stands for the package of the toolchain's modules. That of the project's is "".
	toolchainPackage = "the toolchain"
)

// openToolchain returns the index of the project's toolchain.
func (x *Index) openToolchain(ctx context.Context, d disk, w *watch) ([]shelf, error) {
	dir, hostsOwn, err := x.findToolchain(ctx, d, w)
	if err != nil {
		return nil, err
	}
	parent := x.opts.Private
	if hostsOwn {
		parent = x.opts.Shared
	}
	stat := w.add(filepath.Join(dir, coreLibrary))
	if key := fmt.Sprint(dir, " ", stat.size, " ", stat.mtime); x.toolchain == nil || x.toolchain.key != key {
		x.toolchain.close()
		x.toolchain = newStore(parent, key)
	}
	return x.toolchain.syncOnce(ctx, d, func() ([]unit, error) { return toolchainUnits(ctx, d, dir) })
}

// findToolchain returns the toolchain's directory, and whether it was found
// among the host's own, with no word from a command.
func (x *Index) findToolchain(ctx context.Context, d disk, w *watch) (dir string, hostsOwn bool, _ error) {
	pinned := ""
	for dir := x.ws.ProjectDir(); pinned == "" && within(dir, x.ws.Root) && dir != "/"; dir = filepath.Dir(dir) {
		w.add(filepath.Join(dir, "lean-toolchain"))
		text, _ := d.text(filepath.Join(dir, "lean-toolchain")) // there may be none
		pinned = strings.TrimSpace(text)
	}
	if dir, err := d.files.Resolve(x.ws.Box.LeanToolchain(pinned)); err == nil && statOf(filepath.Join(dir, coreLibrary)).exists() {
		return dir, true, nil
	}
	if x.asked.dir == "" || x.asked.pinned != pinned {
		prefix, err := x.askLean(ctx)
		if err != nil {
			return "", false, fmt.Errorf("find Lean's toolchain: %w", err)
		}
		x.asked.pinned, x.asked.dir = pinned, prefix
	}
	dir, err := d.files.Resolve(x.asked.dir)
	if err != nil || !statOf(filepath.Join(dir, coreLibrary)).exists() {
		err = fmt.Errorf("the toolchain at %.200q has no %s", x.asked.dir, coreLibrary)
		x.asked.dir = ""
	}
	return dir, false, err
}

// askLean is for a toolchain that only elan can name, such as its default, or that it must first install.
func (x *Index) askLean(ctx context.Context) (string, error) {
	command, err := lean.Lake(ctx, x.ws)
	if err != nil {
		return "", err
	}
	out, log := sandbox.NewHead(4<<10), sandbox.NewTail(1<<10)
	command.Args, command.Stdout, command.Stderr = []string{"lean", "--print-prefix"}, out, log
	command.Timeout, command.Offline = time.Minute, true
	exit, err := x.ws.Box.Run(ctx, command)
	if err == nil && exit.Code != 0 {
		err = errors.Join(context.Cause(ctx), fmt.Errorf("`lean --print-prefix` failed: %s", strings.TrimSpace(log.String())))
	}
	return strings.TrimSpace(out.String()), err
}

func toolchainUnits(ctx context.Context, d disk, dir string) (units []unit, failure error) {
	libDir := filepath.Join(dir, "lib", "lean")
	w := walk{disk: d, enter: func(string) bool { return true }, missed: func(_ string, err error) { failure = err }}
	w.visit = func(path string) {
		stem, ok := strings.CutSuffix(strings.TrimPrefix(path, libDir+"/"), ".olean")
		if !ok {
			return
		}
		sources := filepath.Join(dir, "src", "lean")
		if strings.HasPrefix(stem, "Lake") {
			sources = filepath.Join(sources, "lake")
		}
		units = append(units, unit{name: moduleName(stem), pkg: toolchainPackage, source: filepath.Join(sources, stem+".lean"), olean: path, stamp: stampOf([]byte(stem))})
	}
	err := w.run(ctx, libDir)
	return units, errors.Join(err, failure)
}
