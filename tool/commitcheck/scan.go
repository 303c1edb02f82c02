package commitcheck

import (
	"slices"
	"strings"
)

// How far from its keyword a match may reach. Go's expressions are too slow to run over whole files.
const (
	reachBefore = 200
	reachAfter  = 16 << 10
)

type span struct{ start, end int }

// A match is one place where a rule's expression fits.
type match struct {
	path, line, text, secret string
	before                   string // the part of text that precedes secret
}

// find returns the secrets in a file, in the order of the rules.
func (s *ruleSet) find(path, text string) []finding {
	// gitleaks passes over such files. Here a file's name hides no token that is known by its own form.
	opaque := strings.Contains(text, "\x00") || lockFile.matches(path) || anyMatches(s.Allowlist.Paths, path)
	spans := s.spans(text, opaque)
	var found []finding
	for _, r := range s.Rules {
		if r.Path != nil && !r.Path.matches(path) {
			continue
		}
		if r.Regex == nil {
			found = append(found, finding{kind: r.ID})
		}
		for _, near := range spans[r] {
			part := text[near.start:near.end]
			for _, groups := range r.Regex.compiled().FindAllStringSubmatchIndex(part, -1) {
				at := r.secretIn(groups)
				line := around(part, at.start, reachBefore, 1)
				m := match{
					path: path, line: part[line.start:line.end], text: part[groups[0]:groups[1]],
					secret: part[at.start:at.end], before: part[groups[0]:at.start],
				}
				if r.accepts(m) && !s.Allowlist.allowsValue(m) && !isFalseAlarm(r, m, opaque) {
					found = append(found, finding{kind: r.ID, value: withoutSpace(m.secret), offset: near.start + at.start})
				}
			}
		}
	}
	return found
}

// spans returns the parts of text that each rule has to search.
func (s *ruleSet) spans(text string, opaque bool) map[*rule][]span {
	spans := map[*rule][]span{}
	for at, keyword := range s.keywords.in(lowerASCII(text)) {
		for _, r := range s.byKeyword[keyword] {
			var near span
			switch {
			case r.multiline:
				near = span{max(0, at-2*reachBefore), min(len(text), at+reachAfter)}
			case r.ID == genericRule && (opaque || !mayAssignSecret(text, at)), r.ID == jwtRule && !strings.HasPrefix(text[at:], "eyJ"):
				continue // their keywords are everywhere
			default:
				near = around(text, at, reachAfter, 2)
			}
			if list := spans[r]; len(list) > 0 && near.start <= list[len(list)-1].end {
				list[len(list)-1].end = near.end
			} else {
				spans[r] = append(list, near)
			}
		}
	}
	return spans
}

// around returns some lines, from the one that at is on. It stops short at
// reach bytes after at, and at the NUL that ends a string in a binary file.
func around(text string, at, reach, lines int) span {
	start, limit := max(0, at-reachBefore), min(len(text), at+reach)
	start += strings.LastIndexAny(text[start:at], "\n\x00") + 1
	end := at - 1
	for range lines {
		next := strings.IndexByte(text[end+1:limit], '\n')
		if next < 0 {
			end = limit
			break
		}
		end += 1 + next
	}
	if nul := strings.IndexByte(text[at:end], 0); nul >= 0 {
		end = at + nul
	}
	return span{start, end}
}

// secretIn picks the group that the rule names, or the first that has text, or the whole match.
func (r *rule) secretIn(groups []int) span {
	for i := 2 * max(1, r.SecretGroup); i < len(groups); i += 2 {
		if groups[i] < groups[i+1] {
			return span{groups[i], groups[i+1]}
		}
	}
	return span{groups[0], groups[1]}
}

func (r *rule) accepts(m match) bool {
	return (r.Entropy == 0 || entropy(m.secret) > r.Entropy) && !slices.ContainsFunc(r.Allowlists, func(a allowlist) bool { return a.allows(m) })
}

func (a allowlist) allows(m match) bool {
	if a.Condition == "AND" {
		return (len(a.Paths) == 0 || anyMatches(a.Paths, m.path)) && a.allowsValue(m)
	}
	return anyMatches(a.Paths, m.path) || a.allowsValue(m)
}

func (a allowlist) allowsValue(m match) bool {
	target := m.secret
	switch a.RegexTarget {
	case "match":
		target = m.text
	case "line":
		// A comment at the end of the line must not excuse what precedes it.
		target, _, _ = strings.Cut(m.line, m.secret)
	}
	return anyMatches(a.Regexes, target) || containsAny(strings.ToLower(m.secret), a.Stopwords...)
}
