// Package shell reads command lines, to tell whether all that one runs starts
// with a prefix that the user has allowed. What it cannot be sure of, it refuses.
package shell

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// A command is a program and its arguments.
type command []string

// varies stands for a word that the shell would expand, such as *.go. No prefix has it.
const varies = "\x00"

// Covered reports whether each command in line starts with one of the prefixes.
func Covered(line string, prefixes []string) bool {
	commands := parse(line)
	return len(commands) > 0 && !slices.ContainsFunc(commands, func(c command) bool { return !c.startsWithAny(prefixes) })
}

var subcommand = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)

// runsWhatFollows matches the programs and subcommands whose arguments are another command.
var runsWhatFollows = regexp.MustCompile(`^(env|run|exec|exe|x|dlx|tool|sudo|doas|xargs|time|timeout|nice|nohup|command|eval|npx|uvx|watch)$`)

// Suggest returns prefixes that would cover line, or nil if there are no safe
// ones. Each is a program and its subcommand, such as "git status", or else all
// of the command. It is never just a part that runs other programs, such as "lake env".
func Suggest(line string) (prefixes []string) {
	for _, c := range parse(line) {
		for n := 2; n <= min(3, len(c)) && subcommand.MatchString(c[n-1]) && !runsWhatFollows.MatchString(c[0]); n++ {
			if !runsWhatFollows.MatchString(c[n-1]) {
				c = c[:n]
			}
		}
		if slices.Contains(c, varies) || runsWhatFollows.MatchString(c[len(c)-1]) {
			return nil
		}
		if prefix := c.String(); !slices.Contains(prefixes, prefix) {
			prefixes = append(prefixes, prefix)
		}
	}
	return prefixes
}

// Adjust returns text in a standard form, if it is one of the suggested prefixes
// with fewer or more words.
func Adjust(suggested []string, text string) (string, bool) {
	given := parse(text)
	if len(given) != 1 || slices.Contains(given[0], varies) {
		return "", false
	}
	if !given[0].startsWithAny(suggested) && !slices.ContainsFunc(suggested, func(s string) bool { return Covered(s, []string{text}) }) {
		return "", false
	}
	return given[0].String(), true
}

func (c command) startsWithAny(prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(text string) bool {
		p := parse(text)
		return len(p) == 1 && len(p[0]) <= len(c) && !slices.Contains(p[0], varies) && slices.Equal(p[0], c[:len(p[0])])
	})
}

var needsNoQuotes = regexp.MustCompile(`^[\w./:@%+,-][\w./:@%+,=-]*$`)

func (c command) String() string {
	words := slices.Clone(c)
	for i, word := range words {
		if !needsNoQuotes.MatchString(word) || i == 0 && (syntax.IsKeyword(word) || strings.Contains(word, "=")) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// parse returns the commands of a line that only joins plain commands with
// ;, &&, || and |. For any other line it returns nil.
func parse(line string) (commands []command) {
	// Parsers differ on control characters and continued lines, and some builtins
	// run a substitution that they find in a quoted argument.
	unusual := func(r rune) bool { return !unicode.IsPrint(r) && r != '\n' && r != '\t' }
	if strings.ContainsFunc(line, unusual) || strings.Contains(line, "\\\n") || strings.Contains(line, "$(") || strings.Contains(line, "`") {
		return nil
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(line), "")
	if err != nil {
		return nil
	}
	for node := range syntax.Preorder(file) {
		if !plain(node) {
			return nil
		}
		if call, ok := node.(*syntax.CallExpr); ok {
			var c command
			for _, word := range call.Args {
				c = append(c, valueOf(word))
			}
			commands = append(commands, c)
		}
	}
	return commands
}

var descriptor = regexp.MustCompile(`^[012]$`)

// plain reports whether a node runs and writes nothing by itself.
func plain(node syntax.Node) bool {
	switch n := node.(type) {
	case *syntax.File, *syntax.BinaryCmd, *syntax.CallExpr, *syntax.Word, *syntax.Lit:
		return true
	case *syntax.Stmt:
		return n.Cmd != nil && !n.Background && !n.Coprocess
	case *syntax.SglQuoted:
		return !n.Dollar
	case *syntax.DblQuoted:
		return !n.Dollar
	case *syntax.Redirect:
		to := valueOf(n.Word)
		return (n.N == nil || descriptor.MatchString(n.N.Value)) &&
			(n.Op == syntax.DplOut && descriptor.MatchString(to) || (n.Op == syntax.RdrOut || n.Op == syntax.RdrAll) && to == "/dev/null")
	}
	return false
}

// valueOf returns a word without its quotes.
func valueOf(word *syntax.Word) string {
	var value strings.Builder
	for _, part := range word.Parts {
		text, special := "", ""
		switch p := part.(type) {
		case *syntax.Lit:
			text, special = p.Value, `\*?[{~$`
		case *syntax.SglQuoted:
			text = p.Value
		case *syntax.DblQuoted:
			text, special = (&syntax.Word{Parts: p.Parts}).Lit(), `\$`
		default:
			return varies
		}
		if strings.ContainsAny(text, special) {
			return varies
		}
		value.WriteString(text)
	}
	return value.String()
}
