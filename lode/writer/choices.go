package writer

import (
	"encoding/json"
	"path"
	"slices"

	"github.com/lode-agent/lode/lode"
)

// models returns values of the field "model" that need no credentials from the caller.
func (s *Settings) models() (names []string, byDefault string) {
	for _, name := range append([]string{s.Endpoint.Name}, s.AllowModels...) {
		if name != "" {
			names = append(names, path.Join(s.Endpoint.Provider, name))
		}
	}
	for _, p := range s.Catalog.Providers() {
		if s.Local && p.BaseURL != "" && p.Default != "" && p.Default != s.Endpoint.Name {
			names = append(names, p.Name+"/"+p.Default)
		}
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(names, func(name string) bool {
		quoted, _ := json.Marshal(name)
		again := seen[name]
		seen[name] = true
		return again || s.CheckModel(lode.Fields{"model": quoted}) != nil
	}), s.Endpoint.Name
}
