package httpapi

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/lode-agent/lode/lode/internal/wire/fault"
)

// Guard is for what is served beside the API, such as the console, metrics or
// MCP. Without [Options.Authorize] it refuses what the API then refuses: a foreign
// Host, and a web page on another origin. Otherwise it returns next as it is.
func (h *Handler) Guard(next http.Handler) http.Handler {
	if h.opts.Authorize != nil {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := checkLocal(r); err != nil {
			_ = newResponse(w, h).json(http.StatusForbidden, public(err)) // there is nobody else to tell
			return
		}
		next.ServeHTTP(w, r)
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
