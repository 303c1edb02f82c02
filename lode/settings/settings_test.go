package settings_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lode/settings"
)

type variables struct {
	On    bool          `env:"ON"`
	Runs  int           `env:"RUNS" validate:"gt=0"`
	Wait  time.Duration `env:"WAIT" envDefault:"7"`
	Names []string      `env:"NAMES"`
	Mode  string        `env:"MODE" validate:"oneof=a b" want:"a or b"`
}

func ExampleRead() {
	type limits struct {
		Timeout time.Duration `env:"BOT_TIMEOUT"`
	}
	fmt.Println(settings.Read[limits]([]string{"BOT_TIMEOUT=90"}))
	fmt.Println(settings.Read[limits]([]string{"BOT_TIMEOUT=soon"}))
	// Output:
	// {1m30s} <nil>
	// {0s} BOT_TIMEOUT is "soon", and must be a whole number of seconds
}

func TestOnlyTheGivenVariablesAreRead(t *testing.T) {
	t.Setenv("RUNS", "3")
	for _, c := range []struct {
		environ []string
		want    variables
	}{
		{nil, variables{Wait: 7 * time.Second}},
		{[]string{"ON=true", "RUNS=9", "RUNS=", "WAIT=\r", "MODE="}, variables{Wait: 7 * time.Second}},
		{[]string{"ON=1\r", "RUNS=2\r\n", "WAIT=0", "NAMES=a, b c", "MODE=b"}, variables{true, 2, 0, []string{"a", "b", "c"}, "b"}},
	} {
		got, err := settings.Read[variables](c.environ)
		if diff := cmp.Diff(c.want, got); diff != "" || err != nil {
			t.Errorf("%q: %v\n%s", c.environ, err, diff)
		}
	}
}

func TestAWrongVariableIsNamed(t *testing.T) {
	for pair, want := range map[string]string{
		"RUNS=0":           `RUNS is "0", and must be a whole number above 0`,
		"WAIT=-1":          `WAIT is "-1", and must be a whole number of seconds`,
		"WAIT=99999999999": `WAIT is "99999999999", and must be a whole number of seconds`,
		"MODE=c":           `MODE is "c", and must be a or b`,
	} {
		if _, err := settings.Read[variables]([]string{pair}); fmt.Sprint(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
