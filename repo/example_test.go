package repo_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
)

func Example() {
	ctx := context.Background()
	dir, origin := exampleRepository()
	defer os.RemoveAll(dir)

	runner, err := sandbox.New(sandbox.None(), sandbox.Options{Environ: os.Environ()})
	if err != nil {
		log.Panic(err)
	}
	checkout, err := repo.Clone(ctx, repo.Config{
		Dir:    dir,
		Source: repo.Source{URL: origin, Path: "proofs"},
		Box:    runner.Box(sandbox.Mounts{Dir: filepath.Join(dir, "checkout")}),
	})
	if err != nil {
		log.Panic(err)
	}

	file := filepath.Join(checkout.Workspace().ProjectDir(), "Answer.lean")
	if err := os.WriteFile(file, []byte("def answer := 42\n"), 0o644); err != nil {
		log.Panic(err)
	}
	published, err := checkout.Publish(ctx, "Define the answer")
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(published.Branch, published.Changes)
	// Output: main [{proofs/Answer.lean added}]
}

// exampleRepository makes a temporary directory that holds a repository with one commit.
func exampleRepository() (dir, origin string) {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Panic(err)
	}
	cmd := exec.Command("sh", "-ec", `git init -b main origin
		git -C origin -c user.name=Example -c user.email=example@example.com commit --allow-empty -m Start`)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH")}
	if err := cmd.Run(); err != nil {
		log.Panic(err)
	}
	return dir, filepath.Join(dir, "origin")
}

func ExampleSource_Clean() {
	src, err := repo.Source{URL: "https://GitHub.com/acme/books/", Path: "./lean/"}.Clean()
	fmt.Println(src.URL, src.Path, err)
	// Output: https://github.com/acme/books.git lean <nil>
}
