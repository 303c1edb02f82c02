package schema

import (
	"encoding/json"
	"strings"
)

// ObjectIn returns a reply that is a JSON object, less the Markdown code block that
// models like to put round it. For any other reply it returns nil.
func ObjectIn(reply string) json.RawMessage {
	reply = strings.TrimSpace(reply)
	if inner, ok := strings.CutSuffix(reply, "```"); ok && strings.HasPrefix(inner, "```") {
		reply = strings.TrimSpace(strings.TrimPrefix(inner[3:], "json"))
	}
	if !strings.HasPrefix(reply, "{") || !json.Valid([]byte(reply)) {
		return nil
	}
	return json.RawMessage(reply)
}
