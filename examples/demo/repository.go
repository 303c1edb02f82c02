package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// makeRepository makes a bare repository under dir, with one commit of these files.
func makeRepository(ctx context.Context, dir, name string, files fs.FS) (string, error) {
	work, remote := filepath.Join(dir, name), filepath.Join(dir, name+".git")
	if err := os.CopyFS(work, files); err != nil {
		return "", err
	}
	for _, args := range [][]string{
		{"init", "--initial-branch=main"},
		{"add", "."},
		{"-c", "user.name=demo", "-c", "user.email=demo@example.com", "commit", "--message=Begin"},
		{"clone", "--bare", ".", remote},
	} {
		if _, err := git(ctx, work, args...); err != nil {
			return "", err
		}
	}
	return remote, nil
}

// git runs without the user's settings, which might sign commits or run hooks.
func git(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", strings.Join(args, " "), err, out)
	}
	return string(out), nil
}
