package commitcheck

import "strings"

var (
	settingsFile = newPattern(`(?i)(?:^|/)(?:\.env(?:rc|[._-][^/]*)?|[^/]+\.env|\.npmrc|\.pypirc|\.netrc|\.git-credentials|credentials)$`)
	templateFile = newPattern(`(?i)(?:example|sample|template|tmpl|dist)[^/]*$`)

	assignment  = newPattern(`(?m)^[ \t#]*(?:export[ \t]+)?([\w./:@-]+?)[ \t]*[=:][ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|(\S+))`)
	credentials = newPattern(`://[^\s:/@]*:([^\s/@]+)@|\blogin\s+\S+\s+password\s+(\S+)`)
	// In these files the last word of a name says what its value is.
	secretSetting = newPattern(`(?i)(?:secret|passw(?:or)?d|passphrase|token|credentials?|apikey|(?:^|[_.-])(?:key|key_base|access_key_id|pass|pwd|auth|salt))(?:_(?:\d+|prod|production|live))?$`)
	publicSetting = newPattern(`(?i)public|publishable|(?:cache|sort|primary|partition)_key`)
	notAValue     = newPattern(`(?i)^(?:[$<%]|\{\{|~?\.{0,2}/[a-z._-]+(?:/|$))|\$[{(]|://|\.(?:pem|key|json)$|^(?:test|dev|local|not|my)[_-]|^(?:password|secret)\d*$|[_-]here$`)
)

// findSettings finds the passwords in .env files and the like. Those that
// people choose are too short and too plain for the rules of gitleaks.
func findSettings(path, text string) []finding {
	if !settingsFile.matches(path) || templateFile.matches(path) {
		return nil
	}
	var found []finding
	add := func(kind string, groups []int) {
		for i := 0; i < len(groups); i += 2 {
			if groups[i] >= 0 && looksReal(text[groups[i]:groups[i+1]]) {
				found = append(found, finding{kind: kind, value: withoutSpace(text[groups[i]:groups[i+1]]), offset: groups[i]})
			}
		}
	}
	for _, groups := range assignment.compiled().FindAllStringSubmatchIndex(text, -1) {
		if name := text[groups[2]:groups[3]]; secretSetting.matches(name) && !publicSetting.matches(name) {
			add("password-or-key-setting", groups[4:])
		}
	}
	for _, groups := range credentials.compiled().FindAllStringSubmatchIndex(text, -1) {
		add("login-password", groups[2:])
	}
	return found
}

// looksReal tells a password from a placeholder, a reference, a number or a single plain word.
func looksReal(value string) bool {
	const shortest, longestWord = 6, 15
	if len(value) < shortest || madeUp.matches(value) || notAValue.matches(value) || entropy(value) < 2 {
		return false
	}
	plain := strings.Trim(value, "abcdefghijklmnopqrstuvwxyz_-") == "" || strings.Trim(value, "0123456789") == ""
	return !plain || len(value) > longestWord
}
