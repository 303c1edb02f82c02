package acp

import (
	"context"
	"errors"
	"fmt"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode-agent/lode/lode"
)

// The codes of JSON-RPC and of the protocol.
const (
	codeNotFound      = -32002
	codeInvalidParams = -32602
	codeInternal      = -32603
	codeCancelled     = -32800
)

// forEditor puts the text of err, which may be nil, in the message, since that is what editors show.
func forEditor(err error) error {
	code := codeInternal
	switch {
	case err == nil:
		return nil
	case errors.Is(err, lode.ErrNotFound):
		code = codeNotFound
	case errors.Is(err, lode.ErrInvalid):
		code = codeInvalidParams
	case errors.Is(err, context.Canceled):
		code = codeCancelled
	}
	return sdk.NewRequestError(code, err.Error(), nil)
}

func invalidf(format string, args ...any) error {
	return fmt.Errorf("%w: %w", lode.ErrInvalid, fmt.Errorf(format, args...))
}
