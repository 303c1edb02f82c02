package main

import (
	"encoding/json"
	"errors"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/policy/egress"
)

// once is a flag that takes one value, one time. It refuses what looks like the
// next flag, which is what an unset shell variable leaves in its place.
type once struct {
	value *string
	kind  string
}

func (o once) String() string { return *o.value }
func (o once) Type() string   { return o.kind }

func (o once) Set(value string) error {
	switch {
	case *o.value != "":
		return errors.New("the flag is given twice")
	case value == "", strings.HasPrefix(value, "--") && o.kind != freeText:
		return errors.New("the flag needs a value")
	}
	*o.value = value
	return nil
}

// freeText is the kind of flag whose value may start with dashes.
const freeText = "TEXT"

// toolList is a flag of names with commas between them. It may be given again.
type toolList struct{ names *[]string }

func (l toolList) String() string { return strings.Join(*l.names, ",") }
func (l toolList) Type() string   { return "TOOLS" }

func (l toolList) Set(value string) error {
	for name := range strings.SplitSeq(value, ",") {
		if name = strings.TrimSpace(name); name == "" || strings.HasPrefix(name, "--") {
			return errors.New("the flag needs the names of tools")
		}
		*l.names = append(*l.names, name)
	}
	return nil
}

// hostList is a flag of hosts with commas between them. It may be given again, or be empty.
type hostList struct{ hosts *egress.Hosts }

func (l hostList) String() string { return strings.Join(l.hosts.Strings(), ",") }
func (l hostList) Type() string   { return "HOSTS" }

func (l hostList) Set(value string) error {
	given, err := egress.Parse(strings.Fields(strings.ReplaceAll(value, ",", " "))...)
	*l.hosts = l.hosts.With(given)
	return err
}

// budgetFlag is the "budget" of a session request, spelled as part=number,part=number.
type budgetFlag struct{ budget *lode.Budget }

func (budgetFlag) String() string { return "" }
func (budgetFlag) Type() string   { return "LIMITS" }

func (f budgetFlag) Set(value string) error {
	parts := map[string]json.Number{}
	for part := range strings.SplitSeq(value, ",") {
		name, amount, _ := strings.Cut(strings.TrimSpace(part), "=")
		parts[name] = json.Number(amount)
	}
	object, err := json.Marshal(parts)
	if err == nil {
		var given lode.Budget
		given, err = lode.Fields{"budget": object}.Budget()
		*f.budget = overlay(*f.budget, given)
	}
	if err != nil {
		return errors.New("give any of usd=N, tokens=N, credits=N and seconds=N, with commas between them and each N a number above 0, whole for tokens and credits")
	}
	return nil
}

func registerImages(cmd *cobra.Command, paths *[]string) {
	cmd.Flags().StringArrayVar(paths, "image", nil, "attach a PNG, JPEG, GIF or WebP `FILE` to the message; may be given again")
	_ = cmd.MarkFlagFilename("image", "png", "jpg", "jpeg", "gif", "webp") // fails only if there is no such flag
}

// arguments makes a wrong count of arguments a usage error.
func arguments(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if err := check(cmd, args); err != nil {
			return usageError{err}
		}
		return nil
	}
}

var plainWord = regexp.MustCompile(`^[\w./-][\w./,=-]*$`)

// commandLine spells a call of this program so that a shell can take it.
func commandLine(args ...string) string {
	words := append([]string{os.Args[0]}, args...)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
