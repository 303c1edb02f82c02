package sandbox

import (
	"fmt"
	"slices"
)

// unalias returns the host's name for a path that may lead through the alias.
func (m Mounts) unalias(path string) string {
	if m.Alias == "" || !within(path, m.Alias) || within(path, m.Dir) {
		return path
	}
	return m.Dir + path[len(m.Alias):]
}

// alias adds m's alias, unless it would cover something, or lie in it.
func (s *Spec) alias(m Mounts) error {
	taken := []string{"/proc", "/dev"}
	for _, rule := range s.Rules {
		taken = append(taken, rule.Path)
	}
	for _, link := range s.Links {
		taken = append(taken, link.Path)
	}
	if i := slices.IndexFunc(taken, func(path string) bool { return within(path, m.Alias) || within(m.Alias, path) }); i >= 0 {
		return fmt.Errorf("the alias %s overlaps %s, which commands need: choose another", m.Alias, taken[i])
	}
	s.Alias = Link{Path: m.Alias, Target: realPath(m.Dir)}
	return nil
}
