package report

import (
	"cmp"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const removed = "[removed]"

var (
	secretName = regexp.MustCompile(`(?i)(KEY|TOKEN|SECRET|PASS(WORD|WD|PHRASE)?|_PWD?|_PAT|AUTH(ORIZATION)?|COOKIE|CREDENTIAL|HEADER|DSN)S?(_|$)`)
	// userInfo captures the user and the password of an address, which a proxy's may give with no scheme.
	userInfo = regexp.MustCompile(`^(?:\w+://)?([^\s:/@]*):(\S+)@`)
	// A URL can have a secret in its user, path or query, so only its host is kept.
	// The punctuation after it is the sentence's.
	address = regexp.MustCompile(`(\w+://)(\S*@)?([^\s/?#"]*)(?:[^\s"]*[^\s",:;)])?`)
	// ownLink matches the addresses that the checks give as advice.
	ownLink = regexp.MustCompile(`^https://(git-scm\.com/downloads|lean-lang\.org/install)$`)
	// likelyKey matches what is a secret by its looks, and captures any label before it.
	likelyKey = regexp.MustCompile(`\b(?:sk-|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|AIza|A[KS]IA|eyJ)[\w.-]{16,}` +
		`|(?i:\b((?:Bearer|Basic) |\w*(?:_key|api-?key|token|secret)\\?["']?\s?[=:]\s?\\?["']?)[^\s"]{12,})` +
		`|-----BEGIN [A-Z ]*PRIVATE KEY(?s:.*?)(?:-----END [A-Z ]*-----|\z)`)
	// labelled matches a value that is called a secret, however it looks, and captures the label.
	labelled = regexp.MustCompile(`(?i)((?:pass(?:word|wd|phrase)|_pwd)\\?["']?(?: ?=|:) ?|(?:_key|api-?key|token|secret)(?:=|\\?["']: ?)|--[\w-]*(?:password|token|secret|key) )` +
		`(?:\\".*?\\"|"[^"\n]*"|'[^'\n]*'|\S+)`)
	// login matches user:password@host and git's user@host:path, which have no scheme, and captures the host.
	login    = regexp.MustCompile(`[\w.-]+:\S+@([\w.-]+)|[\w.-]+@([\w.-]+):[\w~/][^\s",:;)]*`)
	someHome = regexp.MustCompile(`/(home|Users)/[^/\s:"]+`)
)

// A redactor knows the secrets and the home directory of an environment.
type redactor struct {
	secrets []string
	homes   []*regexp.Regexp
}

// quoted returns text as it stands between the quotes of %q.
func quoted(text string) string {
	q := strconv.Quote(text)
	return q[1 : len(q)-1]
}

func newRedactor(environ []string) (r redactor) {
	const shortest = 6 // less is a switch or a number, which would match all over
	add := func(secrets ...string) {
		for _, secret := range secrets {
			if len(secret) >= shortest {
				r.secrets = append(r.secrets, secret, quoted(secret), url.QueryEscape(secret))
			}
		}
	}
	var homes []string
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		value = strings.TrimSpace(value)
		if parts := userInfo.FindStringSubmatch(value); parts != nil {
			plain, _ := url.PathUnescape(parts[2]) // empty if it is not escaped properly
			add(parts[1]+":"+parts[2], parts[2], plain)
		}
		switch {
		case name == "HOME" && len(filepath.Clean(value)) > 1:
			resolved, _ := filepath.EvalSymlinks(value) // it may not exist
			homes = append(homes, filepath.Clean(value), cmp.Or(resolved, filepath.Clean(value)))
		case secretName.MatchString(name), strings.HasSuffix(name, "_URL") && !strings.Contains(value, "://"):
			add(value)
			if strings.Contains(value, "\n") {
				add(strings.FieldsFunc(value, func(r rune) bool { return r == '\r' || r == '\n' })...)
			}
		}
	}
	for _, parts := range [][]string{r.secrets, homes} {
		slices.SortFunc(parts, func(a, b string) int { return len(b) - len(a) }) // one may hold another
	}
	for _, home := range homes {
		r.homes = append(r.homes, homePattern(home))
	}
	return r
}

// homePattern matches a directory, plain or quoted, but no longer name such as /srv/anna for /srv/ann.
// It captures the character after it.
func homePattern(home string) *regexp.Regexp {
	valid := string([]rune(home)) // a pattern reads each byte that is not UTF-8 as U+FFFD
	pattern := `(?:` + regexp.QuoteMeta(valid) + `|` + regexp.QuoteMeta(quoted(home)) + `)($|[^\pL\pN_-])`
	if filepath.Dir(home) == "/" {
		pattern = `\B` + pattern // /app is not the end of /src/app
	}
	return regexp.MustCompile(pattern)
}

// redact takes secrets, the private parts of URLs and home directories out of text.
func (r redactor) redact(text string) string {
	for _, secret := range r.secrets {
		text = strings.ReplaceAll(text, secret, removed)
	}
	text = address.ReplaceAllStringFunc(text, func(url string) string {
		if ownLink.MatchString(url) {
			return url
		}
		parts := address.FindStringSubmatch(url)
		if strings.ContainsAny(parts[2], "/?#") { // either a password has that, or a path has the @
			return parts[1] + removed
		}
		return parts[1] + parts[3]
	})
	text = likelyKey.ReplaceAllString(text, "${1}"+removed)
	text = labelled.ReplaceAllString(text, "${1}"+removed)
	text = login.ReplaceAllString(text, "${1}${2}")
	for _, home := range r.homes {
		text = home.ReplaceAllString(text, "~${1}")
	}
	return someHome.ReplaceAllString(text, "~")
}
