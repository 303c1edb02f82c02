package loop

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/lode-agent/lode/provider"
)

// A model that takes a [provider.Spool] keeps the messages that it has answered in
// a file. The history then forgets what they said, and keeps only their roles and
// places. On the few occasions when it needs more, it reads the log again.

// standIns take the place of forgotten messages.
var standIns = map[provider.Role]*provider.Message{
	provider.RoleUser:      {Role: provider.RoleUser},
	provider.RoleAssistant: {Role: provider.RoleAssistant},
	provider.RoleTool:      {Role: provider.RoleTool},
}

// NewHistory returns an empty history that may keep its older messages in a file. The caller must close it.
func NewHistory(file string) *History { return &History{file: file} }

// Close removes the history's file.
func (h *History) Close() error {
	if err := os.Remove(h.file); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

// empty returns a history that makes its messages as h does, and has yet to read the log.
func (h *History) empty() History {
	return History{room: h.room, showsImages: h.showsImages, file: h.file}
}

// recall brings back any messages that were forgotten, and starts the spool afresh.
func (h *History) recall(ctx context.Context, log Log) error {
	if h.spool = nil; h.forgotten == 0 {
		return nil
	}
	*h = h.empty()
	return h.catchUp(ctx, log)
}

// fill gives req the conversation, as far as possible by way of the spool.
func (h *History) fill(ctx context.Context, req *provider.Request, model provider.Model, log Log) error {
	spools := h.file != "" && provider.TakesSpool(model)
	// The counts differ if the model answered, and its reply never reached the log.
	if !spools || h.spool == nil || h.spool.Count != h.forgotten {
		if err := h.recall(ctx, log); err != nil {
			return err
		}
	}
	if spools && h.spool == nil {
		h.spool = &provider.Spool{File: h.file}
	}
	if req.Messages, req.Spool = slices.Clip(h.messages[h.forgotten:]), h.spool; spools {
		h.spool.Reload = func(ctx context.Context) ([]*provider.Message, error) {
			whole := h.empty()
			if err := whole.catchUp(ctx, log); err != nil {
				return nil, err
			}
			return whole.messages[:h.forgotten], nil
		}
	}
	return h.loadImages(ctx, log)
}

// forget lets go of the messages that the model has put in the spool. Its reply is in the log.
func (h *History) forget() {
	if h.spool == nil || h.hasImages {
		return
	}
	for ; h.forgotten < h.spool.Count; h.forgotten++ {
		h.messages[h.forgotten] = standIns[h.messages[h.forgotten].Role]
	}
}
