package egress_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/lode-agent/lode/policy/egress"
)

func Example() {
	hosts, _ := egress.Parse("*.example.com", "registry.test:8443")
	fmt.Println(hosts.Matches(egress.Target{Host: "git.example.com", Port: 443}))
	fmt.Println(hosts.Matches(egress.Target{Host: "registry.test", Port: 22}))

	// A name that leads into the local network is not connected to.
	dialer := egress.Dialer{Lookup: resolvesTo("10.0.0.7")}
	_, err := dialer.Resolve(context.Background(), egress.Target{Host: "git.example.com", Port: 443})
	fmt.Println(err)
	// Output:
	// true
	// false
	// git.example.com is not a public address
}

func resolvesTo(texts ...string) func(context.Context, string) ([]netip.Addr, error) {
	return func(context.Context, string) (addrs []netip.Addr, _ error) {
		for _, text := range texts {
			addrs = append(addrs, netip.MustParseAddr(text))
		}
		return addrs, nil
	}
}

func hosts(t *testing.T, patterns string) egress.Hosts {
	t.Helper()
	h, err := egress.Parse(strings.Fields(patterns)...)
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func TestMatches(t *testing.T) {
	for _, c := range []struct {
		patterns, target string
		want             bool
	}{
		{"Example.COM.", "EXAMPLE.com.:443", true},
		{"example.com", "www.example.com:443", false},
		{"*.example.com", "a.b.example.com:443", true},
		{"*.example.com", "example.com:443", false},
		{"*.example.com", "badexample.com:443", false},
		{"example.com:80", "example.com:443", false},
		{"*:443", "example.com:443", true},
		{"*:443", "example.com:22", false},
		{"::1", "[0:0::1]:80", true},
		{"[::1]:80", "[::1]:81", false},
		{"10.0.0.1", "[::ffff:10.0.0.1]:80", true},
		{"", "example.com:443", false},
	} {
		target, err := egress.ParseTarget(c.target)
		if got := hosts(t, c.patterns).Matches(target); err != nil || got != c.want {
			t.Errorf("%q matches %s: got %v, %v", c.patterns, c.target, got, err)
		}
	}
}

func TestParseRefusesWhatIsNoHost(t *testing.T) {
	for _, pattern := range []string{
		"", "a b", "*example.com", "a.*.com", "**", "example.com:0", "example.com:70000", "example.com:", "a..b",
		"fe80::1%eth0", "https://user:hunter2@example.com", "10.0.0.0/8", "a\nb", strings.Repeat("a.", 200) + "a",
	} {
		if _, err := egress.Parse(pattern); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v", pattern, err)
		}
	}
	if _, err := egress.Parse(strings.Fields(strings.Repeat("a ", egress.MaxHosts+1))...); err == nil {
		t.Error("a list past the limit was taken")
	}
}

func TestWithin(t *testing.T) {
	for _, c := range []struct {
		list, limit string
		want        bool
	}{
		{"a.example.com *.b.example.com:443", "*.example.com", true},
		{"", "example.com", true},
		{"*.example.com", "a.example.com", false},
		{"example.com", "example.com:443", false},
		{"*", "*.com", false},
	} {
		if got := hosts(t, c.list).Within(hosts(t, c.limit)); got != c.want {
			t.Errorf("%q within %q: got %v", c.list, c.limit, got)
		}
	}
	if none := (egress.Hosts{}); none.Within(hosts(t, "*")) || !hosts(t, "*").Within(none) {
		t.Error("no list must be wider than any list")
	}
}

func TestJSONTellsNoListFromTheEmptyOne(t *testing.T) {
	for _, text := range []string{`null`, `[]`, `["*","*.example.com:443","[::1]:80","::1"]`} {
		var h egress.Hosts
		if err := json.Unmarshal([]byte(text), &h); err != nil {
			t.Fatal(err)
		}
		if got, _ := json.Marshal(h); string(got) != text {
			t.Errorf("%s came back as %s", text, got)
		}
	}
}

func TestIsPublic(t *testing.T) {
	for want, texts := range map[bool]string{
		true: "203.0.113.5 2001:db8::1 ::ffff:203.0.113.5 64:ff9b::203.0.113.5",
		false: "127.0.0.2 0.0.0.0 0.1.2.3 10.1.2.3 172.16.0.1 192.168.0.1 169.254.1.1 100.64.0.1 224.0.0.1 255.255.255.255 " +
			":: ::1 fe80::1 fec0::1 fd00::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1::",
	} {
		for text := range strings.FieldsSeq(texts) {
			if egress.IsPublic(netip.MustParseAddr(text)) != want {
				t.Errorf("%s: want public = %v", text, want)
			}
		}
	}
}

func TestDialerConnectsOnlyToWhatItJudged(t *testing.T) {
	for _, c := range []struct{ private, address, resolved, want string }{
		{"", "git.test:443", "127.0.0.1 203.0.113.5", "203.0.113.5:443"},
		{"", "git.test:443", "10.0.0.1", ""},
		{"*", "git.test:443", "10.0.0.1", ""},
		{"*", "10.0.0.1:443", "", ""},
		{"git.test:443", "git.test:22", "10.0.0.1", ""},
		{"git.test:443", "git.test:443", "10.0.0.1", "10.0.0.1:443"},
	} {
		var got string
		d := egress.Dialer{
			Private: hosts(t, c.private), Lookup: resolvesTo(strings.Fields(c.resolved)...),
			Connect: func(_ context.Context, address netip.AddrPort) (net.Conn, error) {
				got += address.String()
				return nil, errors.New("refused")
			},
		}
		if _, err := d.DialContext(t.Context(), "tcp", c.address); got != c.want || errors.Is(err, egress.ErrPrivate) != (c.want == "") {
			t.Errorf("%+v: connected to %q, with %v", c, got, err)
		}
	}
}

func TestASilentAddressDoesNotHoldUpTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		want, _ := net.Pipe()
		d := egress.Dialer{
			Lookup: resolvesTo("2001:db8::1", "203.0.113.5"),
			Connect: func(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
				if address.Addr().Is4() {
					return want, nil
				}
				<-ctx.Done()
				return nil, ctx.Err()
			},
		}
		if got, err := d.DialContext(t.Context(), "tcp", "git.test:443"); got != want {
			t.Errorf("got %v, %v", got, err)
		}
	})
}
