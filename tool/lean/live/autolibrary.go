package live

import (
	"context"
	"embed"
	"errors"
	"strings"
)

//go:embed plugin/auto/*.lean
var autoFiles embed.FS

var autoLibrary = &library{name: "LodeAuto", lean: autoSource(), without: "lean_auto tries only a few tactics"}

func autoSource() string {
	var source strings.Builder
	entries, _ := autoFiles.ReadDir("plugin/auto") // what is embedded can be read
	for _, entry := range entries {
		part, _ := autoFiles.ReadFile("plugin/auto/" + entry.Name())
		source.Write(part)
	}
	return source.String()
}

// loadAuto reports whether r's worker has the search.
func (r *revision) loadAuto(ctx context.Context) (bool, error) {
	err := r.load(ctx, autoLibrary)
	if errors.Is(err, errNoLibrary) {
		return false, nil
	}
	return err == nil, err
}
