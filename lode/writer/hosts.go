package writer

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/repo"
)

// privateName matches a single label, a name of the local network, and an IP
// address in any notation, whose last label starts with a digit.
var privateName = regexp.MustCompile(`^[^.]*$|\.(localhost|localdomain|local|internal|home\.arpa|\d[^.]*)$`)

// checkSource keeps a remote caller from pointing git at the server's own
// machine or network. It judges the name, and resolves nothing.
func (s *Settings) checkSource(source lode.Source) error {
	if s.Local || source.URL == "" || source.URL == repo.Hosted {
		return nil
	}
	u, err := url.Parse(source.URL)
	if err != nil || u.Scheme != "https" {
		return errors.New("source.url must start with https://, except in local mode")
	}
	names := func(host string) bool {
		return strings.EqualFold(host, u.Hostname()) || strings.EqualFold(host, u.Host)
	}
	switch {
	case slices.ContainsFunc(s.AllowHosts, names):
		return nil
	case len(s.AllowHosts) > 0:
		return fmt.Errorf("source.url: the host %s is not in LODE_ALLOW_HOSTS", u.Host)
	case privateName.MatchString(strings.TrimRight(u.Hostname(), ".")):
		return fmt.Errorf("source.url: %s is an address or a private name, which must be listed in LODE_ALLOW_HOSTS", u.Host)
	}
	return nil
}
