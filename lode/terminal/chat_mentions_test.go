package terminal

import (
	"os"
	"path/filepath"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/google/go-cmp/cmp"
)

func projectWith(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		} else if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestFilesAreCompletedAndThenFoundInTheMessage(t *testing.T) {
	dir := projectWith(t, map[string]string{".gitignore": "*.env\n", "ca.env": "", "pkg/cart.go": "", "pkg/My Cart.md": "", "scan.go": "", "odd\n\"name": ""})
	for _, tc := range []struct {
		typed string
		keys  []tea.Msg
		text  string
		files []string
	}{
		{"see @ca", []tea.Msg{keyTab}, "see @pkg/cart.go ", []string{"pkg/cart.go"}},
		{"@CA", []tea.Msg{keyDown, keyEnter}, "@scan.go ", []string{"scan.go"}},
		{`(@"my c`, []tea.Msg{keyTab}, `(@"pkg/My Cart.md" `, []string{"pkg/My Cart.md"}},
		{"@odd", []tea.Msg{keyTab}, `@"odd\n\"name" `, []string{"odd\n\"name"}},
		{"@scan.go, @scan.go me@pkg/cart.go @pkg @../x @env", []tea.Msg{keyTab}, "@scan.go, @scan.go me@pkg/cart.go @pkg @../x @env\t", []string{"scan.go"}},
		{"/comp", []tea.Msg{keyTab}, "/compact ", nil},
	} {
		c := newChat(t.Context(), nil, ChatOptions{})
		c.status.Dir = dir
		c.press(written(tc.typed))
		c.helpers.Wait()
		c.inbox.drain()
		for _, key := range tc.keys {
			c.press(key)
		}
		if diff := cmp.Diff([]any{tc.text, tc.files}, []any{c.input.text(), mentioned(c.input.text(), c.status)}); diff != "" {
			t.Errorf("%s (-want +got):\n%s", tc.typed, diff)
		}
	}
}

func TestAPictureIsFoundByItsPath(t *testing.T) {
	dir := projectWith(t, map[string]string{"a.png": "", "b c.JPG": "", "it's.gif": ""})
	t.Chdir(dir)
	for text, want := range map[string][]string{
		"what's in a.png, or (a.png)? Not none.png": {"a.png"},
		"it's 'b c.JPG' and `a.png`":                {"b c.JPG", "a.png"},
		`see b\ c.JPG and "a.png".`:                 {"b c.JPG", "a.png"},
		"b c.JPG":                                   {"b c.JPG"},
		`'it'\''s.gif' it\'s.gif`:                   {"it's.gif"},
		"file://" + dir + "/b%20c.JPG ":             {dir + "/b c.JPG"},
		"data.png a.pngx a.png.bak":                 nil,
	} {
		if diff := cmp.Diff(want, picturesIn(text)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", text, diff)
		}
	}
}
