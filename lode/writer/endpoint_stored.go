package writer

import (
	"cmp"
	"encoding/json"

	"github.com/lode-agent/lode/lode/internal/wire"
	"github.com/lode-agent/lode/provider/catalog"
)

// A storedEndpoint is an [Endpoint] in a session's state. That always has both
// limits, and there the general defaults stand for the model's own, unless they
// are marked as chosen.
type storedEndpoint struct{ Endpoint }

type storedLimits struct {
	Endpoint
	ChoseMaxTokens bool `json:"choseMaxTokens,omitzero"`
	ChoseWindow    bool `json:"choseWindow,omitzero"`
}

// generalLimits are those of a model that nothing is known of.
func generalLimits(api string) (maxTokens, window int) {
	_, window = catalog.Defaults(api)
	return 8192, cmp.Or(window, 128_000)
}

func (s storedEndpoint) MarshalJSON() ([]byte, error) {
	maxTokens, window := generalLimits(s.API)
	return wire.Marshal(storedLimits{
		Endpoint:       s.tunedLike(Endpoint{MaxTokens: maxTokens, ContextWindow: window}),
		ChoseMaxTokens: s.MaxTokens == maxTokens, ChoseWindow: s.ContextWindow == window,
	})
}

func (s *storedEndpoint) UnmarshalJSON(data []byte) error {
	var stored storedLimits
	err := json.Unmarshal(data, &stored)
	*s = stored.decode()
	return err
}

func (s storedLimits) decode() storedEndpoint {
	maxTokens, window := generalLimits(s.API)
	if s.MaxTokens == maxTokens && !s.ChoseMaxTokens {
		s.MaxTokens = 0
	}
	if s.ContextWindow == window && !s.ChoseWindow {
		s.ContextWindow = 0
	}
	return storedEndpoint{s.Endpoint}
}
