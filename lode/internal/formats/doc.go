// Package formats holds state that released versions of lode have stored, and
// the tests that this version can still read it and carry it on.
package formats
