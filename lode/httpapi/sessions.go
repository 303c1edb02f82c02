package httpapi

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/wire"
	"github.com/lode-agent/lode/lode/internal/wire/fault"
)

const maxWaitSeconds = 60

func (x *exchange) health() error {
	x.w.Start(x.route.status, "")
	return nil
}

func (x *exchange) ready() error {
	if x.h.serving.Err() != nil {
		return errDraining
	}
	switch err := x.h.engine.Ready(x.ctx); {
	case err == nil:
		return x.health()
	case fault.Of(err).Err != nil:
		return err
	default: // it may name the host's files
		x.h.opts.Logger.Error("the store does not work", "error", err)
		return fault.ErrNotReady
	}
}

func (x *exchange) create() error {
	body, err := x.body()
	if err != nil {
		return err
	}
	spec, err := lode.ParseSpec(body)
	switch err = cmp.Or(x.screen(body, spec.Fields), err); {
	case err != nil:
		return err
	case spec.Message == "" && (len(spec.Images) > 0 || spec.Form.Schema() != nil):
		return invalidf("images and answerSchema need a message")
	case spec.Source.URL == "":
		return invalidf("source.url is required")
	case spec.Source.Branch == "":
		return invalidf("source.branch is required")
	}
	if err := x.confine(&spec); err != nil {
		return err
	}
	ctx, stop := x.untilDrained()
	defer stop()
	if x.session, err = x.h.engine.Tenant(x.caller.Owner).Create(ctx, spec); err != nil {
		return err
	}
	return x.status()
}

func (x *exchange) fork() error {
	req, _, err := read[wire.Fork](x)
	if err = cmp.Or(err, x.mayDrive(lode.Allowlist{})); err != nil {
		return err
	}
	ctx, stop := x.untilDrained()
	defer stop()
	fork, err := x.session.Once(req.RequestKey).Fork(ctx, *req.At)
	if err != nil {
		return err
	}
	x.session = fork
	return x.status()
}

func (x *exchange) list() error {
	limit := x.count("limit")
	list := wire.List[lode.Status]{Sessions: []lode.Status{}}
	for status, err := range x.sessions().List(x.ctx) {
		switch {
		case err == nil:
			list.Sessions = append(list.Sessions, status)
		case status.ID == "" || errors.Is(err, lode.ErrClosed) || x.ctx.Err() != nil:
			return err
		default:
			x.h.opts.Logger.WarnContext(x.ctx, "a session is damaged", "session", status.ID, "error", err)
			if x.owns(status.ID) {
				list.Damaged = append(list.Damaged, status.ID)
			}
		}
		if limit > 0 && len(list.Sessions) == limit {
			break
		}
	}
	return x.reply(list)
}

// owns is for a damaged session, of which the damage may hide the owner.
func (x *exchange) owns(id string) bool {
	if x.caller.Admin {
		return true
	}
	_, err := x.sessions().Session(x.ctx, id)
	return err == nil
}

func (x *exchange) status() error {
	status, err := x.session.Status(x.ctx)
	if err != nil {
		return err
	}
	return x.reply(status)
}

func (x *exchange) delete() error {
	if err := x.session.Delete(x.ctx); err != nil {
		return err
	}
	return x.reply(wire.Deleted{Deleted: x.session.ID()})
}

func (x *exchange) poll() error {
	ctx, stop := x.untilDrained()
	defer stop()
	q := lode.LogQuery{From: x.count("after"), Limit: x.count("limit")}
	q.Wait = time.Duration(min(x.count("wait"), maxWaitSeconds)) * time.Second
	page, err := x.session.Log(ctx, q)
	if err != nil && errors.Is(context.Cause(ctx), errDraining) {
		q.Wait = 0
		page, err = x.session.Log(x.ctx, q)
	}
	if err := cmp.Or(x.revocation(), err); err != nil {
		return err
	}
	return x.reply(wire.Page[lode.Entry](page))
}

func (x *exchange) abort() error {
	once, err := x.once()
	if err != nil {
		return err
	}
	if err := once.Abort(x.ctx); err != nil {
		return err
	}
	return x.reply(wire.Aborting{Aborting: true})
}

func (x *exchange) answer() error {
	req, _, err := read[wire.Answer](x)
	if err = cmp.Or(err, x.mayDrive(lode.Allowlist{})); err != nil {
		return err
	}
	if err := x.session.Once(req.RequestKey).Answer(x.ctx, *req.ID, *req.Answer); err != nil {
		return err
	}
	return x.status()
}

func (x *exchange) refresh() error {
	_, fields, err := read[wire.Refresh](x)
	if _, ok := fields["tools"]; ok && err == nil { // the caller would believe that they had been narrowed
		err = invalidf("tools cannot be set in credentials")
	}
	if err = cmp.Or(err, x.mayDrive(lode.Allowlist{})); err != nil {
		return err
	}
	if err := x.session.Refresh(x.ctx, fields); err != nil {
		return err
	}
	return x.status()
}

// image may be cached for good, since an image's id is its digest.
func (x *exchange) image() error {
	image, err := x.session.Image(x.ctx, x.params["image"])
	if err != nil {
		return err
	}
	x.w.Caching = "private, max-age=31536000, immutable"
	header := x.w.Header()
	header.Add("Vary", "Authorization")
	header.Set("Content-Security-Policy", "default-src 'none'; sandbox")
	return x.w.Reply(x.route.status, image.MediaType, image.Data)
}

func (x *exchange) diff() error {
	if err := x.session.Diff(x.ctx, diffWriter{x}); err != nil {
		return err
	}
	x.w.Start(x.route.status, plainText) // an empty diff has not started it
	return nil
}

// A diffWriter starts the response at the first write, so that a failure
// before then can still be told.
type diffWriter struct{ *exchange }

func (d diffWriter) Write(p []byte) (int, error) {
	if err := d.revocation(); err != nil {
		return 0, err
	}
	d.w.Start(d.route.status, plainText)
	if err := d.w.Push(p); err != nil {
		return 0, err
	}
	return len(p), nil
}
