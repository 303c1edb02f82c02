package residency

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestAValueLeavesOnlyWithItsLastUser(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, closeTable := context.WithCancel(t.Context())
		var loads, unloads atomic.Int32
		table := NewTable(ctx, time.Minute, func(int) error { unloads.Add(1); return nil })
		acquire := func(failure error) *Stay[int] {
			s, _, err := table.Acquire(t.Context(), "a", func(*Stay[int]) error { loads.Add(1); return failure })
			if !errors.Is(err, failure) {
				t.Errorf("got %v, want %v", err, failure)
			}
			return s
		}
		expect := func(when string, wantLoads, wantUnloads int32) {
			t.Helper()
			synctest.Wait()
			if loads.Load() != wantLoads || unloads.Load() != wantUnloads {
				t.Errorf("%s: %d loads and %d unloads, want %d and %d", when, loads.Load(), unloads.Load(), wantLoads, wantUnloads)
			}
		}

		first := acquire(nil)
		acquire(nil).Release()
		time.Sleep(time.Hour)
		expect("in use", 1, 0)
		first.Release()
		expect("just released", 1, 0)
		time.Sleep(time.Minute)
		expect("idle", 1, 1)

		acquire(errors.ErrUnsupported)
		expect("a failed load", 2, 2)

		retired := acquire(nil)
		retired.Retire(errors.ErrUnsupported)
		go func() { acquire(nil).Release() }()
		expect("retired, with a user", 3, 2)
		retired.Release()
		expect("replaced", 4, 3)

		closeTable()
		if err := table.Drain(func(int) {}); err != nil {
			t.Error(err)
		}
		acquire(context.Canceled)
		expect("closed", 4, 4)
	})
}
