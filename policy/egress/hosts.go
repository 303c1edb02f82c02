// Package egress decides where connections may go.
//
// [Hosts] is a list of names, which can be narrowed like a list of tools. A
// [Dialer] judges the address that a name resolves to, and connects to that very
// address, so that no name leads into the machine's own network.
package egress

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// MaxHosts bounds the length of a list.
const MaxHosts = 1000

// A Target is where a connection is to go.
type Target struct {
	// Host is a name in lower case, or an IP address.
	Host string
	// Port is zero in a pattern that holds for every port.
	Port uint16
}

var hostName = regexp.MustCompile(`^[a-z0-9_][a-z0-9_-]{0,62}(\.[a-z0-9_][a-z0-9_-]{0,62})*$`)

// ParseTarget reads "host" or "host:port".
func ParseTarget(text string) (t Target, err error) {
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host = strings.TrimSuffix(strings.TrimPrefix(text, "["), "]")
	} else if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		return t, errNoHost(text)
	} else {
		t.Port = uint16(number)
	}
	t.Host = strings.ToLower(strings.TrimSuffix(host, "."))
	if addr, err := netip.ParseAddr(host); err == nil && addr.Zone() == "" {
		t.Host = addr.Unmap().String()
	} else if len(t.Host) > 253 || !hostName.MatchString(t.Host) {
		return Target{}, errNoHost(text)
	}
	return t, nil
}

func errNoHost(text string) error {
	if strings.ContainsAny(text, "/@") { // not quoted: a URL may hold a password
		return errors.New("a URL is not a host: write example.com, *.example.com or example.com:8443")
	}
	return fmt.Errorf("%.80q is not a host: write example.com, *.example.com or example.com:8443", text)
}

// TargetOf returns the host and port of a URL. The port is zero if the URL has
// none and its scheme is neither http nor https.
func TargetOf(u *url.URL) (Target, error) {
	t, err := ParseTarget(strings.TrimSuffix(u.Host, ":"))
	if err == nil && t.Port == 0 {
		t.Port = map[string]uint16{"http": 80, "https": 443}[u.Scheme]
	}
	return t, err
}

// String returns the form that [ParseTarget] reads.
func (t Target) String() string {
	if t.Port == 0 {
		return t.Host
	}
	return net.JoinHostPort(t.Host, strconv.Itoa(int(t.Port)))
}

// covers reports whether the pattern t matches all that other does.
func (t Target) covers(other Target) bool {
	suffix, wild := strings.CutPrefix(t.Host, "*")
	return (t.Port == 0 || t.Port == other.Port) && (t.Host == other.Host || wild && strings.HasSuffix(other.Host, suffix))
}

// Hosts is an immutable list of patterns: "example.com", "*.example.com" for
// the names below that, an IP address, or "*" for any. Each may end in a port.
//
// The zero Hosts is no list at all. It matches nothing, and narrows nothing. In
// JSON it is null, and the empty list is [].
type Hosts struct {
	patterns []Target // nil when there is no list
}

// Parse returns the list of these patterns.
func Parse(patterns ...string) (Hosts, error) {
	if len(patterns) > MaxHosts {
		return Hosts{}, fmt.Errorf("%d hosts are more than the limit of %d", len(patterns), MaxHosts)
	}
	targets := make([]Target, len(patterns))
	for i, pattern := range patterns {
		var err error
		if targets[i], err = parsePattern(pattern); err != nil {
			return Hosts{}, err
		}
	}
	return Of(targets...), nil
}

func parsePattern(pattern string) (Target, error) {
	rest, wild := strings.CutPrefix(pattern, "*")
	if !wild {
		return ParseTarget(pattern)
	}
	t, err := ParseTarget("x" + rest)
	if t.Host = "*" + strings.TrimPrefix(t.Host, "x"); err != nil || t.Host != "*" && t.Host[1] != '.' {
		return Target{}, errNoHost(pattern)
	}
	return t, nil
}

// Of returns the list of exactly these targets, in order, without repeats.
func Of(targets ...Target) Hosts {
	seen := make(map[Target]bool, len(targets))
	return Hosts{slices.DeleteFunc(append([]Target{}, targets...), func(t Target) bool {
		repeat := seen[t]
		seen[t] = true
		return repeat
	})}
}

// IsZero reports whether h is no list at all.
func (h Hosts) IsZero() bool { return h.patterns == nil }

// Targets returns a copy of the patterns.
func (h Hosts) Targets() []Target { return slices.Clone(h.patterns) }

// Matches reports whether a pattern of h matches t.
func (h Hosts) Matches(t Target) bool {
	return slices.ContainsFunc(h.patterns, func(pattern Target) bool { return pattern.covers(t) })
}

// Names is [Hosts.Matches] without the pattern "*", which names nothing in particular.
func (h Hosts) Names(t Target) bool {
	return slices.ContainsFunc(h.patterns, func(pattern Target) bool { return pattern.Host != "*" && pattern.covers(t) })
}

// Excludes reports whether h is a list, and does not match t.
func (h Hosts) Excludes(t Target) bool { return !h.IsZero() && !h.Matches(t) }

// Within reports whether h narrows limit: it excludes all that limit does.
func (h Hosts) Within(limit Hosts) bool {
	return limit.IsZero() || !h.IsZero() && !slices.ContainsFunc(h.patterns, limit.Excludes)
}

// Intersect returns the list that excludes all that h or other does.
func (h Hosts) Intersect(other Hosts) Hosts {
	if h.IsZero() {
		return other
	} else if other.IsZero() {
		return h
	}
	return Of(append(slices.DeleteFunc(h.Targets(), other.Excludes), slices.DeleteFunc(other.Targets(), h.Excludes)...)...)
}

// With returns the list of what h or any of the others matches.
func (h Hosts) With(others ...Hosts) Hosts {
	all := slices.Clip(h.patterns)
	for _, other := range others {
		all = append(all, other.patterns...)
	}
	return Of(all...)
}

// Equal reports whether h and other are the same patterns in the same order, or both no list.
func (h Hosts) Equal(other Hosts) bool {
	return h.IsZero() == other.IsZero() && slices.Equal(h.patterns, other.patterns)
}

// Strings returns the patterns as [Parse] reads them. It is nil only if there is no list.
func (h Hosts) Strings() []string {
	if h.IsZero() {
		return nil
	}
	texts := make([]string, len(h.patterns))
	for i, pattern := range h.patterns {
		texts[i] = pattern.String()
	}
	return texts
}

// MarshalJSON implements [json.Marshaler].
func (h Hosts) MarshalJSON() ([]byte, error) { return json.Marshal(h.Strings()) }

// UnmarshalJSON implements [json.Unmarshaler].
func (h *Hosts) UnmarshalJSON(data []byte) (err error) {
	var patterns []string
	if err = json.Unmarshal(data, &patterns); err != nil || patterns == nil {
		*h = Hosts{}
		return err
	}
	*h, err = Parse(patterns...)
	return err
}
