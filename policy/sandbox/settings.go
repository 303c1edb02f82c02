package sandbox

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

const (
	maxSettings = 1 << 20 // bytes
	// settingsStamp is a link in HOME whose target says which settings were last written there.
	settingsStamp = ".lode-settings"
)

// readSettings returns a file of the user's, or "". A toolchain reports a broken one better than we could.
func readSettings(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	text, _ := io.ReadAll(io.LimitReader(f, maxSettings))
	return string(text)
}

// readINI merges files of "name = value" lines, later over earlier. A name in a
// section is "section.name", and an indented line with no name goes on with a value.
func readINI(paths ...string) map[string]string {
	values := map[string]string{}
	for _, path := range paths {
		var section, last string
		for raw := range strings.Lines(readSettings(path)) {
			line := strings.TrimSpace(raw)
			name, value, named := strings.Cut(line, "=")
			if section != "" { // pip's files may have a colon instead
				if before, after, ok := strings.Cut(line, ": "); ok && (!named || len(before) < len(name)) {
					name, value, named = before, after, true
				}
			}
			switch {
			case line == "" || line[0] == '#' || line[0] == ';':
			case line[0] == '[':
				section, last = strings.Trim(line, "[]")+".", ""
			case last != "" && raw[0] != line[0] && (!named || strings.Contains(name, "://")):
				values[last] = strings.TrimSpace(values[last] + " " + line)
			case named:
				last = section + strings.TrimSpace(name)
				values[last] = strings.Trim(strings.TrimSpace(value), `"'`)
			}
		}
	}
	return values
}

// readTOML merges files into a T, later over earlier. What T has no field for is left behind.
func readTOML[T any](paths ...string) (settings T) {
	for _, path := range paths {
		if text := readSettings(path); text != "" {
			_ = toml.Unmarshal([]byte(text), &settings) // see readSettings
		}
	}
	return settings
}

// giveFile has each session's HOME hold a file, unless it would be empty.
func (r *Runner) giveFile(name, content string) {
	if strings.TrimSpace(content) != "" {
		r.found.files[name] = content
	}
}

func giveTOML[T any](r *Runner, name string, settings T) {
	if text, err := toml.Marshal(settings); err == nil {
		r.giveFile(name, string(text))
	}
}

// writeSettings puts the given files into a session's HOME. The session may
// change them, and they are written again only when the host's have changed.
func (r *Runner) writeSettings(home *os.Root) {
	names := slices.Sorted(maps.Keys(r.found.files))
	if len(names) == 0 {
		return
	}
	hash := sha256.New()
	for _, name := range names {
		hash.Write([]byte(name + "\x00" + r.found.files[name] + "\x00"))
	}
	stamp := hex.EncodeToString(hash.Sum(nil)[:16])
	if old, _ := home.Readlink(settingsStamp); old == stamp {
		return
	}
	for _, name := range names {
		// Renamed into place, since another command may be starting. Not synced, which
		// would cost more than the command.
		temporary := name + "." + rand.Text()
		_ = home.MkdirAll(filepath.Dir(name), 0o700)
		if home.WriteFile(temporary, []byte(r.found.files[name]), 0o600) != nil || home.Rename(temporary, name) != nil {
			_ = home.Remove(temporary)
			stamp = "" // try again for the next command
		}
	}
	_ = home.Remove(settingsStamp)
	_ = home.Symlink(stamp, settingsStamp)
}
