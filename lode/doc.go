// Package lode runs a coding agent inside a Go program.
package lode
