// Package state is what a session is, as plain values, and how it may change. It writes nothing.
//
// A [Session] is what a journal adds up to. A [Transaction] gathers one change to
// it, which the engine stores and then applies. [Meta.Enter] says which event may
// follow which. [Restore] reads a journal back.
//
// Package lode documents Entry, Question, Todo and Grant for its users, as
// structs with the same fields. They convert, so the compiler keeps them alike.
package state
