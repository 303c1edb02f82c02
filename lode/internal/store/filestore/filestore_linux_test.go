package filestore

import (
	"github.com/lode-agent/lode/lode/internal/store"

	"io/fs"
	"os"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

func TestFileStoreDeletesReadOnlyTreesAndFollowsNoLink(t *testing.T) {
	f := openStore(t, t.TempDir())
	// Root ignores permissions, so shed its powers. The thread ends with the test.
	runtime.LockOSThread()
	var none [2]unix.CapUserData
	f.must(unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]))

	id, outside := idOf(1), t.TempDir()
	f.put(outside+"/kept", "")
	f.must(os.Chmod(outside, 0o750))
	lease := f.start(store.Identity{ID: id, Key: "k"})
	f.put(f.sessionPath(id, "cache/mod\xff/pkg/a.go"), "")
	f.must(os.Symlink(outside, f.sessionPath(id, "cache/link")))
	f.must(os.Chmod(f.sessionPath(id, "cache/mod\xff/pkg"), 0))
	f.must(os.Chmod(f.sessionPath(id, "cache/mod\xff"), 0o555))
	f.must(os.Chmod(f.sessionPath(id, "cache"), 0o555))

	f.must(lease.Delete(t.Context()))
	f.equal(append(f.names(f.path(sessionsDir)), f.names(f.path(trashDir))...), []string(nil))
	f.equal(f.names(outside), []string{"kept"})
	info, err := os.Stat(outside)
	f.must(err)
	f.equal(info.Mode().Perm(), fs.FileMode(0o750))
}
