// Package budget keeps a session's model calls within what it may spend.
package budget

import (
	"errors"
	"fmt"
	"math"
)

// A Budget is what a session may spend, or what it has spent. As a limit, zero means none.
type Budget struct {
	Tokens  int64   `json:"tokens,omitzero"`
	Credits int64   `json:"credits,omitzero"`
	Seconds float64 `json:"seconds,omitzero"`
	USD     float64 `json:"usd,omitzero"`
}

// Check refuses a limit that makes no sense.
func (b Budget) Check() error {
	const century = 100 * 365 * 24 * 3600
	if b.Tokens < 0 || b.Credits < 0 || !(b.Seconds >= 0 && b.Seconds <= century) || !(b.USD >= 0 && b.USD <= math.MaxFloat64) {
		return errors.New("a budget cannot be negative, or longer than a century")
	}
	return nil
}

// Lifts reports whether b allows more than old, and has no part that is spent.
func (b Budget) Lifts(old, spent Budget) bool {
	raised := false
	for _, part := range [][3]float64{
		{float64(b.Tokens), float64(old.Tokens), float64(spent.Tokens)}, {float64(b.Credits), float64(old.Credits), float64(spent.Credits)},
		{b.Seconds, old.Seconds, spent.Seconds}, {b.USD, old.USD, spent.USD},
	} {
		limit, was, used := part[0], part[1], part[2]
		if limit > 0 && used >= limit {
			return false
		}
		raised = raised || was > 0 && (limit == 0 || limit > was)
	}
	return raised
}

// AddUSD rounds to a billionth of a dollar, so that sums print as people expect.
func AddUSD(a, b float64) float64 { return math.Round((a+b)*1e9) / 1e9 }

// Spent says that a limit has been reached.
func Spent[N int64 | float64](limit N, unit string) string {
	return fmt.Sprintf("The budget of %v %s is spent.", limit, unit)
}

// Unpriced is why a budget in dollars cannot be kept with this model.
func Unpriced(model string) error {
	return fmt.Errorf("the price of %s is not known, so a budget in usd cannot be kept: give the model a price, or use a budget in tokens", model)
}
