package bedrock

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/aws/smithy-go/eventstream"

	"github.com/lode-agent/lode/provider/internal/wire"
)

// translateStream turns AWS's binary event stream into the server-sent events that it wraps.
func translateStream(resp *http.Response) {
	if !strings.HasPrefix(resp.Header.Get("Content-Type"), "application/vnd.amazon.eventstream") {
		return
	}
	resp.Header.Set("Content-Type", "text/event-stream")
	resp.Body = &events{
		Closer: resp.Body, decoder: eventstream.NewDecoder(),
		frames: bufio.NewReader(http.MaxBytesReader(nil, resp.Body, 2*wire.MaxReply)), // with room for base64 and headers
	}
}

type events struct {
	io.Closer
	frames  io.Reader
	decoder *eventstream.Decoder
	pending bytes.Buffer
}

func (e *events) Read(p []byte) (int, error) {
	for e.pending.Len() == 0 {
		frame, err := e.decoder.Decode(e.frames, nil)
		if err != nil {
			return 0, err
		}
		data, err := unwrap(frame)
		if err != nil {
			return 0, err
		}
		if len(data) > 0 {
			e.pending.WriteString("data: ")
			if err := json.Compact(&e.pending, data); err != nil { // onto one line
				return 0, err
			}
			e.pending.WriteString("\n\n")
		}
	}
	return e.pending.Read(p)
}

// unwrap returns a frame as one of Anthropic's events, or nil if it is of a kind that is not known.
func unwrap(frame eventstream.Message) ([]byte, error) {
	header := func(name string) string {
		if value := frame.Headers.Get(name); value != nil {
			return value.String()
		}
		return ""
	}
	var payload struct {
		Bytes           []byte `json:"bytes"`
		Message         string `json:"message"`
		OriginalMessage string `json:"originalMessage"`
	}
	err := json.Unmarshal(frame.Payload, &payload)
	switch kind := header(":message-type"); {
	case kind == "exception":
		return errorEvent(header(":exception-type"), cmp.Or(payload.Message, payload.OriginalMessage))
	case kind == "error":
		return errorEvent(header(":error-code"), header(":error-message"))
	case header(":event-type") == "chunk":
		return payload.Bytes, err
	default:
		return nil, nil
	}
}

// errorEvent gives an exception the status that decides whether it is tried again.
func errorEvent(exception, message string) ([]byte, error) {
	type report struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	}
	r := report{http.StatusInternalServerError, strings.TrimSuffix(exception+": "+message, ": ")}
	switch strings.ToLower(exception) {
	case "throttlingexception":
		r.Code = http.StatusTooManyRequests
	case "validationexception":
		r.Code = http.StatusBadRequest
	case "accessdeniedexception":
		r.Code = http.StatusForbidden
	}
	return json.Marshal(struct {
		Type  string `json:"type"`
		Error report `json:"error"`
	}{"error", r})
}
