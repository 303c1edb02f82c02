package httpapi

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/lode-agent/lode/lode/internal/wire/fault"
)

// Guard is for what is served beside the API, such as the console or
// MCP. Without [Options.Authorize] it refuses what the API then refuses: a foreign
// Host, and a web page on another origin. Otherwise it returns next as it is.
func (h *Handler) Guard(next http.Handler) http.Handler {
	if h.opts.Authorize != nil {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := checkLocal(r); err != nil {
			_ = h.conn(w).JSON(http.StatusForbidden, public(err)) // there is nobody else to tell
			return
		}
		next.ServeHTTP(w, r)
	})
}

// ForAdmins is for what is served beside the API to operators, such as metrics.
// It admits admins or, without [Options.Authorize], programs on this machine.
// To others the path is like any that the API does not know.
func (h *Handler) ForAdmins(next http.Handler) http.Handler {
	admits := func(r *http.Request) bool {
		if h.opts.Authorize == nil {
			peer, _ := netip.ParseAddrPort(r.RemoteAddr)
			return peer.Addr().IsLoopback() && r.Header.Get("Sec-Fetch-Mode") == "" && checkLocal(r) == nil
		}
		caller, err := h.opts.Authorize(r)
		return err == nil && caller.Admin
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if admits(r) {
			next.ServeHTTP(w, r)
		} else {
			h.ServeHTTP(w, r)
		}
	})
}

// checkLocal refuses what a web page could send to a server on its reader's
// machine: a cross-origin request, or one for a name rebound to the loopback.
func checkLocal(r *http.Request) error {
	host := (&url.URL{Host: r.Host}).Hostname()
	if addr, _ := netip.ParseAddr(host); !addr.IsLoopback() && !strings.EqualFold(host, "localhost") {
		return fmt.Errorf("%w: a server without a token answers only as localhost or a loopback address", fault.ErrForbidden)
	}
	if crossOrigin(r) {
		return fmt.Errorf("%w: a server without a token refuses cross-origin requests, and links from other pages", fault.ErrForbidden)
	}
	return nil
}

// crossOrigin believes any header that says so. [http.CrossOriginProtection]
// would pass every GET, of which an older browser gives only the Referer.
func crossOrigin(r *http.Request) bool {
	if site := r.Header.Get("Sec-Fetch-Site"); site != "" && site != "same-origin" && site != "none" {
		return true
	}
	for _, header := range []string{"Origin", "Referer"} {
		for _, value := range r.Header.Values(header) {
			if page, err := url.Parse(value); err != nil || !strings.EqualFold(page.Host, r.Host) {
				return true
			}
		}
	}
	return false
}
