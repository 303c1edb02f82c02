package settings

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// An Age is a duration that is written with its unit, as 30d, 12h or 90m. A bare
// number is refused, since what is too old would depend on a guess.
type Age time.Duration

// UnmarshalText implements [encoding.TextUnmarshaler].
func (a *Age) UnmarshalText(text []byte) error {
	d, err := time.ParseDuration(string(text))
	if number, ok := strings.CutSuffix(string(text), "d"); ok {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		d = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || d < 0 {
		return errors.New("give a time with its unit, such as 30d, 12h or 90m")
	}
	*a = Age(d)
	return nil
}
