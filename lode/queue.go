package lode

import (
	"path/filepath"

	"github.com/lode-agent/lode/repo"
)

// A TurnStore is a [Store] through which publishes to one branch take turns across
// machines. With any other, they do so among the engines that share [Config.Dir].
type TurnStore = repo.Turns

func (e *Engine) newQueue() *repo.Queue {
	turns, _ := e.store.(TurnStore)
	return repo.NewQueue(repo.QueueOptions{Turns: turns, Dir: filepath.Join(e.cfg.Dir, "turns"), Logger: e.cfg.Logger})
}
