package acp

import (
	"context"
	"strconv"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode-agent/lode/lode"
)

const pageSize = 100

// list returns a page of the sessions that an editor can load. Its cursor counts those before it.
func (a *agent) list(ctx context.Context, req sdk.ListSessionsRequest) (page sdk.ListSessionsResponse, err error) {
	var only string
	var skip, seen int
	if req.Cwd != nil {
		if only, err = realDir(*req.Cwd); err != nil {
			return page, err
		}
	}
	if req.Cursor != nil {
		if skip, err = strconv.Atoi(*req.Cursor); err != nil || skip < 0 {
			return page, invalidf("%.64q is not a cursor of lode's", *req.Cursor)
		}
	}
	page.Sessions = []sdk.SessionInfo{}
	err = a.browse(ctx, func(engine *lode.Engine) error {
		for status, err := range engine.List(ctx) {
			dir := dirOf(status)
			switch {
			case err != nil && status.ID == "":
				return err
			case dir == "", only != "" && dir != only:
				continue
			case status.Entries == 0 && a.find(sdk.SessionId(status.ID)) == nil:
				continue // editors make a session whenever their panel opens
			}
			if seen++; seen > skip+pageSize {
				page.NextCursor = new(strconv.Itoa(skip + pageSize))
				break
			} else if seen <= skip {
				continue
			}
			info := sdk.SessionInfo{SessionId: sdk.SessionId(status.ID), Cwd: dir, UpdatedAt: new(status.Updated.UTC().Format(time.RFC3339))}
			if req.Cwd != nil {
				info.Cwd = *req.Cwd // as the editor spells it
			}
			if status.Title != "" {
				info.Title = &status.Title
			}
			page.Sessions = append(page.Sessions, info)
		}
		return nil
	})
	return page, err
}
