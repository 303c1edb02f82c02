// Package nosandbox lets a test on Linux run the programs as on a machine where
// no sandbox works.
package nosandbox
