package terminal

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/lode-agent/lode/lode"
)

// WriteGrants writes a table of grants, with as much of each id as is likely to be unique.
func WriteGrants(w io.Writer, grants []lode.Grant) error {
	rows := [][]string{{"ID", "ALLOWS", "CREATED", "FOR"}}
	for _, g := range grants {
		scope := project(lode.Status{Source: lode.Source{URL: g.Project}})
		if g.Session != "" {
			scope = fmt.Sprintf("session %.12s", g.Session)
		}
		what := cmp.Or(g.Tool, "host") + ": " + cmp.Or(g.Command, g.Host)
		if g.Edits {
			what = "edits of files"
		}
		rows = append(rows, []string{fmt.Sprintf("%.12s", g.ID), what, g.Created.Local().Format(time.DateTime), scope})
	}
	return writeTable(w, rows)
}

// FindGrant returns the one grant whose id starts with the digits that a user
// typed, of which there must be four. If there is none, the error wraps [lode.ErrNoGrant].
func FindGrant(grants []lode.Grant, digits string) (lode.Grant, error) {
	found := slices.DeleteFunc(slices.Clone(grants), func(g lode.Grant) bool { return !strings.HasPrefix(g.ID, digits) })
	switch {
	case len(digits) < 4:
		return lode.Grant{}, fmt.Errorf("%q is not a grant's id: give at least its first 4 digits", digits)
	case len(found) == 0:
		return lode.Grant{}, fmt.Errorf("%w %.64s", lode.ErrNoGrant, digits)
	case len(found) > 1:
		return lode.Grant{}, fmt.Errorf("%s starts the ids of %d grants: give more digits", digits, len(found))
	}
	return found[0], nil
}
