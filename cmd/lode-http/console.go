package main

import (
	"context"
	"net/http"
	"strings"

	"github.com/lode-agent/lode/lode/console"
)

func (s *service) mountConsole(context.Context) error {
	const prefix = "/console"
	page := http.StripPrefix(prefix, console.New(console.Options{}))
	s.mount(func(path string) bool { return strings.HasPrefix(path+"/", prefix+"/") }, s.api.Guard(page))
	return nil
}
