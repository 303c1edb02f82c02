package githost

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

// This file is the server's half of a push, as in gitprotocol-pack(5). Git's own
// receive-pack could apply the rules only through hooks, and skips a hook that
// has lost its execute bit.

const (
	uploadPack  = "git-upload-pack"
	receivePack = "git-receive-pack"

	// delete-refs is offered so that a deletion gets the rule's answer, not git's.
	capabilities = "report-status delete-refs side-band-64k quiet atomic ofs-delta object-format=sha1"

	maxRequestBytes = 4 << 20 // of a request, apart from its pack
	maxRefBytes     = 1024
	// drainTime is how long a refused upload may go on: git reads the answer only after it.
	drainTime = 10 * time.Second
)

// advertise lists the branches, which is how a push begins.
func (h *Host) advertise(ctx context.Context, w io.Writer) error {
	refs, err := h.bare.refs(ctx)
	if err != nil {
		return err
	}
	maps.DeleteFunc(refs, func(name, _ string) bool { return !strings.HasPrefix(name, heads) })
	if len(refs) == 0 {
		refs["capabilities^{}"] = zeroID
	}
	var out strings.Builder
	suffix := "\x00" + capabilities
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		out.WriteString(packet(refs[name] + " " + name + suffix + "\n"))
		suffix = ""
	}
	_, err = io.WriteString(w, out.String()+flushPacket)
	return err
}

// receive reads a push, decides it and answers. An error means that there was
// no push to decide, or nobody left to answer.
func (h *Host) receive(ctx context.Context, c Client, r io.Reader, w io.Writer) error {
	req, err := readRequest(io.LimitReader(r, maxRequestBytes))
	if err != nil || len(req.updates) == 0 {
		return err
	}
	u, err := req.target(c.Branch)
	p := Push{Branch: strings.TrimPrefix(u.ref, heads), Before: u.from, After: u.to}
	if err == nil {
		err = h.accept(ctx, &p, c, func(pack io.Writer) error {
			_, err := io.Copy(pack, r)
			return err
		})
	}
	h.conclude(ctx, &p, err)
	if c.OnPush != nil {
		c.OnPush(p)
	}
	if req.hasPack() {
		drain(r)
	}
	_, err = io.WriteString(w, req.answer(p))
	return err
}

func drain(r io.Reader) {
	for start := time.Now(); time.Since(start) < drainTime; {
		if _, err := io.CopyN(io.Discard, r, 64<<10); err != nil {
			return
		}
	}
}

// A request is what a pusher sends ahead of its pack.
type request struct {
	updates      []update
	capabilities []string
}

var updateLine = regexp.MustCompile(`^([0-9a-f]{40}) ([0-9a-f]{40}) (refs/[^\x00-\x20\x7f]+)$`)

func readRequest(r io.Reader) (req request, err error) {
	for {
		line, err := readPacket(r)
		if line == "" || err != nil {
			return req, err
		}
		if strings.HasPrefix(line, "shallow ") {
			continue // fine, provided that the host has the rest of the history
		}
		line, wanted, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\x00")
		match := updateLine.FindStringSubmatch(line)
		if match == nil || len(match[3]) > maxRefBytes {
			return req, fmt.Errorf("%w: %.100q is no update of a ref", errProtocol, line)
		}
		req.capabilities = append(req.capabilities, strings.Fields(wanted)...)
		req.updates = append(req.updates, update{from: unlessZero(match[1]), to: unlessZero(match[2]), ref: match[3]})
	}
}

func unlessZero(id string) string {
	if id == zeroID {
		return ""
	}
	return id
}

func (req request) hasPack() bool {
	return slices.ContainsFunc(req.updates, func(u update) bool { return u.to != "" })
}

// target returns the one update that a client may make, or the first that it may not.
func (req request) target(own string) (update, error) {
	for _, u := range req.updates {
		if err := u.checkTarget(own); err != nil {
			return u, err
		}
	}
	if len(req.updates) > 1 {
		return req.updates[0], refuse("%s is named more than once: push one commit to it", own)
	}
	return req.updates[0], nil
}

func (req request) answer(p Push) string {
	var report strings.Builder
	if slices.Contains(req.capabilities, "report-status") {
		report.WriteString(packet("unpack ok\n"))
		for _, u := range req.updates {
			if p.Accepted {
				report.WriteString(packet("ok " + u.ref + "\n"))
			} else {
				report.WriteString(packet("ng " + u.ref + " refused by lode\n"))
			}
		}
		report.WriteString(flushPacket)
	}
	if !slices.Contains(req.capabilities, "side-band-64k") {
		return report.String()
	}
	news := fmt.Sprintf("landed on main as %.7s", p.After)
	if p.MainBefore == p.MainAfter {
		news = fmt.Sprintf("main already contains %.7s", p.After)
	} else if p.MainAfter != p.After {
		news = fmt.Sprintf("landed on main, which is now at %.7s with others' commits too: run `git pull` before your next push", p.MainAfter)
	}
	return onBand(bandMessage, "lode: "+cmp.Or(p.Reason, news)+"\n") + onBand(bandReport, report.String()) + flushPacket
}
