package main

import (
	"errors"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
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

// arguments makes a wrong count of arguments a usage error.
func arguments(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if err := check(cmd, args); err != nil {
			return usageError{err}
		}
		return nil
	}
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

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
