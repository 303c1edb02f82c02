package cloud

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

// maxOpening has room for the longest name of a model, which is an ARN.
const maxOpening = 4096

// opening matches how the anthropic package starts every request. Clouds differ
// from it only there, so the conversation that follows is neither parsed nor copied.
var opening = regexp.MustCompile(`^\{"model":"(?:[^"\\]|\\.)*",("max_tokens":\d+),"stream":true`)

// AdaptClaude turns a request of the anthropic package into a cloud's. The
// escaped path replaces the format's own, and members, which is JSON without
// braces, replaces "model" and "stream".
func AdaptClaude(req *http.Request, path, members string) (err error) {
	req.Header.Del("X-Api-Key")
	req.Header.Del("Anthropic-Version")
	req.URL.RawPath = strings.TrimSuffix(req.URL.EscapedPath(), "messages") + path
	if req.URL.Path, err = url.PathUnescape(req.URL.RawPath); err != nil {
		return err
	}

	body, growth, err := replaceOpening(req.Body, members)
	if err != nil {
		return err
	}
	getBody := req.GetBody
	req.Body, req.ContentLength = body, req.ContentLength+int64(growth)
	req.GetBody = func() (io.ReadCloser, error) {
		again, err := getBody()
		if err == nil {
			again, _, err = replaceOpening(again, members)
		}
		return again, err
	}
	return nil
}

func replaceOpening(body io.ReadCloser, members string) (_ io.ReadCloser, growth int, _ error) {
	rest := bufio.NewReaderSize(body, maxOpening)
	start, _ := rest.Peek(maxOpening) // a short body is no failure
	match := opening.FindSubmatch(start)
	if match == nil {
		return nil, 0, errors.New("the request does not start with its model, max_tokens and stream")
	}
	head := fmt.Appendf(nil, "{%s,%s", members, match[1])
	cut, err := rest.Discard(len(match[0]))
	return struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(head), rest), body}, len(head) - cut, err
}
