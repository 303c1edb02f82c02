// Package modes keeps commands from making setuid or setgid files, and from
// changing the modes of files that are not theirs. It is empty except on Linux.
//
// A filter cannot tell which file a call means, nor a directory, whose setgid
// bit is harmless, from a program. So changes of mode are handed to a process
// outside the sandbox, which finds the file, judges it and makes the change.
// If that process dies, they fail.
package modes
