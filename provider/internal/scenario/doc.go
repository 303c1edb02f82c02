// Package scenario holds the tests that every wire format must pass, both
// directly and through the broker's strict double.
package scenario
