package lsp

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

const (
	maxHeaderLines = 4
	maxFrame       = 32 << 20
)

// An incoming message is a request, a notification or a response.
type incoming struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  *Error          `json:"error"`
}

type outgoing struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  any             `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
}

func (m outgoing) frame() ([]byte, error) {
	m.JSONRPC = "2.0"
	body, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	return append(fmt.Appendf(nil, "Content-Length: %d\r\n\r\n", len(body)), body...), nil
}

func readMessage(r *bufio.Reader) (*incoming, error) {
	length, err := readHeader(r)
	if err != nil {
		return nil, err
	}
	body := make([]byte, length)
	if _, err := io.ReadFull(r, body); err != nil {
		return nil, err
	}
	var m incoming
	if err := json.Unmarshal(body, &m); err != nil {
		return nil, fmt.Errorf("a message is not JSON-RPC: %w", err)
	}
	return &m, nil
}

// readHeader returns the length of the body. The reader's buffer bounds a line.
func readHeader(r *bufio.Reader) (length int, err error) {
	for range maxHeaderLines {
		line, err := r.ReadSlice('\n')
		if err != nil {
			return 0, err
		}
		name, value, _ := strings.Cut(strings.TrimSpace(string(line)), ":")
		switch {
		case name == "" && (length < 1 || length > maxFrame):
			return 0, fmt.Errorf("a message must have a length of 1 to %d bytes", maxFrame)
		case name == "":
			return length, nil
		case strings.EqualFold(name, "Content-Length"):
			length, _ = strconv.Atoi(strings.TrimSpace(value)) // a bad one is out of range
		}
	}
	return 0, errors.New("a message's header is too long")
}
