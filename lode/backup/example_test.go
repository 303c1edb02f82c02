package backup_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/backup"
)

func Example() {
	ctx := context.Background()
	dir := try(os.MkdirTemp("", "example"))
	defer os.RemoveAll(dir)
	state, monday, elsewhere := filepath.Join(dir, "state"), filepath.Join(dir, "monday"), filepath.Join(dir, "elsewhere")

	engine := try(lode.Open(ctx, lode.Config{Dir: state}))
	defer engine.Close()
	session := try(engine.Create(ctx, lode.Spec{}))
	fmt.Println("sessions:", try(backup.Create(ctx, state, monday)).Sessions)

	try(backup.Restore(ctx, monday, elsewhere))
	restored := try(lode.Open(ctx, lode.Config{Dir: elsewhere}))
	defer restored.Close()
	fmt.Println("restored:", try(restored.Session(ctx, session.ID())).ID() == session.ID())
	// Output:
	// sessions: 1
	// restored: true
}

func try[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
