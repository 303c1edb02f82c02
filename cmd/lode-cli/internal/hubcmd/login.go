package hubcmd

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"github.com/lode-agent/lode/lode/hub/api"
	"github.com/lode-agent/lode/lode/hub/client"
	"github.com/lode-agent/lode/lode/terminal"
	"github.com/lode-agent/lode/policy"
)

type login struct {
	URL   string `json:"url"`
	Token string `json:"token"`
}

// variable drops the line end that a file with CRLF leaves in a value.
func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

func loginFile() (string, error) {
	if path := variable("LODE_HUB_CONFIG"); strings.HasPrefix(path, "~") {
		return "", fmt.Errorf("LODE_HUB_CONFIG is %q, and must be a path in full, since only a shell expands ~", path)
	} else if path != "" {
		return path, nil
	}
	dir := variable("XDG_CONFIG_HOME")
	if home := variable("HOME"); dir == "" && home != "" {
		dir = filepath.Join(home, ".config")
	}
	if dir == "" {
		return "", errors.New("there is nowhere to save the login: set HOME or LODE_HUB_CONFIG")
	}
	return filepath.Join(dir, "lode", "hub.json"), nil
}

// savedLogin lets the environment override the file, which counts as empty if it cannot be read.
func savedLogin() (l login) {
	path, _ := loginFile()
	text, _ := os.ReadFile(path)
	_ = json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &l)
	if url := strings.TrimRight(variable("LODE_URL"), "/"); url != "" && url != strings.TrimRight(l.URL, "/") {
		l = login{URL: url} // the saved token is for another hub
	}
	l.Token = cmp.Or(variable("LODE_TOKEN"), l.Token)
	return l
}

func (l login) connect(needToken bool) (*client.Client, error) {
	switch {
	case l.URL == "":
		return nil, errors.New("there is no hub to talk to: run lode-cli hub login, or set LODE_URL")
	case l.Token == "" && needToken:
		return nil, api.Errorf(api.Unauthorized, "there is no token: run lode-cli hub login with --token, or set LODE_TOKEN")
	}
	return client.New(l.URL, client.Options{Token: policy.NewSecret(l.Token)})
}

func (l login) save() (path string, err error) {
	if path, err = loginFile(); err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	text, _ := json.MarshalIndent(l, "", "  ")
	return path, renameio.WriteFile(path, append(text, '\n'), 0o600, renameio.WithStaticPermissions(0o600), renameio.IgnoreUmask())
}

func loginCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "login URL", Short: "Check a token, and save it with the hub's URL", Args: cobra.ExactArgs(1)}
	token := cmd.Flags().String("token", "", "the token (default: $LODE_TOKEN)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		l := login{strings.TrimRight(args[0], "/"), cmp.Or(strings.TrimSpace(*token), variable("LODE_TOKEN"))}
		hub, err := l.connect(true)
		if err != nil {
			return err
		}
		me, err := hub.Me(cmd.Context())
		if err != nil {
			return err
		}
		path, err := l.save()
		if err == nil {
			fmt.Fprintf(terminal.Guard(os.Stderr), "Logged in to %s as %s. The token is saved in %s.\n", l.URL, me.User, path)
		}
		return err
	}
	return cmd
}
