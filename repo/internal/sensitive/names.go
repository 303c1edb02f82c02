// Package sensitive finds what a session must leave alone in a directory of the
// user's: git's directories, lode's settings, and files that hold secrets.
package sensitive

import (
	"path"
	"slices"
	"strings"
)

// The names of git's directory and of lode's settings.
const (
	GitName      = ".git"
	SettingsName = ".lode"
)

// IsSecret reports whether a slash path is named like a file that holds secrets, or lies in a directory for them.
func IsSecret(name string) bool {
	dirs := strings.Split(strings.ToLower(path.Dir(name)), "/")
	return hasSecretName(name) || !isSample(strings.ToLower(path.Base(name))) && slices.ContainsFunc(dirs, holdsSecrets)
}

func holdsSecrets(dir string) bool {
	switch dir {
	case ".ssh", ".gnupg", ".aws", ".azure", ".kube", ".secrets", "secrets", ".credentials":
		return true
	}
	return false
}

func hasSecretName(name string) bool {
	base := strings.ToLower(path.Base(name))
	if isBackupOfSecret(base) {
		return true
	} else if isSample(base) {
		return false
	}
	switch base {
	case ".env", ".envrc", ".flaskenv", ".dev.vars", ".npmrc", ".yarnrc.yml", ".pypirc", ".netrc", "_netrc", ".git-credentials",
		".pgpass", ".my.cnf", ".htpasswd", ".s3cfg", ".boto", ".dockercfg", ".vault-token", ".vault_pass", ".terraformrc", ".sentryclirc",
		"kubeconfig", "auth.json", "token.json", "local.settings.json", "key.properties", "keystore.properties", "wp-config.php":
		return true
	}
	extension := path.Ext(base)
	switch extension {
	case ".env", ".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx", ".ovpn", ".kubeconfig",
		".secret", ".secrets", ".token", ".tfvars", ".tfstate":
		return true
	case "", ".json", ".yaml", ".yml", ".toml", ".ini", ".conf", ".cfg", ".properties", ".txt", ".csv", ".xml":
		// With no extension it may be a program, such as secrets-server.
		stem, _, _ := strings.Cut(strings.TrimPrefix(base, "."), ".")
		if slices.Contains([]string{"secret", "secrets", "credentials"}, stem) || extension == ".json" &&
			hasPrefix(stem, "client_secret", "service-account", "service_account", "serviceaccount") {
			return true
		}
	}
	return hasPrefix(base, ".env.", ".env-", ".env_", ".envrc.", ".dev.vars.", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519") ||
		strings.Contains(base, ".tfstate.") || strings.Contains(base, ".tfvars.")
}

// isBackupOfSecret reports whether a name in lower case is what an editor or a person calls a copy of a secret.
func isBackupOfSecret(base string) bool {
	for _, suffix := range []string{"~", "#", ".bak", ".backup", ".old", ".orig", ".save", ".swp", ".swo", ".tmp", " copy"} {
		if original, ok := strings.CutSuffix(base, suffix); ok && original != "" {
			return hasSecretName(original) || strings.IndexAny(original, ".#") == 0 && hasSecretName(original[1:]) // as Vim and Emacs have it
		}
	}
	return false
}

// isSample reports whether a name in lower case is that of a template, or of a public key.
func isSample(base string) bool {
	return slices.ContainsFunc(strings.Split(base, "."), func(part string) bool {
		return slices.Contains([]string{"example", "sample", "template"}, part) && strings.Contains(base, "env") // not example.com.key
	}) || slices.Contains([]string{".example", ".sample", ".template", ".dist", ".pub"}, path.Ext(base))
}

func hasPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// isInstalled reports whether a package manager fills the directory. It must be free to replace
// the clones there, and the keys there are those of other people's tests and trust stores.
func isInstalled(dir string) bool {
	return dir == ".lake" || dir == "node_modules" || dir == "site-packages"
}
