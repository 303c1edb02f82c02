package leantest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// SmallToolchain makes dir a toolchain that seems to have only a few modules,
// of lists and numbers, and so is quick to index for search. Its lake starts the
// real one, which must follow it on the PATH. It returns that PATH.
func SmallToolchain(dir string) (path string, _ error) {
	out, err := exec.Command("lean", "--print-prefix").Output()
	if err != nil {
		return "", fmt.Errorf("find Lean: %w", err)
	}
	prefix := strings.TrimSpace(string(out))
	links := []string{"src", "include"}
	for _, module := range []string{
		"Init", "Init/Prelude", "Init/Notation", "Init/Core", "Init/GetElem", "Init/Data/Nat/Basic", "Init/Data/Array/Basic", "Init/Data/String/Search",
		"Init/Data/List/Basic", "Init/Data/List/Perm", "Init/Data/List/Sort/Basic", "Init/Data/List/Sort/Lemmas", "Std/Data/HashMap/Basic",
	} {
		links = append(links, "lib/lean/"+module+".olean", "lib/lean/"+module+".olean.server")
	}
	for _, name := range links {
		link := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o750), os.Symlink(filepath.Join(prefix, name), link)); err != nil {
			return "", err
		}
	}
	bin, script := filepath.Join(dir, "bin"), fmt.Appendf(nil, "#!/bin/sh\nexec %q \"$@\"\n", filepath.Join(prefix, "bin", "lake"))
	err = errors.Join(os.MkdirAll(bin, 0o750), os.WriteFile(filepath.Join(bin, "lake"), script, 0o700)) //nolint:gosec // a program
	return bin + string(filepath.ListSeparator) + os.Getenv("PATH"), err
}
