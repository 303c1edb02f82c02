package mention

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

func TestFilesAreFoundAsPeopleNameThem(t *testing.T) {
	outside := t.TempDir()
	root := outside + "/root"
	if err := os.CopyFS(outside, fstest.MapFS{
		"out.go": {}, "root/top.go": {}, "root/sub/a.go": {}, "root/sub/b c.md": {}, "root/sub/(x)/[id].ts": {}, "root/sub/Makefile": {},
	}); err != nil {
		t.Fatal(err)
	}
	for want, texts := range map[string][]string{
		"sub/a.go": {
			"@a.go", "(@./a.go).", "@a.go:12", "@a.go#L3-L9", "@a.go's", "“@a.go”", "**@a.go**", "_@a.go_", "@a.go...", "请看@a.go，好",
			"see\u00a0@a.go\u00a0now", "@a.go @a.go", "@" + root + "/sub/a.go",
		},
		"top.go":          {"@../top.go,"},
		"sub/b c.md":      {`@"b c.md"`, `@b\ c.md.`},
		"sub/(x)/[id].ts": {"@(x)/[id].ts?"},
		"":                {"me@a.go", "@a.go.bak", "@Makefile_old", "@Makefile-old", "@(x)", "@../../out.go", "@" + outside + "/out.go", "@"},
	} {
		for _, text := range texts {
			if got := strings.Join(Files(text, root, "sub"), "|"); got != want {
				t.Errorf("%q names %q, want %q", text, got, want)
			}
		}
	}
}
