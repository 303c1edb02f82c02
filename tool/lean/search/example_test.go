package search_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/lean/search"
)

func Example() {
	const project = "/path/to/project"
	runner, err := sandbox.New(sandbox.None(), sandbox.Options{Environ: os.Environ()})
	if err != nil {
		log.Fatal(err)
	}
	ws := &repo.Workspace{Root: project, Box: runner.Box(sandbox.Mounts{Dir: project})}
	index := search.New(ws, search.Options{Shared: "/var/cache/search", Private: "/var/cache/search"})
	defer index.Close()

	found, err := index.Search(context.Background(), search.Query{Text: "List.length (_ ++ _) = _"})
	if err != nil {
		log.Print(err)
	}
	for _, hit := range found.Hits {
		fmt.Println(hit.Signature, hit.Import)
	}
}
