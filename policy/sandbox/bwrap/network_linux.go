package bwrap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/bwrap/internal/netns"
	"github.com/lode-agent/lode/policy/sandbox/internal/proc"
	"github.com/lode-agent/lode/policy/sandbox/internal/proxy"
)

func (b *backend) OpenNetwork(ctx context.Context, forward []netip.AddrPort) (sandbox.Network, sandbox.Listeners, error) {
	// The proxy's comes last, so that the port it is given is none of the others.
	addresses := append(slices.Clone(forward), netip.MustParseAddrPort("127.0.0.1:0"))
	files, err := b.unshare(ctx, addresses)
	if err != nil {
		return nil, sandbox.Listeners{}, err
	}
	n, sockets := &network{user: files[0], net: files[1]}, files[2:]
	defer closeAll(sockets)
	// A socket stays in the network where it was made. The host's user owns that
	// network, and so may bind a port below 1024 there.
	listeners := sandbox.Listeners{Forwarded: map[netip.AddrPort]*net.TCPListener{}}
	for i, address := range forward {
		// It fails on a machine without IPv6, where nothing could connect to it either.
		if l, err := proxy.Listen(sockets[i], address); err == nil {
			listeners.Forwarded[address] = l
		}
	}
	if listeners.Proxy, err = proxy.Listen(sockets[len(forward)], addresses[len(forward)]); err != nil {
		for _, l := range listeners.Forwarded {
			l.Close()
		}
		n.Close()
		return nil, sandbox.Listeners{}, fmt.Errorf("listen for the proxy: %w", err)
	}
	return n, listeners, nil
}

// unshare runs a copy of this program in new namespaces, and returns what it sends: see [netns.ReplyFD].
func (b *backend) unshare(ctx context.Context, addresses []netip.AddrPort) (files []*os.File, err error) {
	var families []byte
	for _, address := range addresses {
		if address.Addr().Is4() {
			families = append(families, netns.IPv4)
		} else {
			families = append(families, netns.IPv6)
		}
	}
	self, err := os.OpenFile("/proc/self/exe", unix.O_PATH, 0) // right even after the file has been replaced
	if err != nil {
		return nil, err
	}
	defer self.Close()
	var replies, messages proc.Pipe
	defer replies.Close()
	defer messages.Close()
	if err := cmp.Or(replies.OpenSockets(), messages.Open()); err != nil {
		return nil, err
	}
	// Through bubblewrap, since a system may let no other program make a user namespace.
	cmd := exec.Command(b.program, "--unshare-user", "--unshare-net", "--die-with-parent", "--dev-bind", "/", "/", "--", "/proc/self/fd/4")
	cmd.Dir, cmd.Env = "/", []string{netns.Variable + "=" + string(families)}
	cmd.Stderr, cmd.ExtraFiles = messages.W, []*os.File{replies.W, self}
	helper, err := proc.Start(cmd)
	if err != nil {
		return nil, err
	}
	defer helper.Wait()
	defer context.AfterFunc(ctx, func() { helper.SignalGroup(syscall.SIGKILL) })()
	replies.W.Close()
	messages.W.Close()

	for len(files) < 2+len(addresses) {
		file, err := replies.ReceiveFile()
		if err == nil && file == nil && len(files) < 2 {
			err = errors.New("a namespace could not be opened in /proc")
		}
		if err != nil {
			closeAll(files)
			replies.Close()
			said, _ := io.ReadAll(io.LimitReader(messages.R, 4<<10))
			return nil, errors.New(cmp.Or(strings.TrimSpace(string(said)), err.Error()))
		}
		files = append(files, file)
	}
	return files, nil
}

func closeAll(files []*os.File) {
	for _, file := range files {
		file.Close()
	}
}
