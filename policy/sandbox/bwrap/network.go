package bwrap

import (
	"errors"
	"os"
	"os/exec"
	"slices"

	"github.com/lode-agent/lode/policy/sandbox"
)

// A network is a network namespace, and the user namespace that owns it. No
// process stays in them: these descriptors keep them alive.
type network struct{ user, net *os.File }

func (n *network) Close() error { return errors.Join(n.user.Close(), n.net.Close()) }

func (b *backend) NetworkGaps() []string {
	if b.noNetwork != nil {
		return []string{"Commands have no network: " + b.noNetwork.Error() + "."}
	}
	return nil
}

// enter makes cmd, which has descriptors up to 6, start in the network.
// Bubblewrap cannot join a network namespace itself. The command's own user
// namespace lies below this one, so it has no power over the network.
func (b *backend) enter(cmd *exec.Cmd, own sandbox.Network) error {
	n, ok := own.(*network)
	if !ok {
		return errors.New("the network is another back end's")
	}
	cmd.Path = b.nsenter
	cmd.Args = slices.Concat([]string{b.nsenter, "--user=/proc/self/fd/7", "--net=/proc/self/fd/8", "--preserve-credentials", "--"}, cmd.Args)
	cmd.ExtraFiles = append(cmd.ExtraFiles, n.user, n.net)
	return nil
}
