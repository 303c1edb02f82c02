package writer

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/policy/egress"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/brokered"
)

// privateName matches what is refused with no look-up: a single label, a name of the
// local network, and an IP address in any notation, whose last label starts with a digit.
var privateName = regexp.MustCompile(`^[^.]*$|\.(localhost|localdomain|local|internal|home\.arpa|\d[^.]*)$`)

// guardGit has git keep to public addresses, and the hosts that the operator names.
func (s *Settings) guardGit() (err error) {
	if len(s.AllowHosts) > 0 {
		if s.allowedHosts, err = egress.Parse(s.AllowHosts...); err != nil {
			return fmt.Errorf("LODE_ALLOW_HOSTS: %w", err)
		}
	}
	private := s.allowedHosts.With(s.Dialer.Private, s.Git.Dialer.Private)
	s.Git.Dialer = s.Dialer
	s.Git.Dialer.Private, s.Git.UntrustedSource = private, s.Git.UntrustedSource || !s.Local
	return nil
}

// sourceTarget returns the server of a source that a remote caller has named, and otherwise zero.
func (s *Settings) sourceTarget(source lode.Source) (egress.Target, error) {
	if s.Local || source.URL == "" || source.URL == repo.Hosted {
		return egress.Target{}, nil
	}
	u, err := url.Parse(source.URL)
	if err != nil || u.Scheme != "https" {
		return egress.Target{}, errors.New("source.url must start with https://, except in local mode")
	}
	t, err := egress.TargetOf(u)
	if err != nil {
		return t, fmt.Errorf("source.url: %w", err)
	}
	return t, nil
}

// checkSource judges the name of a source's host.
func (s *Settings) checkSource(source lode.Source) error {
	switch t, err := s.sourceTarget(source); {
	case t.Host == "":
		return err
	case s.allowedHosts.Excludes(t):
		return fmt.Errorf("source.url: the host %s is not in LODE_ALLOW_HOSTS", t)
	case !s.Git.Dialer.Private.Names(t) && privateName.MatchString(t.Host):
		return fmt.Errorf("source.url: %s is an address or a private name, which must be listed in LODE_ALLOW_HOSTS", t.Host)
	}
	return nil
}

// admitSource tells the caller at once of an address that git would be refused.
// The hosts that a broker reaches are well known, and may never be resolved here.
func (s *Settings) admitSource(ctx context.Context, _ lode.Identity, source lode.Source) error {
	t, _ := s.sourceTarget(source)
	if t.Host == "" || s.Git.Dialer.Private.Names(t) || brokered.Provider(source) != "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second) // any other failure is the checkout's to report
	defer cancel()
	if _, err := s.Git.Dialer.Resolve(ctx, t); errors.Is(err, egress.ErrPrivate) {
		return fmt.Errorf("%w: source.url: %w, so it must be listed in LODE_ALLOW_HOSTS", lode.ErrInvalid, err)
	}
	return nil
}
