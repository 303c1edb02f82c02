//go:build realmodel

package realmodel

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/provider"
)

// publish takes a Lean repository that does not build to a published commit that
// does. Of the model, lode is told only its base URL and name.
//
// The model has 350 million parameters, and gets this help:
//   - The session allows three tools.
//   - Each message asks for one call, and dictates its arguments.
//   - The server's temperature is 0.
//
// It has the writer's usual prompt and its own chat template, with no example
// calls. No tool choice is forced: the model decides to call, and writes each call.
func publish(t *testing.T, s server) {
	const definition = "def answer : Nat := 42"
	remote := makeRepository(t)

	settings, _, err := writer.FromEnv(t.Context(), []string{
		"LODE_MODEL_BASE_URL=" + s.baseURL, "LODE_MODEL_NAME=" + modelName,
		"PATH=" + os.Getenv("PATH"), "ELAN_HOME=" + os.Getenv("ELAN_HOME"), "HOME=" + os.Getenv("HOME"),
	})
	if err != nil {
		t.Fatal(err)
	}
	settings.Dir, settings.Local = t.TempDir(), true
	config := must(writer.Config(settings))(t)
	config.Limits.Steps = 4
	config.Hooks.Model = func(model provider.Model) provider.Model { // only watches
		if got := model.Info().ContextWindow; got != s.window {
			t.Errorf("the window is %d, want %d", got, s.window)
		}
		return model
	}
	engine := must(lode.Open(t.Context(), config))(t)
	t.Cleanup(func() { _ = engine.Close() })
	session := must(engine.Create(t.Context(), lode.Spec{Source: lode.Source{URL: remote}, Allow: lode.Allow("write", "check", "publish")}))(t)

	var succeeded []string
	for _, message := range []string{
		`Call write with the path "Answer.lean" and the content "` + definition + `".`,
		`Call check.`,
		`Call publish with the message "Define the answer".`,
	} {
		for _, entry := range run(t, session, message).Entries {
			for _, call := range entry.Calls {
				t.Logf("called %s %s", call.Name, call.Arguments)
			}
			for _, result := range entry.Results {
				t.Logf("got %q", result.Content)
				if !result.IsError {
					succeeded = append(succeeded, result.Name)
				}
			}
		}
	}
	if diff := cmp.Diff([]string{"write", "check", "publish"}, succeeded); diff != "" {
		t.Errorf("the calls that succeeded (-want +got):\n%s", diff)
	}

	clone := t.TempDir()
	command(t, clone, "git", "clone", remote, ".")
	got := []string{command(t, clone, "git", "diff", "--name-only", "HEAD~"), command(t, clone, "git", "show", "HEAD:Answer.lean")}
	if diff := cmp.Diff([]string{"Answer.lean", definition}, got); diff != "" {
		t.Errorf("the published file and its text (-want +got):\n%s", diff)
	}
	command(t, clone, "lake", "build")
}

// makeRepository returns a bare repository with a theorem about a definition that is missing.
func makeRepository(t *testing.T) string {
	t.Helper()
	work, remote := t.TempDir(), filepath.Join(t.TempDir(), "question.git")
	for name, content := range map[string]string{
		".gitignore":    ".lake\nlake-manifest.json\n",
		"lakefile.toml": "name = \"question\"\ndefaultTargets = [\"Question\"]\n\n[[lean_lib]]\nname = \"Question\"\nroots = [\"Question\", \"Answer\"]\n",
		"Question.lean": "import Answer\n\ntheorem answer_eq : answer = 6 * 7 := rfl\n",
	} {
		write(t, filepath.Join(work, name), content)
	}
	command(t, work, "git", "init", "--initial-branch=main")
	command(t, work, "git", "add", ".")
	command(t, work, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--message=State the theorem")
	command(t, work, "git", "clone", "--bare", ".", remote)
	return remote
}

func command(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1") // the user's might sign commits
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v: %s", cmd, err, out)
	}
	return strings.TrimSpace(string(out))
}
