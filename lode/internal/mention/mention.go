// Package mention finds the files that prose names with an @.
package mention

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An @ after a letter or a digit of ASCII is part of an address. Other scripts may have no space before it.
var mentions = regexp.MustCompile(`(?:^|[\s(\[*_"'[:^ascii:]])@(?:("(?:[^"\\\n]|\\.)+")|((?:\\ |[^\s\pZ])+))`)

// Files returns, each once, the regular files that text names as @path or @"a path", from
// dir, which is relative to root. Their paths are from root, and none is spelled so as
// to leave it. Any other word, such as a decorator or a person's handle, is left alone.
func Files(text, root, dir string) (names []string) {
	for _, found := range mentions.FindAllStringSubmatch(text, -1) {
		candidates := readings(strings.ReplaceAll(found[2], `\ `, " "))
		if unquoted, err := strconv.Unquote(found[1]); err == nil {
			candidates = []string{unquoted}
		}
		for _, path := range candidates {
			if !filepath.IsAbs(path) {
				path = filepath.Join(root, dir, path)
			}
			if name, _ := filepath.Rel(root, path); filepath.IsLocal(name) && isFile(path) {
				if !slices.Contains(names, name) {
					names = append(names, name)
				}
				break
			}
		}
	}
	return names
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// readings returns the paths that a word may start with, the longest first. A
// sentence may go on after one with no space, as in "a.go's", "a.go:12" and "a.md#usage".
func readings(word string) []string {
	const most = 8
	var paths []string
	for i, r := range word {
		inName := strings.ContainsRune("/-", r) || strings.ContainsRune("._", r) && goesOn(word[i+1:])
		if unicode.IsPunct(r) && !inName && i > 0 && len(paths) < most {
			paths = append(paths, word[:i])
		}
	}
	paths = append(paths, word)
	slices.Reverse(paths)
	return paths
}

func goesOn(rest string) bool {
	r, _ := utf8.DecodeRuneInString(strings.TrimLeft(rest, "._"))
	return r == '/' || unicode.IsLetter(r) || unicode.IsDigit(r)
}
