package httpapi

import (
	"cmp"
	"strconv"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/wire"
	"github.com/lode-agent/lode/repo"
)

func (x *exchange) changes() error {
	q, err := x.compareQuery()
	if err != nil {
		return err
	}
	changes, err := x.session.Changes(x.ctx, q)
	if err := cmp.Or(x.revocation(), err); err != nil {
		return err
	}
	return x.reply(changes)
}

func (x *exchange) review() error {
	q, err := x.compareQuery()
	if err != nil {
		return err
	}
	proposal, err := x.session.Proposal(x.ctx, q)
	if err := cmp.Or(x.revocation(), err); err != nil {
		return err
	}
	return x.reply(proposal)
}

func (x *exchange) askAgain() error {
	req, _, err := read[wire.AskAgain](x)
	if err = cmp.Or(err, x.mayDrive(lode.Allowlist{})); err != nil {
		return err
	}
	if err := x.session.AskAgain(x.ctx, *req.ID); err != nil {
		return err
	}
	return x.status()
}

func (x *exchange) compareQuery() (repo.CompareQuery, error) {
	params := x.r.URL.Query()
	if !params.Has("file") {
		return repo.CompareQuery{}, nil
	}
	index, err := strconv.ParseUint(params.Get("file"), 10, 31)
	if err != nil {
		return repo.CompareQuery{}, invalidf("file must be the index of a file")
	}
	return repo.CompareQuery{File: new(int(index))}, nil
}
