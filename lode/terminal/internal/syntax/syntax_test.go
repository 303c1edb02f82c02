package syntax

import (
	"testing"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
	"github.com/google/go-cmp/cmp"
)

func TestTheCopiesReadCodeAsChromaDoes(t *testing.T) {
	for language, line := range map[string]string{
		"go":   "func f() (string, int) { return \"a\" + `b`, 0x1f } // c",
		"lean": "theorem a : 1 = 1 := by rfl -- b",
		"py":   "def f(): return 'a' # b",
		"html": `<script>var a = "b"</script>`,
		"md":   "## a `b`",
		"diff": "+a",
	} {
		tokens := func(lexer chroma.Lexer) []chroma.Token {
			all, err := chroma.Tokenise(chroma.Coalesce(lexer), nil, line+"\n")
			if err != nil {
				t.Fatal(err)
			}
			return all
		}
		if diff := cmp.Diff(tokens(lexers.Get(language)), tokens(Lexer(language))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", language, diff)
		}
	}
	if lexer := Lexer("no such language"); lexer != nil {
		t.Errorf("got %v", lexer)
	}
}
