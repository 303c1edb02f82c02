package main

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

//go:embed project
var project embed.FS

// makeRepository puts the project in a new bare repository under dir.
func makeRepository(ctx context.Context, dir string) (string, error) {
	work, remote := filepath.Join(dir, "shop"), filepath.Join(dir, "shop.git")
	files, err := fs.Sub(project, "project")
	if err == nil {
		err = os.CopyFS(work, files)
	}
	if err != nil {
		return "", err
	}
	for _, args := range [][]string{
		{"init", "--initial-branch=main"},
		{"add", "."},
		{"-c", "user.name=demo", "-c", "user.email=demo@example.com", "commit", "--message=Start the shop"},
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
