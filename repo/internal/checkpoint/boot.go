package checkpoint

import (
	"crypto/rand"
	"sync"
)

// thisBoot changes when the machine restarts. Where the system does not say, it changes with each process.
var thisBoot = sync.OnceValue(func() fingerprint {
	id, err := bootID()
	if err != nil || id == "" {
		id = rand.Text()
	}
	return fingerprint{}.with(id)
})
