package lun

import (
	"context"
	"encoding/json"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lode-agent/lode/lunclient"
	"github.com/lode-agent/lode/policy/sandbox"
)

const (
	lockFile = "lake-manifest.json"
	linenURL = "https://github.com/typednotes/linen"
)

var packageName = regexp.MustCompile(`^[\w-]{1,128}$`)

// checkProject applies lun's rules for a project's files. It reports whether
// Lake can build the project without writing any of them.
func (c *checker) checkProject(ctx context.Context) (buildable bool) {
	lakefile := "lakefile.toml"
	if c.has("lakefile.lean") {
		lakefile = "lakefile.lean"
	}
	buildable = true
	present := []string{lunclient.ManifestFile}
	for _, name := range []string{lakefile, "lean-toolchain", lockFile} {
		if c.has(name) {
			present = append(present, name)
		} else {
			c.inFile("error", name, "lun needs this file in the project directory")
			buildable = false
		}
	}
	// Where git cannot tell, nothing is published and so nothing is ignored.
	ignored := sandbox.NewHead(1 << 10)
	_ = c.ws.Box.Git(ctx, sandbox.Git{Args: append([]string{"check-ignore", "--"}, present...), Dir: c.ws.ProjectDir(), Stdout: ignored})
	for name := range strings.FieldsSeq(ignored.String()) {
		c.inFile("error", name, "git ignores this file, so it would not be published")
	}
	return slices.Contains(present, lockFile) && c.checkLock() && buildable
}

func (c *checker) checkLock() (readable bool) {
	var lock struct {
		Name     string
		Packages []struct{ Name, Type, URL, Rev string }
	}
	f, err := c.open(lockFile)
	if err == nil {
		defer f.Close()
		err = json.NewDecoder(transform.NewReader(io.LimitReader(f, 1<<20), unicode.BOMOverride(transform.Nop))).Decode(&lock)
	}
	if err != nil {
		c.inFile("error", lockFile, "it cannot be read ("+err.Error()+"): `lake update` writes a new one")
		return false
	}
	if !packageName.MatchString(lock.Name) {
		c.inFile("error", lockFile, "the package's name must be 1 to 128 ASCII letters, digits, _ and -")
	}
	if len(lock.Packages) == 0 {
		c.inFile("error", lockFile, "it does not lock linen: require it in the lakefile, and run `lake update`")
	}
	for _, p := range lock.Packages {
		switch {
		case p.Name != "linen":
			c.inFile("error", lockFile, "lun allows no dependency but linen, and this locks "+p.Name)
		case p.Type == "path":
			c.inFile("warning", lockFile, "only a lun in local mode takes linen from a path")
		case p.Type != "git" || p.Rev == "" || strings.TrimSuffix(strings.TrimSuffix(p.URL, "/"), ".git") != linenURL:
			c.inFile("error", lockFile, "linen must be a revision of "+linenURL)
		}
	}
	return true
}
