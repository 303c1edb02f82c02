package client

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/lode-agent/lode/lode/hub/api"
)

// Exec runs a command with no input, and returns the start of its output as text.
func (c *Client) Exec(ctx context.Context, session string, command api.Exec) (api.ExecResult, error) {
	return call[api.ExecResult](ctx, c, "POST", "/sessions"+segment(session)+"/exec", command)
}

// Streams are a command's. Each may be nil.
type Streams struct {
	// Stdin may still be read once after Run has returned.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Run runs a command, and passes on its input and all its output as they come,
// byte for byte. If a write fails, the command is stopped and Run returns that error.
func (c *Client) Run(ctx context.Context, session string, command api.Exec, streams Streams) (api.ExecResult, error) {
	header := http.Header{}
	header.Set("Content-Type", "application/octet-stream")
	header.Set(api.HeaderCommand, url.PathEscape(command.Command))
	header.Set(api.HeaderDir, url.PathEscape(command.Dir))
	if command.TimeoutMS != 0 {
		header.Set(api.HeaderTimeout, strconv.FormatInt(command.TimeoutMS, 10))
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	body, err := c.send(ctx, "POST", "/sessions"+segment(session)+"/exec/stream", header, interruptible(ctx, streams.Stdin))
	if err != nil {
		return api.ExecResult{}, err
	}
	defer body.Close()

	for frames := json.NewDecoder(body); ; {
		var frame api.Frame
		switch err := frames.Decode(&frame); {
		case err != nil:
			return api.ExecResult{}, unreadable(err)
		case frame.Error != nil:
			return api.ExecResult{}, frame.Error
		case frame.Result != nil:
			return *frame.Result, nil
		}
		if err := errors.Join(write(streams.Stdout, frame.Stdout), write(streams.Stderr, frame.Stderr)); err != nil {
			return api.ExecResult{}, err
		}
	}
}

// interruptible returns a reader that gives up when ctx ends. Without it, a
// failed request would wait in net/http for input that may never come.
func interruptible(ctx context.Context, from io.Reader) io.Reader {
	if from == nil {
		return nil
	}
	r, w := io.Pipe()
	context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	go func() {
		_, err := io.Copy(w, from)
		w.CloseWithError(err)
	}()
	return r
}

func write(w io.Writer, p []byte) (err error) {
	if w != nil && len(p) > 0 {
		_, err = w.Write(p)
	}
	return err
}

// Quote returns shell text that runs words as a program and its arguments.
func Quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./,:@%+"
		if quoted[i] = word; word == "" || strings.Trim(word, plain) != "" {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
