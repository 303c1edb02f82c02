package gitignore_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo/gitignore"
	"github.com/lode-agent/lode/repo/internal/git"
)

func TestRandomRulesAgreeWithGit(t *testing.T) {
	sandboxtest.Need(t, "git")
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(most int, from ...string) (s string) {
		for range 1 + random.IntN(most) {
			s += from[random.IntN(len(from))]
		}
		return s
	}
	root := t.TempDir()
	var paths []string
	texts := map[string]string{}
	for i := range 400 {
		dir := fmt.Sprint(i, "/")
		for range 3 {
			texts[dir] += pick(1, "", "", "", "!", "/", "**/", "#", `\#`) + pick(3, "a", "a", "b", "*", "*", "?", "/", "/**/", "/**", "é", " ", `\ `, `\`, `\/`, `\*`,
				"[ab]", "[!a]", "[^a-c]", "[]a]", "[a/]", "[a-]", "[b-a]", "[[:upper:]]", "[[:punct:]]", "[[:bad:]]", "[[:a]", "[", "{a,b}") + pick(1, "\n", "\n", "\r\n", "/\n")
		}
		if err := os.Mkdir(filepath.Join(root, dir), 0o700); err != nil {
			t.Fatal(err)
		} else if err := os.WriteFile(filepath.Join(root, dir, ".gitignore"), []byte(texts[dir]), 0o600); err != nil {
			t.Fatal(err)
		}
		for range 60 {
			paths = append(paths, dir+pick(2, "", "", "a/", "b/", "ab/")+pick(2, "a", "a", "b", "A", "é", " ", "*", "]", "-", "#", "["))
		}
	}
	cmd := exec.CommandContext(t.Context(), "sh", "-c", "git init -q --template= && git check-ignore -z --stdin")
	cmd.Dir, cmd.Env, cmd.Stdin = root, git.Env(nil), strings.NewReader(strings.Join(paths, "\x00"))
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]bool{}
	for path := range strings.SplitSeq(string(out), "\x00") {
		want[path] = true
	}
	for _, path := range paths {
		dir := path[:strings.IndexByte(path, '/')+1]
		rules := (*gitignore.Rules)(nil).With(dir, texts[dir])
		got := rules.Ignore(path, false)
		for above := filepath.Dir(path); above+"/" != dir; above = filepath.Dir(above) {
			got = got || rules.Ignore(above, true)
		}
		if got != want[path] {
			t.Errorf("%q ignores %q: %v, but git says %v", texts[dir], path, got, want[path])
		}
	}
}

func TestManyStarsTakeLittleTime(t *testing.T) {
	rules := (*gitignore.Rules)(nil).With("", strings.Repeat("*a", 50)+"b\n"+strings.Repeat("**/a/", 50)+"b")
	if rules.Ignore(strings.Repeat("a/", 200)+strings.Repeat("a", 200), false) {
		t.Error("a name without b was ignored")
	}
}
