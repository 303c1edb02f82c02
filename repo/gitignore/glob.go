package gitignore

import "strings"

// split cuts a glob at the slashes that are not between brackets.
func split(glob string) (names []string) {
	start := 0
	for i := 0; i < len(glob); {
		_, width := matchByte(glob[i:], 0)
		if width == 0 {
			break
		}
		if token := glob[i : i+width]; token == "/" || token == `\/` {
			names, start = append(names, glob[start:i]), i+width
		}
		i += width
	}
	return append(names, glob[start:])
}

// isDeep reports whether glob stands for any number of directories.
func isDeep(glob string) bool { return len(glob) > 1 && strings.Trim(glob, "*") == "" }

// matchPath, like matchName, only ever goes back to the latest star: whatever
// an earlier one could still take, that one can take too.
func matchPath(globs, names []string) bool {
	g, n, afterStar, retry := 0, 0, -1, 0
	for {
		switch {
		case g < len(globs) && isDeep(globs[g]):
			g++
			afterStar, retry = g, n
		case n == len(names):
			return g == len(globs)
		case g < len(globs) && matchName(globs[g], names[n]):
			g, n = g+1, n+1
		case afterStar < 0:
			return false
		default:
			retry++
			g, n = afterStar, retry
		}
	}
}

func matchName(glob, name string) bool {
	g, n, afterStar, retry := 0, 0, -1, 0
	for {
		if g < len(glob) && glob[g] == '*' {
			g++
			afterStar, retry = g, n
		} else if n == len(name) {
			return g == len(glob)
		} else if ok, width := matchByte(glob[g:], name[n]); ok {
			g, n = g+width, n+1
		} else if afterStar < 0 {
			return false
		} else {
			retry++
			g, n = afterStar, retry
		}
	}
}

// matchByte matches c against the first token of glob. The width of a malformed one is zero.
func matchByte(glob string, c byte) (ok bool, width int) {
	switch {
	case strings.HasPrefix(glob, "?"):
		return true, 1
	case strings.HasPrefix(glob, "["):
		return matchSet(glob, c)
	}
	want, width := literal(glob)
	return width > 0 && c == want, width
}

func literal(glob string) (c byte, width int) {
	switch {
	case glob == "" || glob == `\`:
		return 0, 0
	case glob[0] == '\\':
		return glob[1], 2
	}
	return glob[0], 1
}

func matchSet(glob string, c byte) (ok bool, width int) {
	rest := glob[1:]
	negated := strings.HasPrefix(rest, "!") || strings.HasPrefix(rest, "^")
	if negated {
		rest = rest[1:]
	}
	for first := true; first || !strings.HasPrefix(rest, "]"); first = false {
		if name, after, found := cutClass(rest); found {
			ranges := classRanges(name)
			if ranges == "" {
				return false, 0
			}
			for ; ranges != ""; ranges = ranges[2:] {
				ok = ok || ranges[0] <= c && c <= ranges[1]
			}
			rest = after
			continue
		}
		low, n := literal(rest)
		high := low
		if rest = rest[n:]; len(rest) > 1 && rest[0] == '-' && rest[1] != ']' {
			high, n = literal(rest[1:])
			rest = rest[1+n:]
		}
		if n == 0 {
			return false, 0
		}
		ok = ok || c == low || low <= c && c <= high
	}
	return ok != negated, len(glob) - len(rest) + 1
}

// cutClass takes a leading "[:name:]" off s.
func cutClass(s string) (name, after string, found bool) {
	if s, found = strings.CutPrefix(s, "[:"); found {
		name, after, _ = strings.Cut(s, "]")
		name, found = strings.CutSuffix(name, ":")
	}
	return name, after, found
}

// classRanges returns the first and last byte of each range in a character class.
func classRanges(name string) string {
	switch name {
	case "alnum":
		return "09AZaz"
	case "alpha":
		return "AZaz"
	case "blank":
		return "\t\t  "
	case "cntrl":
		return "\x00\x1f\x7f\x7f"
	case "digit":
		return "09"
	case "graph":
		return "!~"
	case "lower":
		return "az"
	case "print":
		return " ~"
	case "punct":
		return "!/:@[`{~"
	case "space":
		return "\t\n\r\r  "
	case "upper":
		return "AZ"
	case "xdigit":
		return "09AFaf"
	}
	return ""
}
