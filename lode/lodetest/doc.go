// Package lodetest helps to test programs that embed lode or implement its interfaces.
//
// [TestStore] checks an implementation of [lode.Store] against the contract:
//
//	func TestMyStore(t *testing.T) {
//		lodetest.TestStore(t, func(t *testing.T) lode.Store { return openEmptyStore(t) })
//	}
package lodetest
