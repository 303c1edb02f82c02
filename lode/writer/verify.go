package writer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/wire"
	"github.com/lode-agent/lode/tool/commitcheck"
	"github.com/lode-agent/lode/tool/ledger"
)

// Verify is the "verify" field of a session request: what must hold for a
// publish to land, and for a run to finish. Only its goals can change
// later, which sets Check. The zero value asks only that a publish does not break the check.
type Verify struct {
	// Check requires that every Lean file compiles in a fresh copy, and that
	// the session weakens and assumes nothing. See [lean.Judge]. With
	// [Settings.CheckCommand], it requires that the command succeeds in a fresh copy.
	Check bool `json:"check,omitzero" jsonschema_description:"True judges strictly. False publishes without the check. Left out, a publish must not break the check."`
	// Unchecked publishes without the check. In JSON it is "check": false.
	Unchecked bool `json:"-"`
	// Published requires that no change is unpublished.
	Published bool `json:"published,omitzero"`
	// Lun requires that lun builds the published commit. Cases imply it.
	Lun   bool   `json:"lun,omitzero"`
	Cases []Case `json:"cases,omitempty"`

	Terms
}

// Terms name what a session must prove, and what it may and may not touch. A
// request has them in "verify" or beside it. In a name, * stands for any text.
type Terms struct {
	// Prove names theorems that must be proved for a run to finish. It implies Check.
	Prove []string `json:"prove,omitempty"`
	// Change names theorems, definitions and dependencies that may change under Check.
	Change []string `json:"change,omitempty"`
	// Assume names open theorems, axioms and swapped implementations that may be relied on under Check.
	Assume []string `json:"assume,omitempty"`
	// Allow names paths that may be published although they look like secrets,
	// are huge, or are installed dependencies.
	Allow []string `json:"allow,omitempty"`
	// Protect names paths that may not change, as .gitignore would name them.
	Protect []string `json:"protect,omitempty"`
}

const (
	maxCases     = 256
	maxTerms     = 1024
	maxTermBytes = 1024
)

// verifyJSON tells "check": false from its absence.
type verifyJSON struct {
	Check *bool `json:"check,omitempty"`
	plainVerify
}

type plainVerify Verify

// MarshalJSON implements [json.Marshaler].
func (v Verify) MarshalJSON() ([]byte, error) {
	j := verifyJSON{plainVerify: plainVerify(v)}
	if v.Check || v.Unchecked {
		j.Check = &v.Check
	}
	return wire.Marshal(j)
}

// UnmarshalJSON refuses unknown keys, since a misspelt one would verify nothing.
func (v *Verify) UnmarshalJSON(data []byte) error {
	var j verifyJSON
	d := json.NewDecoder(bytes.NewReader(data))
	d.DisallowUnknownFields()
	err := d.Decode(&j)
	if *v = Verify(j.plainVerify); j.Check != nil {
		v.Check, v.Unchecked = *j.Check, !*j.Check
	}
	return err
}

// wanted reports whether anything is tested when the model stops.
func (v Verify) wanted() bool { return v.Check || v.Published || v.Lun }

func (v Verify) level() ledger.Level {
	switch {
	case len(v.Prove) > 0:
		return ledger.Goals
	case v.Check:
		return ledger.Strict
	case v.Unchecked:
		return ledger.Off
	}
	return ledger.Builds
}

// read adds the terms that stand beside "verify" in a request, and checks them all.
func (t *Terms) read(fields lode.Fields) error {
	for _, list := range []struct {
		field string
		names *[]string
	}{{"prove", &t.Prove}, {"change", &t.Change}, {"assume", &t.Assume}, {"allow", &t.Allow}, {"protect", &t.Protect}} {
		var more []string
		if err := fields.Decode(list.field, &more); err != nil {
			return err
		}
		*list.names = append(*list.names, more...)
		unfit := func(name string) bool { return strings.TrimSpace(name) == "" || len(name) > maxTermBytes }
		if len(*list.names) > maxTerms || slices.ContainsFunc(*list.names, unfit) {
			return fmt.Errorf("%s takes at most %d names, each of 1 to %d bytes", list.field, maxTerms, maxTermBytes)
		}
	}
	if err := commitcheck.ValidatePatterns(t.Protect); err != nil {
		return fmt.Errorf("protect: %w", err)
	}
	return nil
}

func (s *Settings) admitVerify(a *access, req lode.Request) error {
	v := &a.Verify
	if err := req.Fields.Decode("verify", v); err != nil {
		return err
	}
	if err := v.read(req.Fields); err != nil {
		return err
	}
	v.Check = v.Check || len(v.Prove) > 0
	switch v.Lun = v.Lun || len(v.Cases) > 0; {
	case (v.wanted() || len(v.Protect) > 0) && req.Source.URL+req.Dir == "":
		return errors.New("verify needs a session with a source, or a directory")
	case (v.Published || v.Lun) && req.Dir != "":
		return errors.New("verify asks for published work, and a session that works in place publishes only when it is told to")
	case v.Check && a.Command == noCheck:
		return errors.New("verify needs a check, and the check command is none")
	case v.Check && v.Unchecked:
		return errors.New("prove needs the check, which verify turns off")
	case len(v.Prove)+len(v.Change)+len(v.Assume) > 0 && a.Command != "":
		return errors.New("prove, change and assume name Lean theorems, which a project with a check command does not have")
	case v.Lun && a.Command != "":
		return errors.New("verify asks for lun, which a project with a check command does not use")
	case v.Lun && s.LunURL == "":
		return errors.New("verify asks for lun, and no lun is configured: set LODE_LUN_URL")
	case len(v.Cases) > maxCases:
		return fmt.Errorf("verify.cases has more than %d cases", maxCases)
	}
	for i, c := range v.Cases {
		if err := c.validate(a.Limits); err != nil {
			return fmt.Errorf("verify.cases[%d]: %w", i, err)
		}
	}
	return nil
}

// prompt says what is asked. It keeps the cases back, or a model could write to them.
func (v Verify) prompt(command checkCommand) string {
	var sentences, checks []string
	if v.Check && command != "" {
		checks = append(checks, "check passes in a fresh copy")
	} else if v.Check {
		checks = append(checks, "every Lean file compiles in a fresh copy, with no new sorry, axiom or native_decide")
		sentences = append(sentences, "A publish is refused if it changes or removes a theorem's statement, changes a definition behind a theorem that you prove, "+
			"relies on a theorem that is still open, or changes the toolchain or dependencies. If a statement is false, say so and leave it open.")
	}
	if len(v.Prove) > 0 {
		checks = append(checks, "these are proved: "+strings.Join(v.Prove, ", "))
	}
	if v.Published {
		checks = append(checks, "nothing is unpublished")
	}
	if v.Lun {
		checks = append(checks, "lun builds the published commit, which answers as the task says")
	}
	add := func(lead, separator string, items []string) {
		if len(items) > 0 {
			sentences = append(sentences, lead+strings.Join(items, separator)+".")
		}
	}
	add("You may change: ", ", ", v.Change)
	add("You may assume: ", ", ", v.Assume)
	add("Do not change these paths: ", ", ", v.Protect)
	add("When you stop, your work is verified: ", "; ", checks)
	return strings.Join(sentences, " ")
}
