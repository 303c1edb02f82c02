// Package compat has only tests. They hold lode to its promise that a program
// written against one release works with every later one.
//
// The files in testdata list what has been released, a fact on each line: the
// exported Go API, the commands and flags, and the HTTP routes. A line that
// is no longer true is a break. New facts are recorded with
//
//	go test ./cmd/internal/compat -record
//
// which adds lines and never removes one.
package compat
