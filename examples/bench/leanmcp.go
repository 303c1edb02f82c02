package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode-agent/lode/tool/lean/leantest"
)

// releaseCommit is the lode that the rows on Lean are compared with.
const releaseCommit = "6c8e863"

// leanFile is the long file of [leantest.LongProject].
const leanFile = "Bench/Long.lean"

// A leanRival is one lode-cli, with a built project and a state directory of its own.
type leanRival struct {
	*bench
	cli, project, state string
	source              string // of leanFile, before any edit
}

// leanRivals returns today's lode and the release. The rows share them, and so
// leave their projects as they found them.
func (b *bench) leanRivals(ctx context.Context) (ours, release *leanRival, err error) {
	if b.rivals == nil {
		if b.release == "" {
			if b.release, err = b.buildRelease(ctx); err != nil {
				return nil, nil, fmt.Errorf("build the release, or give -release: %w", err)
			}
		}
		built := b.scratch()
		if err := leantest.LongProject(built); err != nil {
			return nil, nil, err
		}
		if err := runIn(ctx, built, "lake", "build"); err != nil {
			return nil, nil, err
		}
		source, err := os.ReadFile(filepath.Join(built, leanFile))
		if err != nil {
			return nil, nil, err
		}
		for _, cli := range []string{b.program("lode-cli"), b.release} {
			r := &leanRival{bench: b, cli: cli, project: b.scratch(), state: b.scratch(), source: string(source)}
			if err := os.CopyFS(r.project, os.DirFS(built)); err != nil {
				return nil, nil, err
			}
			b.rivals = append(b.rivals, r)
		}
	}
	return b.rivals[0], b.rivals[1], nil
}

// buildRelease takes the release from the git repository around the working directory.
func (b *bench) buildRelease(ctx context.Context) (string, error) {
	dir := b.scratch()
	const extract = `git -C "$(git rev-parse --show-toplevel)" archive -o "$1/source.tar" "$2" && tar -C "$1" -xf "$1/source.tar"`
	if err := runIn(ctx, "", "sh", "-c", extract, "sh", dir, releaseCommit); err != nil {
		return "", err
	}
	return filepath.Join(dir, "lode-cli"), runIn(ctx, dir, "env", "CGO_ENABLED=0", "go", "build", "-buildvcs=false", "./cmd/lode-cli")
}

func runIn(ctx context.Context, dir string, args ...string) error {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", args[0], err, out[max(0, len(out)-1000):])
	}
	return nil
}

// A leanClient is the MCP client of a running `lode-cli mcp`. The caller closes it.
type leanClient struct{ *mcp.ClientSession }

func (r *leanRival) launch(ctx context.Context) (leanClient, error) {
	cmd := exec.CommandContext(ctx, r.cli, "mcp", "--root", r.project)
	cmd.Env = r.environ("LODE_WORKDIR="+r.state, "LODE_SANDBOX="+r.sandbox)
	if home, err := os.UserHomeDir(); err == nil { // elan's toolchains are below the real one
		cmd.Env = append(cmd.Env, "ELAN_HOME="+cmp.Or(os.Getenv("ELAN_HOME"), filepath.Join(home, ".elan")))
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, &mcp.CommandTransport{Command: cmd}, nil)
	return leanClient{session}, err
}

// A leanCall is a call of a tool, with a text that its result must hold.
type leanCall struct {
	tool      string
	arguments map[string]any
	want      string
}

// timed makes the calls in order, and returns how long they took.
func (c leanClient) timed(ctx context.Context, calls ...leanCall) (cost, error) {
	start := time.Now()
	for _, call := range calls {
		result, err := c.CallTool(ctx, &mcp.CallToolParams{Name: call.tool, Arguments: call.arguments})
		if err != nil {
			return cost{}, fmt.Errorf("%s: %w", call.tool, err)
		}
		var said strings.Builder
		for _, content := range result.Content {
			if text, ok := content.(*mcp.TextContent); ok {
				said.WriteString(text.Text)
			}
		}
		if result.IsError || !strings.Contains(said.String(), call.want) {
			return cost{}, fmt.Errorf("%s answered %.500q, without %q", call.tool, said.String(), call.want)
		}
	}
	return cost{Wall: time.Since(start)}, nil
}

// fromLaunch starts the server, makes the calls, and returns how long all that took.
func (r *leanRival) fromLaunch(ctx context.Context, calls ...leanCall) (cost, error) {
	start := time.Now()
	c, err := r.launch(ctx)
	if err != nil {
		return cost{}, err
	}
	defer c.Close()
	_, err = c.timed(ctx, calls...)
	return cost{Wall: time.Since(start)}, err
}

// besideRelease has two trials take turns, and holds the first to a ratio of the second.
func besideRelease(ratio float64, work string, rounds int, ours, release trial) (line, error) {
	costs, err := alternate(rounds, ours, release)
	if err != nil {
		return line{}, fmt.Errorf("%s: %w", work, err)
	}
	return atMost(ratio, work, costs[0].Wall, "the release", costs[1].Wall), nil
}
