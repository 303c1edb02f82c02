// Package writes learns which files a command sets out to change. It is empty except on Linux.
//
// A filter stops each system call that can change a file. The host reads the
// path from the caller, notes it, and lets the kernel go on. The caller could
// alter the path in between, so nothing may be protected this way.
package writes
