package commitcheck

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

// The secrets of these tests are generated, so that no scanner finds one in this file.
func random(alphabet string, n int) string {
	source := rand.New(rand.NewPCG(1, uint64(n)))
	text := make([]byte, n)
	for i := range text {
		text[i] = alphabet[source.IntN(len(alphabet))]
	}
	return string(text)
}

const (
	upper = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
	mixed = upper + "abcdefghijklmnopqrstuvwxyz0189"
	hex   = "0123456789abcdef"
)

var (
	awsKey     = "AKIA" + random(upper, 16)
	githubKey  = "ghp_" + random(mixed, 36)
	privateKey = "-----BEGIN OPENSSH PRIVATE" + " KEY-----\n" + random(mixed, 70) + "\n" + random(mixed, 69) + "\n-----END OPENSSH PRIVATE KEY-----\n"
)

func wide(order unicode.Endianness, mark unicode.BOMPolicy, text string) string {
	text, _ = unicode.UTF16(order, mark).NewEncoder().String(text)
	return text
}

func TestFindSecrets(t *testing.T) {
	rules, err := loadRules()
	if err != nil {
		t.Fatal(err)
	}
	windows := "# clé\r\nAWS=" + awsKey + "\r\n"
	for name, c := range map[string]struct{ path, text, want string }{
		"cloud key":            {".env.local", "A=1\nAWS_ACCESS_KEY_ID=" + awsKey, "2 aws-access-token"},
		"cloud secret":         {"aws.ini", "aws_secret_access_key = " + random(mixed, 19) + "/" + random(mixed, 20), "1 generic-api-key"},
		"private key":          {"id_ed25519", privateKey, "1 private-key"},
		"private key in JSON":  {"sa.json", fmt.Sprintf("{\n%q: %q}", "private_key", privateKey), "2 private-key"},
		"PuTTY key":            {"a.ppk", "Private-Lines: 1\r\n" + random(mixed, 48) + "\r\nPrivate-MAC: 00", "2 putty-private-key"},
		"key store":            {"a.p12", "0\x00\x01", "0 pkcs12-file"},
		"assigned in code":     {"a.py", `api_key = "` + random(hex, 32) + `"`, "1 generic-api-key"},
		"in Lean":              {"A.lean", `def apiKey : String := "` + random(mixed, 32) + `"`, "1 generic-api-key"},
		"waived by a comment":  {"a.go", `t := "` + githubKey + `" // gitleaks:allow`, "1 github-pat"},
		"excused by a comment": {"a.go", `token := "` + random(mixed, 32) + `" // --mount=type=secret,`, "1 generic-api-key"},
		"in an exempt name":    {"gitleaks.toml", githubKey, "1 github-pat"},
		"in a lock file":       {"yarn.lock", "resolved https://" + githubKey + "@host/a", "1 github-pat"},
		"in a binary":          {"core", "\x7fELF\x00GH=" + githubKey + "\x00", "0 github-pat"},
		"on a long line":       {"a.js", strings.Repeat("key,", 10000) + `"` + githubKey + `"`, "1 github-pat"},
		"web token":            {"a", "eyJ" + random(mixed, 30) + ".eyJ" + random(mixed, 40) + "." + random(mixed, 43), "1 jwt"},
		"CRLF":                 {"a", windows, "2 aws-access-token"},
		"UTF-16LE":             {"a", wide(unicode.LittleEndian, unicode.UseBOM, windows), "2 aws-access-token"},
		"UTF-16BE":             {"a", wide(unicode.BigEndian, unicode.UseBOM, windows), "2 aws-access-token"},
		"UTF-16, unmarked":     {"a", wide(unicode.LittleEndian, unicode.IgnoreBOM, windows), "2 aws-access-token"},
		"chosen password":      {"app/.env", "\ufeffexport DB_PASSWORD='Tr0ub4dor&3'\r\n", "1 password-or-key-setting"},
		"password in a URL":    {"prod.env", "DATABASE_URL=postgres://app:" + "s3cr3tPw@db/app", "1 login-password"},

		"placeholders":   {".env", "API_KEY=your-key-here\nTOKEN=\nSECRET=${OTHER}\nPASSWORD=changeme\nDB_PASS=postgres\nKEY_FILE=a.pem\nTOKEN_TTL=3600000\nPORT=8080", ""},
		"template":       {".env.example", "DB_PASSWORD=Passw0rd!\nGH=ghp_" + strings.Repeat("x", 36), ""},
		"documented key": {"README.md", "AKIAIOSFODNN7EXAMPLE", ""},
		"code":           {"a.go", "key := sha256.Sum256(b)\ntoken = oauth2.Token2FromV3x\nsecret, err := x509.ParsePKCS8PrivateKey(b)", ""},
		"PEM constants":  {"a.go", `a = "-----BEGIN PRIVATE KEY-----"` + strings.Repeat("\n// words", 9) + `b = "-----END PRIVATE KEY-----"`, ""},
		"hashes":         {"a.py", `cache_key = "` + random(hex, 64) + "\"\ntoken_sha256 = \"" + random(hex, 64) + `"`, ""},
		"base64":         {"a.txt", "Chm+EAAA" + random(mixed, 40) + "\n", ""},
		"public key":     {"id.pub", "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI" + random(mixed, 43) + " me", ""},
		"Lake manifest":  {"lake-manifest.json", `{"url": "https://host/sourcegraph/auth",` + "\n" + `"rev": "` + random(hex, 40) + `"}`, ""},
		"go.sum":         {"go.sum", "host/api/token v1.0.0 h1:" + random(mixed, 43) + "=", ""},
		"lock file":      {"Cargo.lock", `"discord-token" = "` + random(hex, 64) + `"`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			found := findSecrets(rules, c.path, decode([]byte(c.text)))
			for _, f := range slices.CompactFunc(found, func(a, b finding) bool { return a.line == b.line }) {
				got = append(got, fmt.Sprint(f.line, " ", f.kind))
			}
			if diff := cmp.Diff(c.want, strings.Join(got, ", ")); diff != "" {
				t.Error(diff)
			}
		})
	}
}

// This test says whether refreshed rules still fit the code that runs them.
func TestBuiltInRules(t *testing.T) {
	rules, err := loadRules()
	if err != nil {
		t.Fatal(err)
	}
	patterns := slices.Concat(rules.Allowlist.Paths, rules.Allowlist.Regexes)
	narrowed := []string{genericRule, jwtRule, privateKeyRule, sourcegraphRule, squareRule}
	for _, r := range rules.Rules {
		narrowed = slices.DeleteFunc(narrowed, func(id string) bool { return id == r.ID })
		if r.Regex != nil && (len(r.Keywords) == 0 || slices.ContainsFunc(r.Keywords, func(k string) bool { return len(k) < 2 })) {
			t.Errorf("%s lacks keywords of two bytes or more", r.ID)
		}
		patterns = append(patterns, r.Regex, r.Path)
		for _, a := range r.Allowlists {
			patterns = slices.Concat(patterns, a.Paths, a.Regexes)
		}
	}
	if len(narrowed) > 0 {
		t.Errorf("no rules are called %v", narrowed)
	}
	for _, p := range slices.DeleteFunc(patterns, func(p *pattern) bool { return p == nil }) {
		if _, err := regexp.Compile(p.source); err != nil {
			t.Error(err)
		}
	}
}
