package live

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
)

// An Address is the part of a tool's arguments that names a goal: by its
// declaration, or by a position. Embed it, and pass on its [Address.At].
type Address struct {
	Declaration string `json:"declaration,omitempty" validate:"max=1024" jsonschema_description:"The name of a theorem or definition, in place of a position: its sorry, or else the start of its proof."`
	Sorry       int    `json:"sorry,omitempty" validate:"min=1" jsonschema_description:"Which sorry of the declaration, from 1. The first by default."`
	Path        string `json:"path,omitempty" validate:"max=4096" jsonschema_description:"A .lean file: from the project directory, or absolute. Optional with declaration."`
	Line        *int   `json:"line,omitempty" validate:"min=0,max=1048576" jsonschema_description:"Counted from 0, so one less than an editor shows."`
	Character   *int   `json:"character,omitempty" validate:"min=0,max=1048576" jsonschema_description:"Counted from 0, in UTF-16 units. The first character of a tactic or a sorry means the state before it."`
}

// Validate checks that a names one place.
func (a Address) Validate() error {
	switch {
	case a.Declaration != "" && (a.Line != nil || a.Character != nil):
		return errors.New("give either declaration, or line and character")
	case a.Declaration == "" && a.Sorry != 0:
		return errors.New("sorry needs declaration")
	case a.Declaration == "" && (a.Path == "" || a.Line == nil || a.Character == nil):
		return errors.New("give either declaration, or path, line and character")
	}
	return nil
}

// At returns the place that a names.
func (a Address) At() At {
	at := At{Path: a.Path, Declaration: a.Declaration, Sorry: a.Sorry}
	if a.Line != nil && a.Character != nil {
		at.Position = Position{Line: *a.Line, Character: *a.Character}
	}
	return at
}

// A match is a declaration that a name could mean.
type match struct {
	path string
	declaration
}

// matches returns the declarations whose full names end in name.
func (t text) matches(path, name string) (found []match) {
	want := components(strings.TrimPrefix(name, "_root_."))
	if len(want) == 0 || !strings.Contains(string(t), want[len(want)-1]) {
		return nil
	}
	for _, d := range t.declarations() {
		if have := components(d.name); len(have) >= len(want) && slices.Equal(have[len(have)-len(want):], want) {
			found = append(found, match{path, d})
		}
	}
	return found
}

// choose returns the match that has name as its full name, or else the only one.
func choose(found []match, name, where string) (match, error) {
	length := len(components(strings.TrimPrefix(name, "_root_.")))
	if exact := slices.DeleteFunc(slices.Clone(found), func(m match) bool { return len(components(m.name)) != length }); len(exact) > 0 {
		found = exact
	}
	switch len(found) {
	case 0:
		return match{}, fmt.Errorf("%s spells out no declaration %.200q: give its name alone, without its module. A helper after where or let rec "+
			"goes by the declaration that has it, and what has no name needs a position", where, name)
	case 1:
		return found[0], nil
	}
	var options []string
	for _, m := range first(found, 10) {
		options = append(options, m.name+" in "+m.path)
	}
	return match{}, fmt.Errorf("%.200q could be %s: give the full name and the path, or a position", name, strings.Join(options, ", or "))
}

// declared returns the declaration of src that name means.
func (src source) declared(name string) (declaration, error) {
	m, err := choose(src.text.matches(src.path, name), name, src.path)
	return m.declaration, err
}

// pathOf returns the file of at. For a declaration with no path it searches the
// project's sources, so that nothing has to be built or open.
func (s *Server) pathOf(ctx context.Context, at At) (string, error) {
	if at.Path != "" || at.Declaration == "" {
		return at.Path, nil
	}
	var found []match
	root := s.ws.ProjectDir()
	err := filepath.WalkDir(root+"/", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // what cannot be read declares nothing
		case entry.IsDir() && filepath.Clean(name) != root && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
			return fs.SkipDir
		case entry.Type().IsRegular() && filepath.Ext(name) == ".lean":
			src, _ := s.readFile(name) // nor does what Lean would not be given
			found = append(found, src.text.matches(src.path, at.Declaration)...)
		}
		return context.Cause(ctx)
	})
	if err != nil {
		return "", err
	}
	m, err := choose(found, at.Declaration, "the project")
	return m.path, err
}

// check reports why at is no place in src.
func (src source) check(at At) error {
	if at.Declaration == "" {
		_, err := src.text.offset(at.Position)
		return err
	}
	d, err := src.declared(at.Declaration)
	if err == nil && (at.Sorry < 0 || at.Sorry > len(d.sorries)) {
		err = fmt.Errorf("%s has no sorry number %d: it has %d, counted from 1", d.name, at.Sorry, len(d.sorries))
	}
	return err
}

// namePosition returns the position of a checked place, which for a declaration is that of its name.
func (src source) namePosition(at At) Position {
	if at.Declaration == "" {
		return at.Position
	}
	d, _ := src.declared(at.Declaration)
	return src.text.position(d.nameAt)
}

// siteOf returns the site of the goal at a checked place.
func (r *revision) siteOf(ctx context.Context, at At) (site, error) {
	if at.Declaration == "" {
		return r.siteAt(ctx, at.Position)
	}
	d, _ := r.declared(at.Declaration)
	if len(d.sorries) > 0 {
		return r.siteAt(ctx, r.text.position(d.sorries[max(at.Sorry, 1)-1]))
	}
	if d.body == 0 || !strings.HasPrefix(string(r.text[d.body:]), ":=") {
		return site{}, fmt.Errorf("%s has no sorry, and no proof after \":=\": give a position", d.name)
	}
	proof := min(r.text.nextCode(d.body+len(":=")), d.end)
	if r.text.nameAt(proof) == "by" {
		return r.text.siteAt(r.text.position(min(r.text.nextCode(proof+len("by")), d.end))), nil
	}
	end, _ := r.text.blockEnd(site{tactic: proof})
	return r.text.termSite(proof, min(end, d.end)), nil
}

// siteAt is [text.siteAt], and also knows a sorry or a hole that stands for a term.
func (r *revision) siteAt(ctx context.Context, pos Position) (site, error) {
	s := r.text.siteAt(pos)
	at := s.given
	if at < len(r.text) && r.text[at] == ' ' {
		at = len(r.text) - len(strings.TrimLeft(string(r.text[at:]), " "))
	}
	if _, ok, err := r.sorryTerm(ctx, at); !ok {
		return s, err
	}
	return r.text.termSite(at, at+len(r.text.nameAt(at))), nil
}

// sorryTerm returns the goal of the sorry or hole that starts at offset, unless it is a tactic or there is none.
func (r *revision) sorryTerm(ctx context.Context, offset int) (_ Goal, ok bool, _ error) {
	word := r.text.nameAt(offset)
	if word != "sorry" && word != "_" {
		return Goal{}, false, nil
	}
	term, err := r.termAt(ctx, r.text.position(offset+1)) // its start may be the end of another term
	if err != nil || term == nil || term.Range != r.text.rangeOf(offset, offset+len(word)) {
		return Goal{}, false, err
	}
	return term.Goal, true, nil
}
