// Package postgrestest starts a real PostgreSQL for a test.
// It serves lode's own tests, and may change in any release.
package postgrestest

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

// A Server is a PostgreSQL that listens only on a Unix socket of its own.
type Server struct {
	dir, bin  string
	owner     *syscall.Credential // nil unless the test runs as root, which PostgreSQL refuses
	databases atomic.Int32
}

// Start starts a server, which stops with the test. Without PostgreSQL the test
// is skipped, or fails under CI=true. It is also skipped under -short.
func Start(t testing.TB) *Server {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out tests that need PostgreSQL")
	}
	s := new(Server)
	if debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(debian) > 0 {
		s.bin = filepath.Dir(debian[len(debian)-1])
	} else {
		sandboxtest.Need(t, "initdb")
	}
	var err error
	if s.dir, err = os.MkdirTemp("", "lode-pg-"); err != nil { // short, for the socket's sake
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(s.dir) })
	if os.Geteuid() == 0 {
		nobody, err := user.Lookup("nobody")
		if err != nil {
			t.Fatal(err)
		}
		id, _ := strconv.Atoi(nobody.Uid)
		s.owner = &syscall.Credential{Uid: uint32(id), Gid: uint32(id)}
		if err := os.Chown(s.dir, id, id); err != nil {
			t.Fatal(err)
		}
	}
	s.run(t, "", "initdb", "--no-sync", "--auth=trust", "--username=lode", "--no-locale")
	s.control(t, "start", "--options=-c listen_addresses= -c max_connections=200 -k "+s.dir)
	t.Cleanup(func() { s.control(t, "stop", "--mode=immediate") })
	return s
}

// Database makes an empty database, and returns its URL.
func (s *Server) Database(t testing.TB) string {
	t.Helper()
	name := fmt.Sprint("test", s.databases.Add(1))
	s.run(t, "", "createdb", "--host", s.dir, "--username=lode", name)
	return "postgres://lode@/" + name + "?host=" + url.QueryEscape(s.dir)
}

// Dump returns everything in a database as SQL, with printable bytes left readable.
func (s *Server) Dump(t testing.TB, url string) string {
	t.Helper()
	return s.run(t, "", "pg_dump", "--no-owner", url+"&options=-c%20bytea_output%3Descape")
}

// Restore makes a database from what [Server.Dump] returned, and returns its URL.
func (s *Server) Restore(t testing.TB, dump string) string {
	t.Helper()
	url := s.Database(t)
	s.run(t, dump, "psql", "--no-psqlrc", "--quiet", "--single-transaction", "--set=ON_ERROR_STOP=1", "--file=-", url)
	return url
}

// Restart crashes the server, and waits until it has recovered.
func (s *Server) Restart(t testing.TB) {
	t.Helper()
	s.control(t, "restart", "--mode=immediate")
}

func (s *Server) control(t testing.TB, args ...string) {
	t.Helper()
	s.run(t, "", "pg_ctl", append(args, "--wait", "--log", filepath.Join(s.dir, "log"))...)
}

func (s *Server) run(t testing.TB, input, program string, args ...string) string {
	t.Helper()
	cmd := exec.Command(filepath.Join(s.bin, program), args...)
	cmd.Dir, cmd.SysProcAttr = s.dir, &syscall.SysProcAttr{Credential: s.owner}
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "PGDATA=" + filepath.Join(s.dir, "data")}
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", program, err, out, &stderr)
	}
	return string(out)
}
