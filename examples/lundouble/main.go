// Lundouble serves luntest's stand-in for lun on a loopback port, until it is
// interrupted or terminated. It runs the projects that it is sent unconfined.
//
// Once it listens it prints one line of JSON: its "url", its "token", and in
// "env" the variables with which lode reaches it and the stand-in for linen.
//
//	go run ./examples/lundouble
package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/lode-agent/lode/lunclient/luntest"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 1 {
		log.Fatal("usage: lundouble")
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	token := rand.Text()
	server, err := luntest.Start(luntest.Options{Token: token})
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	err = json.NewEncoder(os.Stdout).Encode(struct {
		URL   string            `json:"url"`
		Token string            `json:"token"`
		Env   map[string]string `json:"env"`
	}{server.URL, token, agentEnv(server, token)})
	if err == nil {
		<-ctx.Done()
	}
	return errors.Join(err, server.Close())
}

func agentEnv(server *luntest.Server, token string) map[string]string {
	env := map[string]string{
		"LODE_LUN_URL":       server.URL,
		"LODE_LUN_TOKEN":     token,
		"LODE_PACKAGE_CACHE": server.PackageCache(),
		"LODE_SANDBOX_READ":  server.LinenDir(),
	}
	var names []string
	for _, variable := range server.GitEnv() {
		name, value, _ := strings.Cut(variable, "=")
		env[name], names = value, append(names, name)
	}
	env["LODE_SANDBOX_ENV"] = strings.Join(names, ",")
	return env
}
