package githost

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Handler serves git's smart HTTP protocol to c, at the paths /info/refs,
// /git-upload-pack and /git-receive-pack. The caller authenticates the request,
// and strips the path's prefix.
func (h *Host) Handler(c Client) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		service, method := strings.TrimPrefix(r.URL.Path, "/"), http.MethodPost
		if service == "info/refs" {
			service, method = r.URL.Query().Get("service"), http.MethodGet
		}
		switch err := checkBranch(c.Branch); {
		case err != nil:
			http.Error(w, "lode: "+err.Error(), http.StatusInternalServerError)
		case service != uploadPack && service != receivePack:
			http.Error(w, "lode: only git's smart protocol is served here: use git clone, fetch or push", http.StatusNotFound)
		case r.Method != method:
			w.Header().Set("Allow", method)
			http.Error(w, "lode: use "+method, http.StatusMethodNotAllowed)
		case method == http.MethodPost && r.Header.Get("Content-Type") != "application/x-"+service+"-request":
			// A form on another site cannot send this type.
			http.Error(w, "lode: the content type must be application/x-"+service+"-request", http.StatusUnsupportedMediaType)
		default:
			h.serveHTTP(w, r, c, service)
		}
	})
}

func (h *Host) serveHTTP(w http.ResponseWriter, r *http.Request, c Client, service string) {
	ctx, end, err := h.begin(r.Context())
	if err != nil {
		http.Error(w, "lode: "+err.Error(), http.StatusServiceUnavailable)
		return
	}
	defer end()
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	// The server's own timeouts are for requests much shorter than a transfer.
	conn := http.NewResponseController(w)
	_, _ = conn.SetReadDeadline(time.Time{}), conn.SetWriteDeadline(time.Time{})
	defer interruptWhenDone(ctx, conn)()

	w.Header().Set("Cache-Control", "no-store")
	out := &reply{w: w}
	if r.Method == http.MethodGet {
		w.Header().Set("Content-Type", "application/x-"+service+"-advertisement")
		err = h.listRefs(ctx, r, out, service)
	} else {
		w.Header().Set("Content-Type", "application/x-"+service+"-result")
		err = h.exchange(ctx, r, out, c, service)
	}
	switch {
	case err == nil || out.begun:
	case r.Method == http.MethodPost:
		http.Error(w, "lode: "+strings.ReplaceAll(err.Error(), h.dir, ""), http.StatusBadRequest)
	default:
		h.log.Error("the refs could not be listed", "error", err)
		http.Error(w, "lode: the host could not read the repository", http.StatusInternalServerError)
	}
}

// interruptWhenDone makes reads and writes fail once ctx has ended.
func interruptWhenDone(ctx context.Context, conn *http.ResponseController) (stop func()) {
	done := make(chan struct{})
	detach := context.AfterFunc(ctx, func() {
		defer close(done)
		_, _ = conn.SetReadDeadline(time.Now()), conn.SetWriteDeadline(time.Now())
	})
	return func() {
		if !detach() {
			<-done // conn must not be used after the handler returns
		}
	}
}

func (h *Host) listRefs(ctx context.Context, r *http.Request, out *reply, service string) error {
	if service == receivePack || !wantsVersion2(r) {
		out.preamble = packet("# service="+service+"\n") + flushPacket
	}
	if service == receivePack {
		return h.advertise(ctx, out)
	}
	h.refresh(ctx, "fetch")
	return h.uploadPack(ctx, wantsVersion2(r), nil, out, "--stateless-rpc", "--advertise-refs")
}

func (h *Host) exchange(ctx context.Context, r *http.Request, out io.Writer, c Client, service string) (err error) {
	body := r.Body
	if r.Header.Get("Content-Encoding") == "gzip" {
		if body, err = gzip.NewReader(body); err != nil {
			return err
		}
	}
	if service == receivePack {
		return h.receive(ctx, h.starting(ctx, c), body, out)
	}
	// An HTTP/1 request cannot be read once the reply has begun.
	wants, err := io.ReadAll(io.LimitReader(body, maxRequestBytes+1))
	if err != nil {
		return err
	} else if len(wants) > maxRequestBytes {
		return errors.New("the request is larger than 4 MiB: fetch fewer branches")
	}
	return h.uploadPack(ctx, wantsVersion2(r), bytes.NewReader(wants), out, "--stateless-rpc")
}

func wantsVersion2(r *http.Request) bool {
	return slices.Contains(strings.Split(r.Header.Get("Git-Protocol"), ":"), "version=2")
}

// uploadPack serves a fetch.
func (h *Host) uploadPack(ctx context.Context, version2 bool, in io.Reader, out io.Writer, flags ...string) error {
	cmd := h.bare.command(slices.Concat([]string{"upload-pack", "--strict"}, flags, []string{"."})...)
	cmd.Stdin = in
	if version2 {
		cmd.Env = append(cmd.Env, "GIT_PROTOCOL=version=2")
	}
	return cmd.Run(ctx, out)
}

// A reply holds back its preamble until there is more to say, so that a failure
// before then can still set the status.
type reply struct {
	w        http.ResponseWriter
	preamble string
	begun    bool
}

func (r *reply) Write(p []byte) (int, error) {
	if !r.begun {
		r.begun = true
		if _, err := io.WriteString(r.w, r.preamble); err != nil {
			return 0, err
		}
	}
	n, err := r.w.Write(p)
	_ = http.NewResponseController(r.w).Flush() // git's keep-alives are a few bytes each
	return n, err
}
