package lode_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lode-agent/lode/lode"
)

func ExampleMemoryStore() {
	ctx := context.Background()
	store := lode.NewMemoryStore()

	id := lode.Identity{ID: "0123456789abcdef0123456789abcdef", Owner: "acme"}
	lease, err := store.Create(ctx, id, lode.Commit{
		Head:    []byte(`{"agent":"build"}`),
		Records: []lode.Record{{Entry: true, Data: []byte(`{"text":"hello"}`)}},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer lease.Close()

	for head, err := range store.List(ctx, new("acme")) {
		fmt.Println(string(head.Data), head.Entries, err)
	}
	// Output: {"agent":"build"} 1 <nil>
}
