package doctor

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// Card returns the findings and the settings as Markdown for a bug report.
// Only settings that cannot be private show their values, and the findings are
// cleared of secrets and of home directories.
func Card(version string, findings []Finding, environ []string) string {
	var checks, settings strings.Builder
	for _, finding := range findings {
		finding.Detail = cmp.Or(finding.public, finding.Detail)
		fmt.Fprintln(&checks, finding)
	}
	for _, pair := range slices.Sorted(slices.Values(environ)) {
		switch name, value, _ := strings.Cut(pair, "="); {
		case value == "":
		case harmless.MatchString(name):
			fmt.Fprintf(&settings, "%s=%q\n", name, value)
		case strings.HasPrefix(name, "LODE_"), strings.HasPrefix(name, "ELAN_"), strings.HasSuffix(name, "_API_KEY"):
			fmt.Fprintf(&settings, "%s is set\n", name)
		}
	}
	return fmt.Sprintf(card, version, runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(),
		redact(checks.String(), environ), redact(cmp.Or(settings.String(), "none\n"), environ))
}

const card = "## What happened\n\n(The command, what you expected, and what you got.)\n\n" +
	"## Machine\n\nlode %s, %s, %s/%s, %d CPUs\n\n```\n%s```\n\n## Settings\n\n```\n%s```\n"

const removed = "[removed]"

var (
	harmless = regexp.MustCompile(`^LODE_(SANDBOX(_NETWORK)?|TOOLCHAIN|MODEL_(PROVIDER|API|NAME|REASONING|CONTEXT_WINDOW)|MAX_[A-Z]+|[A-Z_]+_TIMEOUT)$`)
	secret   = regexp.MustCompile(`(?i)(KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)(_|$)`)
	// A URL can have a secret in its user, path or query, so only its host is kept.
	address = regexp.MustCompile(`(\w+://)(?:\S*@)?([^\s/?#"]*)[^\s"]*`)
	// ownLink matches the addresses that the findings give as advice.
	ownLink  = regexp.MustCompile(`^https://(git-scm\.com/downloads|lean-lang\.org/install)\),?$`)
	someHome = regexp.MustCompile(`/(home|Users)/[^/\s:"]+`)
)

// redact takes out of text the secrets of environ, the private parts of URLs, and home directories.
func redact(text string, environ []string) string {
	const shortest = 6 // less is a switch or a number, which would match all over
	var secrets, homes []string
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		switch value = strings.TrimSpace(value); {
		case name == "HOME" && len(filepath.Clean(value)) > 1:
			resolved, _ := filepath.EvalSymlinks(value) // it may not exist
			homes = append(homes, filepath.Clean(value), cmp.Or(resolved, value))
		case strings.HasSuffix(name, "_URL") && value != "" && !strings.Contains(value, "://"),
			secret.MatchString(name) && len(value) >= shortest:
			secrets = append(secrets, value)
		}
	}
	text = replaceAll(text, secrets, removed)
	text = address.ReplaceAllStringFunc(text, func(url string) string {
		if ownLink.MatchString(url) {
			return url
		}
		return address.ReplaceAllString(url, "$1$2")
	})
	return someHome.ReplaceAllString(replaceAll(text, homes, "~"), "~")
}

// replaceAll takes the longest first, since one may hold another.
func replaceAll(text string, parts []string, with string) string {
	slices.SortFunc(parts, func(a, b string) int { return len(b) - len(a) })
	for _, part := range parts {
		text = strings.ReplaceAll(text, part, with)
	}
	return text
}
