// Package githost hosts one git repository for many clients, each of which
// works on a branch of its own and lands commits on main by pushing.
//
// A client in a sandbox with no network reaches the [Host] through a [Link];
// any other git through [Host.Handler]; an agent session through [Host.Remote].
// Whoever can fetch can fetch every branch.
//
// # Push rules
//
// A push is refused as a whole, with a message that starts with "lode:" and
// says what to do, if:
//
//  1. the client has no branch;
//  2. it names main, a tag or anything else that is no client's branch;
//  3. it names another client's branch;
//  4. it deletes the branch;
//  5. the new commit does not descend from the branch's last one;
//  6. there is no main;
//  7. the new commit neither contains main nor is in main already.
//
// So is one that is too large as sent, unpacked or checked out, whose objects
// are incomplete or fail git's checks, or whose paths are too long (2048 bytes,
// 255 a part, 32 MiB in all). A push through a [Link] must also pass
// [repo.CheckFilters], since git in a sandbox runs no filter.
//
// [Client.Merge] lifts rule 7 for a push that lost a race; otherwise the host never
// merges. The rules are Go code in the host's process rather than hooks, so no
// change to a file's mode turns them off.
//
// A push lands at the moment main moves, which is synced to disk before the
// pusher is answered. Only the check and that move exclude other pushes, by a
// lock that holds across processes; uploads do not. Pushes, and the publishes of
// [Host.Remote], take turns in one [repo.Queue]. A transfer may take ten minutes,
// the wait for the lock two, and each exchange with the upstream two.
//
// # Upstream
//
// With an [Upstream], that repository's main is the truth. The host follows it,
// and accepts a push only once the upstream has taken it. While the upstream
// cannot be reached, fetches are served from the host's copy and pushes are
// refused.
//
// If the upstream is rewound or rewritten, or both sides have moved, nothing is
// forced: [UpstreamStatus] reports it, and pushes are refused until the
// upstream's main contains the host's again. To give up the host's commits
// instead, close the sessions that have them, and run
//
//	git -C knowledge.git update-ref refs/heads/main refs/upstream/fetched
//
// # Files
//
// The host's directory holds the bare repository, knowledge.git, and main, a
// checkout to browse. While a host is open nothing in main has write
// permission; whatever is put there anyway goes at the next landing. Symbolic
// links appear in it as text files. The directory run holds locks, sockets and
// uploads. Keep all but main out of the reach of sandboxed commands.
package githost
