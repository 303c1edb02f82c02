// Package sdkcheck tests lode's requests, fixtures and doubles against the
// vendors' own Go SDKs. It is a module of its own so that the library depends
// on none of them.
package sdkcheck
