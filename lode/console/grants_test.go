package console_test

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/policy/egress"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/bwrap"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider/scripted"
)

func TestGrantsAreGivenAndRevoked(t *testing.T) {
	t.Parallel()
	sandboxtest.Need(t, "bwrap")
	backend, err := bwrap.New(t.Context())
	ok(t, err)
	nowhere := egress.Dialer{Lookup: func(context.Context, string) ([]netip.Addr, error) { return nil, errors.New("no name resolves here") }}
	box, err := sandbox.New(backend, sandbox.Options{Environ: []string{"PATH=" + os.Getenv("PATH")}, Proxy: true, Dialer: nowhere})
	ok(t, err)
	bash := func(command string) scripted.Reply { return scripted.Use("bash", object{"command": command}) }
	const markup = "echo '<i>a</i>'"
	s := serve(t, setup{box: box, model: scripted.New(
		bash(markup),
		bash(`exec 3<>/dev/tcp/127.0.0.1/${http_proxy##*:}; printf 'GET http://a.test/ HTTP/1.0\r\n\r\n' >&3; tail -1 <&3`),
		bash("make"),
		scripted.Say("Done."),
	)})
	p := s.open(s.create(lode.Spec{Dir: t.TempDir(), Approve: []string{"bash"}, Attended: true, Message: "Go"}).ID())

	p.click("Always allow " + markup)
	p.sees(".question", "/dev/tcp")
	p.lists(".question button", "Decline", "Approve")
	p.click("Approve")
	p.sees(".question h2", "reach a.test")
	p.click("For this session")
	p.sees(".question", "Always allow make")
	p.fill("Reason to decline", "<i>not now</i>")
	p.click("Decline")
	p.lists(".approval b", "Approved", "Approved", "Approved", "Declined")
	for _, text := range []string{"bash " + markup + " · always", "a.test · for this session", "bash make · <i>not now</i>"} {
		p.sees(".approval", text)
	}
	p.sees(".event", "Finished")

	p.click("Settings")
	p.lists(".grants li div", markup+"bash, in this project", "a.testHost, in this session")
	p.lists("main i")
	p.click("Revoke echo")
	p.lists(".grants code", "a.test")
	p.click("Revoke a.test")
	p.lists(".grants li")
}
