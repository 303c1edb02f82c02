package commitcheck

import "strings"

// The rules of gitleaks that are narrowed here, since a false alarm stops a publish.
const (
	genericRule     = "generic-api-key"
	jwtRule         = "jwt"
	privateKeyRule  = "private-key"
	squareRule      = "square-access-token"
	sourcegraphRule = "sourcegraph-access-token"
)

var (
	lockFile   = newPattern(`(?:^|/)(?:lake-manifest\.json|Package\.resolved|[^/]*[.-]lock(?:file|\.json|\.ya?ml|\.hcl|\.toml)?)$`)
	configFile = newPattern(`(?i)(?:^|/)\.?[^./]*$|\.(?:env|ya?ml|ini|cfg|conf|config|properties|toml|txt|md|log|sh|bash|zsh|bat|cmd|ps1|service|example|sample)$|(?:^|/)\.env[^/]*$`)
	// secretName leaves out a bare "key", which names far more hashes and identifiers than secrets.
	secretName = newPattern(`(?i)secret|passw(?:or)?d|token|credential|creds|(?:api|access|auth|private|account|app|client|master|signing|encryption|license|service)[_. -]?key`)
	publicName = newPattern(`(?i)hash|sha\d|digest|checksum|commit|public|tokeniz|(?:[_.-]|(?-i:[a-z]))(?:address|id|name|type|file|path|version|arn)[\s'"]*[:=]`)
	madeUp     = newPattern(`(?i)example|sample|placeholder|change[_-]?(?:me|it|this)|replace|your[_ -]|dummy|fake|redacted|x{5}|12345678|abcdefg`)
	keyBody    = newPattern(`[A-Za-z0-9+/]{40}`)
)

// isFalseAlarm reports whether a match that gitleaks would report is ordinary text.
// An opaque file is one that is full of hashes or of binary data.
func isFalseAlarm(r *rule, m match, opaque bool) bool {
	switch r.ID {
	case privateKeyRule: // code that only mentions the first and last lines
		return !keyBody.matches(m.secret)
	case sourcegraphRule: // any commit id
		return !strings.HasPrefix(m.secret, "sgp_")
	case squareRule: // "EAAA" is common inside base64
		return !containsAny(m.line, `"`+m.secret, "'"+m.secret, "="+m.secret, ": "+m.secret, "= "+m.secret)
	case genericRule:
		quoted := strings.ContainsAny(m.before[len(m.before)-1:], "\"'`")
		return !quoted && !configFile.matches(m.path) || !strings.ContainsAny(m.before, "=:") ||
			!secretName.matches(m.before) || publicName.matches(m.before) || madeUp.matches(m.secret) || !looksRandom(m.secret)
	}
	if opaque && !containsAny(strings.ToLower(m.secret), r.Keywords...) {
		return true
	}
	return !r.multiline && madeUp.matches(m.secret) && entropy(m.secret) < 4 || strings.HasPrefix(r.ID, "curl-") && !looksRandom(m.secret)
}

// looksRandom tells a generated value from words and identifiers, which seldom go between letters and digits.
func looksRandom(value string) bool {
	switches := 0
	for i := 1; i < len(value); i++ {
		if a, b := value[i-1], value[i]; isDigit(a) && isLetter(b) || isLetter(a) && isDigit(b) {
			switches++
		}
	}
	return switches >= 3 || entropy(value) > 4.4
}

// mayAssignSecret is a quick test that the keyword at an offset is followed, on
// its line or the next, by a long word that looks random.
func mayAssignSecret(text string, at int) bool {
	const shortest, farthest = 12, 64
	for start := at; start < min(len(text), at+farthest); start++ {
		end := start
		for end < min(len(text), start+farthest) && (isLetter(text[end]) || isDigit(text[end]) || strings.IndexByte("_.-+/", text[end]) >= 0) {
			end++
		}
		if start > at && end-start >= shortest && looksRandom(text[start:end]) {
			return secretName.matches(text[max(0, at-shortest):start])
		}
		start = end
	}
	return false
}

func isDigit(b byte) bool  { return '0' <= b && b <= '9' }
func isLetter(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' }
