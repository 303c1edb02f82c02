package httpapi

import (
	"maps"
	"net/url"
	"regexp"
	"strings"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/wire"
)

var searchParam = regexp.MustCompile(`(^|&)(q|state|repo|owner|cursor)([=&]|$)`)

// listOrSearch gives clients that know of no search the list that they expect.
func (x *exchange) listOrSearch() error {
	params, err := url.ParseQuery(x.r.URL.RawQuery)
	switch {
	case !searchParam.MatchString(x.r.URL.RawQuery):
		return x.list()
	case err != nil: // a filter that was dropped would find too much
		return invalidf("the query is not properly escaped: %w", err)
	}
	return x.search(params)
}

func (x *exchange) search(params url.Values) error {
	owner, err := x.ownerCalled(params.Get("owner"))
	if err != nil {
		return err
	}
	found, err := x.sessions().Search(x.ctx, lode.Query{
		Words: strings.Join(params["q"], " "), States: strings.Fields(strings.ReplaceAll(strings.Join(params["state"], " "), ",", " ")),
		Repo: params.Get("repo"), Owner: owner, Limit: x.count("limit"), Cursor: params.Get("cursor"),
	})
	if err != nil {
		return err
	}
	return x.reply(wire.List[lode.Status]{Sessions: wire.OrEmpty(found.Sessions), Damaged: found.Damaged, Needing: &found.Needing, Next: found.Next})
}

// ownerNames has those of the owners whose sessions the caller can see.
func (x *exchange) ownerNames() (map[string]string, error) {
	if x.h.opts.OwnerNames == nil {
		return nil, nil
	}
	names, err := x.h.opts.OwnerNames(x.ctx)
	names = maps.Clone(names)
	maps.DeleteFunc(names, func(owner, _ string) bool { return !x.caller.Admin && owner != x.caller.Owner })
	return names, err
}

// ownerCalled returns the owner who has that name. Anything else is taken to be an owner already.
func (x *exchange) ownerCalled(name string) (string, error) {
	if name == "" {
		return "", nil
	}
	names, err := x.ownerNames()
	for owner, called := range names {
		if called == name && names[name] == "" {
			return owner, err
		}
	}
	return name, err
}

func (x *exchange) me() error {
	names, err := x.ownerNames()
	if err != nil {
		return err
	}
	c := x.h.engine.Choices()
	me := wire.Me{
		Owner: wire.OrNull(x.caller.Owner), Admin: x.caller.Admin, Agents: c.Agents, Models: wire.OrEmpty(c.Models), DefaultModel: c.DefaultModel,
		Tools: wire.OrEmpty(x.h.engine.Tools().Intersect(x.caller.Allow).Names()), OwnerNames: names,
	}
	if c.Hosts != nil {
		me.Hosts = &c.Hosts
	}
	return x.reply(me)
}

func (x *exchange) dismiss() error {
	once, err := x.once()
	if err != nil {
		return err
	} else if err := once.Dismiss(x.ctx); err != nil {
		return err
	}
	return x.status()
}

func (x *exchange) withdraw() error {
	if err := x.mayDrive(lode.Allowlist{}); err != nil {
		return err
	} else if err := x.session.Withdraw(x.ctx, x.params["message"]); err != nil {
		return err
	}
	return x.reply(wire.Withdrawn{Withdrawn: x.params["message"]})
}
