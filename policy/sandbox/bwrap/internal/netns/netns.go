// Package netns is the part of the bubblewrap back end that runs inside a new
// network namespace: a copy of the host's program, which makes sockets there,
// sends them to the host and exits.
//
// The copy takes its role while this package is initialized, so the host's main
// needs no call. Go initializes packages in the order of their paths, each once
// its imports are ready. This one must import nothing but syscall: it then comes
// before os, and so before any initializer of the host's that could have an effect.
package netns

// Variable gives a copy its role. Its value has a letter for each socket to make.
const Variable = "LODE_SANDBOX_NETNS_SOCKETS"

// The letters of [Variable].
const (
	IPv4 = '4'
	IPv6 = '6'
)

// ReplyFD is the copy's socket to the host. It sends a one-byte message for its
// user namespace, for its network namespace, and for each socket. Each carries
// the descriptor, if that could be opened.
const ReplyFD = 3
