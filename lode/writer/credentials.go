package writer

import (
	"bytes"
	"context"
	"fmt"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/policy/liaison"
)

// A Slot is one use of brokered credentials in a session.
type Slot string

// The slots.
const (
	RepoSlot  Slot = "repo"  // checkout and publish
	ModelSlot Slot = "model" // model calls
	LunSlot   Slot = "lun"   // passed to lun, which reads the repository with them
)

func slots() []Slot { return []Slot{RepoSlot, ModelSlot, LunSlot} }

// A CredentialSource supplies credentials without their being sent in requests.
// It is asked before every attempt, from several goroutines, so it should keep
// what it has fetched. Zero credentials mean that it has none for this slot.
// Others are held to the same rules as a refresh.
type CredentialSource func(ctx context.Context, session *lode.Env, slot Slot) (liaison.Credentials, error)

// call turns a panic into an error. A checkout asks from goroutines of its
// own, where the engine could not keep one from ending every session.
func (source CredentialSource) call(ctx context.Context, session *lode.Env, slot Slot) (_ liaison.Credentials, err error) {
	defer func() {
		if v := recover(); v != nil {
			err = fmt.Errorf("panic: %v", v)
		}
	}()
	return source(ctx, session, slot)
}

// offeredCredentials reads the credentials in a request.
func offeredCredentials(occasion lode.Occasion, request lode.Fields) (map[Slot]liaison.Credentials, error) {
	bySlot, err := credentialFields(occasion, request)
	if err != nil {
		return nil, err
	}
	offered := map[Slot]liaison.Credentials{}
	for _, slot := range slots() {
		var creds liaison.Credentials
		if err := bySlot.Decode(string(slot), &creds); err != nil {
			return nil, fmt.Errorf("credentials for %w", err)
		} else if !creds.IsZero() {
			offered[slot] = creds
		}
	}
	return offered, nil
}

// credentialFields gives each kind of request the shape of a refresh.
func credentialFields(occasion lode.Occasion, request lode.Fields) (bySlot lode.Fields, err error) {
	switch occasion {
	case lode.OnRefresh:
		return request, refuseFields(request, "tools", "buildContracts")
	case lode.OnChange:
		if err := request.Decode("credentials", &bySlot); err != nil {
			return nil, err
		}
		return bySlot, refuseFields(bySlot, "tools", "buildContracts", "execution")
	}
	bySlot = lode.Fields{}
	for slot, name := range map[Slot]string{RepoSlot: "source", ModelSlot: "model", LunSlot: "lun"} {
		var parent lode.Fields
		if slot == ModelSlot && bytes.HasPrefix(request[name], []byte(`"`)) { // only a name
			continue
		}
		if err := request.Decode(name, &parent); err != nil {
			return nil, err
		}
		if creds, ok := parent["credentials"]; ok {
			bySlot[string(slot)] = creds
		}
	}
	return bySlot, nil
}

// refuseFields keeps a caller from believing that authority was changed.
func refuseFields(credentials lode.Fields, names ...string) error {
	for _, name := range names {
		if _, ok := credentials[name]; ok {
			return fmt.Errorf("%s cannot be set among credentials", name)
		}
	}
	return nil
}
