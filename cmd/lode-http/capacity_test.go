package main

import "testing"

func TestTheHeapGrowsLessAsItGetsLarger(t *testing.T) {
	for live, want := range map[uint64]int{0: 100, 24 * mib: 100, 96 * mib: 25, 240 * mib: 10, 1 << 40: 10} {
		if got := gcPercent(live); got != want {
			t.Errorf("GOGC is %d with %d bytes live, want %d", got, live, want)
		}
	}
}
