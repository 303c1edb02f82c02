package repotest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"sync"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

// SSH is a repository behind a real sshd, on loopback. Its other fields are values
// for GIT_SSH_COMMAND, which read none of the user's own settings or keys.
type SSH struct {
	URL string
	// Command has a key that the server accepts, and knows the server's.
	Command string
	// WrongKey has another key. UnknownHost knows no key of the server's, and ChangedHost knows another.
	WrongKey, UnknownHost, ChangedHost string
}

// ServeSSH serves r to the present user until the test ends.
func (r *Repo) ServeSSH(t testing.TB) SSH {
	t.Helper()
	sandboxtest.Need(t, "ssh", "ssh-keygen", "sshd")
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	for _, name := range []string{"host", "user", "stranger"} {
		key := filepath.Join(dir, name)
		must(exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key).Run())
		public, err := os.ReadFile(key + ".pub")
		must(err)
		must(os.WriteFile(key+".known", append([]byte("test "), public...), 0o600))
	}
	config := filepath.Join(dir, "sshd_config")
	must(os.WriteFile(config, fmt.Appendf(nil,
		"HostKey %[1]s/host\nAuthorizedKeysFile %[1]s/user.pub\nStrictModes no\nAuthenticationMethods publickey\nKexAlgorithms curve25519-sha256\nLogLevel QUIET\n", dir), 0o600))
	me, err := user.Current()
	must(err)
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(err)
	var serving sync.WaitGroup
	t.Cleanup(func() { listener.Close(); serving.Wait() })
	serving.Go(func() { serveSSH(t, listener, config) })

	command := func(key, known string) string {
		return fmt.Sprintf("ssh -F /dev/null -o IdentitiesOnly=yes -o HostKeyAlias=test -o UserKnownHostsFile=%[1]s/%[2]s.known -i %[1]s/%[3]s", dir, known, key)
	}
	return SSH{
		URL: "ssh://" + me.Username + "@" + listener.Addr().String() + r.Dir, Command: command("user", "host"),
		WrongKey: command("stranger", "host"), UnknownHost: command("user", "none"), ChangedHost: command("user", "stranger"),
	}
}

// serveSSH runs an sshd for each connection, one at a time.
func serveSSH(t testing.TB, listener *net.TCPListener, config string) {
	if os.Getuid() == 0 {
		_ = os.MkdirAll("/run/sshd", 0o755) // root's sshd needs it, and only the system service makes it
	}
	sshd, _ := exec.LookPath("sshd") // it must be called by its whole path
	for {
		conn, err := listener.AcceptTCP()
		if err != nil {
			return
		}
		socket, err := conn.File()
		conn.Close()
		if err != nil {
			t.Error(err)
			return
		}
		cmd := exec.CommandContext(t.Context(), sshd, "-i", "-f", config)
		cmd.Stdin, cmd.Stdout = socket, socket
		_ = cmd.Run() // the client reports what went wrong
		socket.Close()
	}
}
