package policytest

import (
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/lode-agent/lode/lunclient"
	"github.com/lode-agent/lode/policy"
)

// There are few names of each kind, so that they often meet.
var (
	toolNames = []string{"a", "b", "c", "d"}
	agents    = []policy.Allowlist{{}, policy.Allow("a", "b", connectTool)}

	hostNames    = []string{"one.test", "two.test", "a.one.test", "aone.test"}
	hostPatterns = append([]string{"*", "*.test", "*.one.test"}, hostNames...)
	ports        = []uint16{80, 8080}

	roots = [][]string{{}, {"a"}, {"ab"}, {"a", "b"}}
)

func pick[T any](t *rapid.T, from ...T) T { return rapid.SampledFrom(from).Draw(t, "one") }

func some(t *rapid.T, from ...string) []string {
	return append([]string{}, slices.DeleteFunc(slices.Clone(from), func(string) bool { return pick(t, false, false, false, true) })...)
}

func drawTools(t *rapid.T) policy.Allowlist {
	if pick(t, false, false, true) {
		return policy.Allowlist{}
	}
	return policy.Allow(append(some(t, toolNames...), connectTool)...)
}

func drawTarget(t *rapid.T, hosts []string, ports ...uint16) target {
	return target{strings.Split(pick(t, hosts...), "."), pick(t, ports...)}
}

func drawPatterns(t *rapid.T, most int) []target {
	patterns := []target{}
	for range rapid.IntRange(0, most).Draw(t, "patterns") {
		patterns = append(patterns, drawTarget(t, hostPatterns, 0, 0, ports[0]))
	}
	return patterns
}

func capability(request, response uint64, scopes ...lunclient.Scope) lunclient.Capability {
	return lunclient.Capability{Provider: "s3", Connection: "c", MaxRequestBytes: request, MaxResponseBytes: response, Scopes: scopes}
}

func drawCapability(t *rapid.T) lunclient.Capability {
	return capability(pick[uint64](t, 2, 2, 1, 3), pick[uint64](t, 2, 2, 1, 3), lunclient.Scope{
		Operation: pick(t, "read", "read", "read", "write"), Descendants: pick(t, true, false),
		Root: pick(t, roots...),
	})
}

func firstBounds() *bounds {
	c := capability(2, 2, lunclient.Scope{Operation: "read", Root: []string{}, Descendants: true})
	return &bounds{
		Binding: binding{Org: "o", User: "u", Graph: "g"},
		Effects: []string{"Trace", "HTTP"}, Domains: []string{"one.test"}, Functions: []string{"f", "g"}, Graphs: []string{"g"},
		Grants: []grant{{Connector: connector{"f", "s3", "c", "u/c", ""}, Organization: c, ConnectionPermissions: c, Cell: c}},
	}
}

// drawBounds changes one part of b, for more or for less.
func drawBounds(t *rapid.T, b bounds) *bounds {
	g := firstBounds().Grants[0]
	if len(b.Grants) > 0 {
		g = b.Grants[0]
	}
	b.Grants = []grant{g}
	switch g := &b.Grants[0]; pick(t, "cell", "cell", "organization", "permissions", "warrant", "connector", "no grant", "user", "effects", "domains", "functions", "graphs") {
	case "cell":
		g.Cell = drawCapability(t)
	case "organization":
		g.Organization = drawCapability(t)
	case "permissions":
		g.ConnectionPermissions = drawCapability(t)
	case "warrant":
		g.WarrantPermissions = pick(t, new(drawCapability(t)), nil)
	case "connector":
		g.Connector = connector{pick(t, b.Functions...), "s3", "c", pick(t, "u/c", "v/c"), pick(t, "", "b")}
	case "no grant":
		b.Grants = []grant{}
	case "user":
		b.Binding.User = pick(t, "u", "v")
	case "effects":
		b.Effects = some(t, "Trace", "HTTP", pick(t, "Error", "FileSystem"))
	case "domains":
		b.Domains = some(t, hostNames[:2]...)
	case "functions":
		b.Functions = append(some(t, pick(t, "h", "i")), g.Connector.Function)
	case "graphs":
		b.Graphs = some(t, "g", "h")
	}
	return &b
}

// drawChange builds on any of the bounds that there have been, and so often tries to go back.
func drawChange(t *rapid.T, earlier *[]*bounds) (c limits) {
	parts := pick(t, "bounds", "hosts", "tools", "bounds", "hosts tools", "bounds hosts tools")
	if strings.Contains(parts, "tools") {
		c.Tools = drawTools(t)
	}
	if strings.Contains(parts, "hosts") {
		c.Hosts = drawPatterns(t, 5)
	}
	if strings.Contains(parts, "bounds") {
		c.Bounds = drawBounds(t, *pick(t, *earlier...))
		*earlier = append(*earlier, c.Bounds)
	}
	return c
}

func drawScenario(t *rapid.T) scenario {
	s := scenario{
		Tools:  toolNames,
		Owners: pick(t, []int{0}, []int{0, 1}),
		Config: limits{Tools: drawTools(t), Hosts: drawPatterns(t, 1)},
		Limits: limits{Tools: drawTools(t), Hosts: pick(t, nil, drawPatterns(t, 5)), Bounds: pick(t, firstBounds(), firstBounds(), nil)},
	}
	sessions, permits, earlier := len(s.Owners), 0, []*bounds{firstBounds()}
	for range eventsPerScenario {
		kind := pick(t, "change", "permit", "spend", "connect", "change", "spend", "connect", "retry", "fork", "restart", "switchAgent", "revoke")
		args := arguments{Session: rapid.IntRange(0, sessions-1).Draw(t, "session")}
		switch kind {
		case "change", "retry":
			args.Change = drawChange(t, &earlier)
		case "switchAgent":
			args.Agent = pick(t, agents...)
		case "fork":
			sessions++
		case "connect":
			args.Target, args.Answer = drawTarget(t, hostNames, ports...), pick(t, "session", "always", "once", "no")
		case "revoke":
			args.Host = drawTarget(t, hostNames, 0).Host
		case "permit":
			args.Tool = pick(t, toolNames...)
			permits++
		case "spend":
			args.Witness = rapid.IntRange(0, permits).Draw(t, "witness")
		}
		s.Events = append(s.Events, event{kind: args})
	}
	return s
}
