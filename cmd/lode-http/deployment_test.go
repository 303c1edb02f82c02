package main_test

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lode/mcpserver/mcptest"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

// caddyOptions keep Caddy on loopback, with a certificate authority that only the test trusts.
const caddyOptions = `{
	admin off
	local_certs
	skip_install_trust
	auto_https disable_redirects
	ocsp_stapling off
	default_bind 127.0.0.2
	servers {
		protocols h1 h2
	}
}
import %s
`

// behindCaddy puts the shipped Caddyfile in front of s. The client comes from 127.0.0.3.
func behindCaddy(t *testing.T, s *server) (url, authority string, c *http.Client) {
	t.Helper()
	sandboxtest.Need(t, "caddy")
	shipped, err := filepath.Abs("../../docs/deployment/Caddyfile")
	must(t, err)
	read(t, shipped) // so that go test sees it change
	dir, url := t.TempDir(), "https://127.0.0.2:"+s.port
	must(t, os.WriteFile(filepath.Join(dir, "Caddyfile"), fmt.Appendf(nil, caddyOptions, shipped), 0o600))
	log := sandbox.NewTail(16 << 10)
	caddy := exec.CommandContext(t.Context(), "caddy", "run", "--config", filepath.Join(dir, "Caddyfile"))
	caddy.Env, caddy.Stderr = []string{"HOME=" + dir, "XDG_DATA_HOME=" + dir, "LODE_SITE=" + url, "LODE_BACKEND=127.0.0.1:" + s.port}, log
	must(t, caddy.Start())
	t.Cleanup(func() {
		if _ = caddy.Wait(); t.Failed() {
			t.Logf("Caddy's log:\n%s", log)
		}
	})

	authority = filepath.Join(dir, "caddy/pki/authorities/local/root.crt")
	eventually(t, "Caddy serves", func() bool {
		pem, _ := os.ReadFile(authority)
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(pem)
		c = &http.Client{Timeout: patience, Transport: &http.Transport{
			TLSClientConfig: &tls.Config{RootCAs: roots},
			DialContext:     (&net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 3)}}).DialContext,
		}}
		res, err := c.Get(url + "/_ready")
		return err == nil && res.Body.Close() == nil && res.StatusCode == http.StatusOK
	})
	return url, authority, c
}

// It is not parallel, since Node takes its certificate authority from the environment.
func TestBehindCaddyWithTLS(t *testing.T) {
	sandboxtest.Need(t, "flock")
	s, ada := hubWithAda(t, "LODE_HUB_PROXIES=127.0.0.1")
	url, authority, proxied := behindCaddy(t, s)
	ada = ada.with("SSL_CERT_FILE="+authority, "GIT_SSL_CAINFO="+authority, "LODE_URL="+url+"/hub", "LODE_TOKEN="+s.token)
	request := func(ctx context.Context, method, path, body string) *http.Response {
		req, err := http.NewRequestWithContext(ctx, method, url+path, strings.NewReader(body))
		must(t, err)
		req.Header.Set("Authorization", "Bearer "+s.token)
		res, err := proxied.Do(req)
		must(t, err)
		return res
	}

	t.Run("events arrive while the run waits", func(t *testing.T) {
		session := s.create(spec(shop(t), use(block()), say("Finished at last.")))
		res := request(t.Context(), "GET", session.path("/events"), "")
		defer res.Body.Close()
		events := bufio.NewScanner(res.Body)
		await := func(text string) {
			for !strings.Contains(events.Text(), text) {
				if !events.Scan() {
					t.Fatalf("the stream ended before %q: %v", text, events.Err())
				}
			}
		}
		session.message(object{"text": "Go."})
		await("go-on")
		session.unblock()
		await("Finished at last.")
	})

	t.Run("a command answers before its input ends, and stops when its caller goes", func(t *testing.T) {
		equal(t, "the dialogue", ada.sh(0, `coproc lode-cli hub exec -- 'flock lock cat'
			for word in one two; do echo $word >&"${COPROC[1]}"; read -t 40 -u "${COPROC[0]}" answer; echo $answer; done
			kill -KILL $COPROC_PID 2>/dev/null; disown
			lode-cli hub exec --no-stdin -- 'flock -w 40 lock rm lock'`), "one\ntwo")
	})

	t.Run("git", func(*testing.T) {
		// Above a MiB, git first tries the server with an empty request, and then sends the pack in chunks.
		ada.sh(0, `hub=https://ada:$LODE_TOKEN@${LODE_URL#https://}
			git clone -q $hub/git/knowledge.git . && head -c 2000000 /dev/urandom > large && git add large
			git -c user.name=Ada -c user.email=ada@example.com commit -qm Large
			git push -q $hub/git/session/$LODE_SESSION/knowledge.git HEAD:refs/heads/session/$LODE_SESSION
			git -c http.version=HTTP/1.1 clone -q $hub/git/knowledge.git again && cmp large again/large`)
	})

	t.Run("MCP", func(t *testing.T) {
		t.Setenv("NODE_EXTRA_CA_CERTS", authority)
		agent := mcptest.Connect(t, mcptest.Server{URL: url + "/hub/mcp", Header: map[string]string{"Authorization": "Bearer " + s.token}, Protocol: mcptest.Protocols()[0]})
		result, err := agent.Call(t.Context(), "lore_shell", fmt.Sprintf(`{"session_id": %q, "command": "echo $((6 * 7))"}`, ada.sh(0, "echo $LODE_SESSION")))
		must(t, err)
		contains(t, string(result.Structured), `"stdout":"42\n"`)
	})

	t.Run("the audit log has the caller's address", func(t *testing.T) {
		must(t, request(t.Context(), "POST", "/hub/sessions/"+ada.sh(0, "echo $LODE_SESSION")+"/exec", `{"command": "true"}`).Body.Close())
		contains(t, ada.sh(0, "lode-cli hub session log | tail -1"), `"127.0.0.3"`)
	})
}

func TestAHubsUpstreamOverSSH(t *testing.T) {
	t.Parallel()
	origin := shop(t)
	ssh := origin.ServeSSH(t)
	s, ada := hubWithAda(t, "LODE_HUB_REMOTE_URL="+ssh.URL, "GIT_SSH_COMMAND="+ssh.Command)
	origin.Commit(t, "Theirs", map[string]string{"theirs.md": "theirs"})
	ada.sh(0, `lode-cli hub admin remote sync
		lode-cli hub exec -- 'git pull -q origin main && cp theirs.md ours.md && git add -A && git commit -qm Ours && git push -q'`)
	equal(t, "what reached the upstream", origin.Git(t, "show", "main:ours.md"), "theirs")

	for command, says := range map[string]string{
		ssh.WrongKey: "Permission denied", ssh.UnknownHost: "Host key verification failed", ssh.ChangedHost: "Host key verification failed",
	} {
		fresh := ada.with("GIT_SSH_COMMAND="+command, "LODE_HUB=1", "LODE_PORT=0", "LODE_HUB_REMOTE_URL="+ssh.URL, "LODE_WORKDIR="+t.TempDir())
		contains(t, fresh.sh(1, "timeout 60 lode-http"), says)
	}
	lacks(t, read(t, s.stderr), `"level":"ERROR"`)
}
