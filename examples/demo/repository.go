package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// makeRepository makes a bare repository under dir, which has only a README.
func makeRepository(ctx context.Context, dir string) (string, error) {
	work, remote := filepath.Join(dir, "money"), filepath.Join(dir, "money.git")
	if err := errors.Join(os.Mkdir(work, 0o755), os.WriteFile(filepath.Join(work, "README.md"), readme, 0o644)); err != nil {
		return "", err
	}
	for _, args := range [][]string{
		{"init", "--initial-branch=main"},
		{"add", "."},
		{"-c", "user.name=demo", "-c", "user.email=demo@example.com", "commit", "--message=Add a README"},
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
