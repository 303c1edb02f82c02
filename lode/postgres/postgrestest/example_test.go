package postgrestest_test

import (
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/postgres"
	"github.com/lode-agent/lode/lode/postgres/postgrestest"
)

func Example() {
	// In a test file, this is func TestOnPostgres(t *testing.T).
	_ = func(t *testing.T) {
		server := postgrestest.Start(t)
		store, err := postgres.Open(t.Context(), server.Database(t), postgres.Options{})
		if err != nil {
			t.Fatal(err)
		}
		defer store.Close()
		engine, err := lode.Open(t.Context(), lode.Config{Dir: t.TempDir(), Store: store, Roaming: true})
		if err != nil {
			t.Fatal(err)
		}
		defer engine.Close()

		server.Restart(t)
		if _, err := engine.Create(t.Context(), lode.Spec{}); err != nil {
			t.Errorf("after a crash of the database: %v", err)
		}
	}
}
