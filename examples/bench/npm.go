package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

const (
	piModels = `{"providers": {"bench": {"baseUrl": %q, "api": "openai-completions", "apiKey": "none",
		"models": [{"id": "bench", "contextWindow": 100000000}]}}}`

	opencodeConfig = `{"model": "bench/bench", "autoupdate": false, "share": "disabled", "compaction": {"auto": false, "prune": false},
		"enabled_providers": ["bench"],
		"provider": {"bench": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": %q}, "models": {"bench": {}}}}}`
)

func (r *race) installed(name string) (string, error) {
	return filepath.Abs(filepath.Join(r.npm, "node_modules", ".bin", name))
}

func (r *race) pi(ctx context.Context) trial {
	return func() (cost, error) {
		return r.converse(ctx, r.model(), func(url string) (command, error) {
			pi, err := r.installed("pi")
			if err != nil {
				return command{}, err
			}
			settings := r.scratch()
			return command{
				args: []string{pi, "--offline", "--provider", "bench", "--model", "bench", "--print", task},
				env:  r.environ("PI_CODING_AGENT_DIR=" + settings), dir: r.clone,
			}, os.WriteFile(filepath.Join(settings, "models.json"), fmt.Appendf(nil, piModels, url), 0o600)
		})
	}
}

func (r *race) opencode(ctx context.Context) trial {
	return func() (cost, error) {
		return r.converse(ctx, &model{steps: reads(r.files, r.files, "filePath")}, func(url string) (command, error) {
			opencode, err := r.installed("opencode")
			return command{
				args: []string{opencode, "run", "--pure", task}, dir: r.clone,
				env: r.environ("OPENCODE_CONFIG_CONTENT="+fmt.Sprintf(opencodeConfig, url), "OPENCODE_DISABLE_MODELS_FETCH=1",
					"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1", "npm_config_offline=true"),
			}, err
		})
	}
}
