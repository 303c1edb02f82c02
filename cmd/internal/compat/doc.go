// Package compat has only tests. They hold lode to its promise that a program
// written against the docs of one release works with every later one.
//
// The files in testdata list what is promised, a fact on each line: the commands
// and flags, the HTTP routes, and the Go API that the README, docs/ and the
// runnable examples show. That is each name in their code, with all its fields
// and methods, and each type that those mention, with the members that the docs use.
//
// A line that is no longer true is a break. New facts are recorded with
//
//	go test ./cmd/internal/compat -record
//
// which adds lines and never removes one, even if the docs stop showing it.
package compat
