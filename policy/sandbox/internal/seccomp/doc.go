// Package seccomp builds Linux's filters of system calls, and answers the calls
// that a filter hands to a listener. It is empty on other systems.
package seccomp
