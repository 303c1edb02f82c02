// Package examples has one runnable program in each folder, and the tests that
// run them.
package examples
