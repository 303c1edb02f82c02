package cloud

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lode-agent/lode/policy"
)

func TestTokensAreKeptUntilNearTheirEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var down error
		fetched := 0
		tokens := NewTokens(func(context.Context) (Token, error) {
			if time.Sleep(time.Second); down != nil {
				return Token{}, down
			}
			fetched++
			return Token{policy.NewSecret(fmt.Sprint(fetched)), time.Now().Add(time.Hour)}, nil
		})
		check := func(want string) {
			t.Helper()
			if token, err := tokens.get(t.Context()); token.Value.Reveal() != want || (err != nil) != (want == "") {
				t.Errorf("got %q, %v, want %q", token.Value.Reveal(), err, want)
			}
		}
		var callers sync.WaitGroup
		for range 5 {
			callers.Go(func() { check("1") })
		}
		callers.Wait()
		time.Sleep(57 * time.Minute)
		check("1")
		time.Sleep(2 * time.Minute)
		check("2")

		down = errors.New("down")
		time.Sleep(59 * time.Minute)
		check("2")
		time.Sleep(time.Minute)
		check("")
		down = nil
		check("3")
	})
}

func TestWaitingForAnothersFetchEndsWithTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tokens := NewTokens(func(ctx context.Context) (Token, error) {
			<-ctx.Done()
			return Token{}, ctx.Err()
		})
		go func() { _, _ = tokens.get(t.Context()) }()
		synctest.Wait()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := tokens.get(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}

func TestNoCredentialsKeepsOnlyWhatHelps(t *testing.T) {
	const helpful = "tenant 0e63f67d-8201-a800-7cce-96c41fba15e5 in /home/Ann/Projects2/secrets/account.json"
	got := NoCredentials(errors.New(helpful + "\n------------\n" + `{"token":"ya29.a0AfH6SMBx3-made_up/0123456789abcdef"}`)).Message
	if want := "cannot get credentials: " + helpful + ` {"token":"[redacted]"}`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
