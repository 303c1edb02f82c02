package writer

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/lode-agent/lode/lunclient"
	"github.com/lode-agent/lode/repo"
)

//go:embed lun_prompt.md
var lunLesson string

var lunTemplate = template.Must(template.New("lun").Funcs(template.FuncMap{
	"list": func(names []string) string { return "[" + strings.Join(names, ", ") + "]" },
	"json": func(v any) (string, error) {
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		err := encoder.Encode(v)
		return strings.TrimSpace(text.String()), err
	},
}).Parse(lunLesson))

// lunPrompt teaches lun's contract to the sessions that have to do with lun.
func (s *Settings) lunPrompt(ws *repo.Workspace, a *access) (string, error) {
	if _, err := os.Lstat(filepath.Join(ws.ProjectDir(), lunclient.ManifestFile)); err != nil && s.LunURL == "" {
		return "The lun tools are not available.", nil
	}
	var text strings.Builder
	err := lunTemplate.Execute(&text, struct {
		Toolchain, LinenRev string
		Configured, Cached  bool
		Bounds              *lunclient.Bounds
		Contracts           lunclient.Contracts
	}{s.toolchain(), cmp.Or(s.LinenRev, "v1.12.0"), s.LunURL != "", s.PackageCache != "", a.bounds(), a.Contracts})
	return strings.TrimSpace(text.String()), err
}
