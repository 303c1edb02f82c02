package repo

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/lode-agent/lode/policy/egress"
	"github.com/lode-agent/lode/repo/internal/git"
)

// targetOf returns the server in a canonical URL, unless that is a local path.
func targetOf(location string) (_ egress.Target, ok bool) {
	if !strings.Contains(location, "://") { // user@host:path
		location = "ssh://" + strings.TrimSuffix(server(location), ":")
	}
	u, err := url.Parse(server(location))
	if err != nil || u.Scheme == "file" {
		return egress.Target{}, false
	}
	t, err := egress.TargetOf(u)
	if t.Port == 0 {
		t.Port = sshPort
	}
	return t, err == nil
}

const sshPort, httpsPort = 22, 443

// trusting returns g for the submodules of a repository that the caller named.
// Their URLs are not the caller's word, except where they lead to its host.
func (g gitRemote) trusting(locations ...string) gitRemote {
	if g.opts.UntrustedSource {
		return g
	}
	for _, location := range locations {
		if t, ok := targetOf(location); ok {
			g.trusted = g.trusted.With(egress.Of(t, egress.Target{Host: t.Host, Port: sshPort}, egress.Target{Host: t.Host, Port: httpsPort}))
		}
	}
	g.opts.UntrustedSource = true
	return g
}

// output runs cmd, which connects to location, under the rule on addresses.
func (g gitRemote) output(ctx context.Context, cmd git.Command, location string) (out string, err error) {
	t, ok := targetOf(location)
	switch {
	case !g.opts.UntrustedSource || strings.HasPrefix(location, "file://") || ok && g.trusted.Names(t):
		return cmd.Output(ctx)
	case !ok:
		return "", fmt.Errorf("%s names no valid host", location)
	case strings.HasPrefix(location, "https://") && !g.hasProxy(ctx, cmd, location):
		out, err = cmd.OutputThrough(ctx, g.opts.Dialer)
	default:
		out, err = g.judgeFirst(ctx, cmd, t)
	}
	if errors.Is(err, egress.ErrPrivate) {
		err = fmt.Errorf("%w: to allow it, list it in LODE_ALLOW_HOSTS (GitOptions.Dialer.Private)", err)
	}
	return out, err
}

// hasProxy reports whether the user's settings name a proxy that git may use for location.
func (g gitRemote) hasProxy(ctx context.Context, cmd git.Command, location string) bool {
	if g.opts.Environ == nil {
		return false
	}
	cmd.Args = []string{"config", "--get-urlmatch", "http.proxy", location}
	_, err := cmd.Output(ctx)
	return err == nil || slices.ContainsFunc(g.opts.Environ, func(variable string) bool {
		name, value, _ := strings.Cut(strings.ToLower(variable), "=")
		return value != "" && (name == "https_proxy" || name == "all_proxy")
	})
}

// judgeFirst is for ssh and the user's proxy, which make their own connections.
// A name that does not resolve here may be one that only they know.
func (g gitRemote) judgeFirst(ctx context.Context, cmd git.Command, t egress.Target) (string, error) {
	addrs, err := g.opts.Dialer.Resolve(ctx, t)
	if errors.Is(err, egress.ErrPrivate) || err != nil && looksNumeric(t.Host) {
		return "", fmt.Errorf("%s is %w", t.Host, egress.ErrPrivate)
	}
	cmd.Config = append(cmd.Config, "http.followRedirects=false") // which also stops alternates
	if len(addrs) > 0 {                                           // in case no_proxy has the host
		cmd.Config = append(cmd.Config, fmt.Sprintf("http.curloptResolve=%s:%s", t, curlAddresses(addrs)))
	}
	return cmd.Output(ctx)
}

// looksNumeric reports whether C's resolver may read host as an address, as it does 0x7f.1.
func looksNumeric(host string) bool {
	last := host[strings.LastIndex(host, ".")+1:]
	return strings.HasPrefix(last, "0x") || strings.Trim(last, "0123456789") == ""
}

func curlAddresses(addrs []netip.Addr) string {
	texts := make([]string, len(addrs))
	for i, addr := range addrs {
		if texts[i] = addr.String(); addr.Is6() {
			texts[i] = "[" + texts[i] + "]"
		}
	}
	return strings.Join(texts, ",")
}
