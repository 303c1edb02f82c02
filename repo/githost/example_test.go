package githost_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo/githost"
)

// A session commits a file and pushes it. The program's main has called [githost.Init].
func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)

	host, err := githost.Open(ctx, filepath.Join(dir, "host"), githost.Options{})
	if err != nil {
		log.Panic(err)
	}
	defer host.Close()

	ada := githost.Client{
		Branch: "session/ada", AuthorName: "Ada", AuthorEmail: "ada@example.com",
		OnPush: func(p githost.Push) { fmt.Println(p.Branch, "accepted:", p.Accepted) },
	}
	clone := filepath.Join(dir, "ada")
	if _, err := host.Clone(ctx, clone, ada.Branch, ada.AuthorName, ada.AuthorEmail); err != nil {
		log.Panic(err)
	}
	link, err := host.Attach(ada)
	if err != nil {
		log.Panic(err)
	}
	defer link.Close()

	runner, err := sandbox.New(sandbox.None(), sandbox.Options{Environ: os.Environ()}) // or bwrap.New, or landlock.New
	if err != nil {
		log.Panic(err)
	}
	box := runner.Box(sandbox.Mounts{Dir: clone, Sockets: link.Sockets, Read: link.Read})
	script := "echo Hello >note.md; git add note.md; git commit -m 'Add a note'; git push origin HEAD:main; git push"
	if _, err := box.Run(ctx, sandbox.Command{Args: []string{"sh", "-c", script}, Env: link.Env}); err != nil {
		log.Panic(err)
	}

	note, err := os.ReadFile(filepath.Join(dir, "host", "main", "note.md"))
	if err != nil {
		log.Panic(err)
	}
	fmt.Printf("%s", note)
	// Output:
	// main accepted: false
	// session/ada accepted: true
	// Hello
}
