package liaisontest

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"
)

type warrant struct {
	ID      string   `json:"id"`
	Org     string   `json:"orgId"`
	Tag     string   `json:"tag"`
	Caveats []caveat `json:"caveats"` // newest first
}

type caveat struct {
	Kind     string `json:"kind"`
	Value    string `json:"value,omitempty"`
	Provider string `json:"provider,omitempty"`
	Action   string `json:"action,omitempty"`

	number *big.Int // the Value of an expiresAt or a budget
}

// caveatKinds lists the kinds, each at the index that stands for it in a tag.
var caveatKinds = []string{"expiresAt", "capability", "resource", "budget", "runId"}

func numericCaveat(kind string, n *big.Int) caveat {
	return caveat{Kind: kind, Value: n.String(), number: n}
}

func readWarrant(n node) warrant {
	w := warrant{ID: n.get("id").text(), Org: n.get("orgId").text(), Tag: n.get("tag").text()}
	_, err := hex.DecodeString(w.Tag)
	n.get("tag").must(err == nil, "is not hex")
	for _, item := range n.get("caveats").items() {
		c := caveat{Kind: item.get("kind").oneOf(caveatKinds...)}
		switch value := item.get("value"); c.Kind {
		case "capability":
			c.Provider, c.Action = item.get("provider").text(), item.get("action").text()
		case "expiresAt", "budget":
			c = numericCaveat(c.Kind, value.digits())
			value.must(c.Kind == "budget" || c.number.IsUint64(), "does not fit 64 bits")
		default:
			c.Value = value.text()
		}
		w.Caveats = append(w.Caveats, c)
	}
	return w
}

// sign chains an HMAC through the caveats, oldest first.
func (w warrant) sign(rootKey []byte) string {
	tag := mac(rootKey, appendSized(nil, w.ID, w.Org))
	for _, c := range slices.Backward(w.Caveats) {
		message := []byte{byte(slices.Index(caveatKinds, c.Kind))}
		switch {
		case c.number != nil:
			low := new(big.Int).And(c.number, new(big.Int).SetUint64(math.MaxUint64))
			message = binary.BigEndian.AppendUint64(message, low.Uint64())
		case c.Kind == "capability":
			message = appendSized(message, c.Provider, c.Action)
		default:
			message = appendSized(message, c.Value)
		}
		tag = mac(tag, message)
	}
	return hex.EncodeToString(tag)
}

func mac(key, message []byte) []byte {
	h := hmac.New(sha256.New, key)
	h.Write(message)
	return h.Sum(nil)
}

func appendSized(b []byte, texts ...string) []byte {
	for _, text := range texts {
		b = append(binary.BigEndian.AppendUint64(b, uint64(len(text))), text...)
	}
	return b
}

// verify checks that the envelope's warrant is genuine and allows its call.
func (e *envelope) verify(rootKey []byte, now time.Time) *refusal {
	w := e.warrant
	if !strings.EqualFold(w.Tag, w.sign(rootKey)) {
		return refuse(tagInvalid, "the tag does not sign this id, organization and caveats")
	}
	if e.org != w.Org {
		return refuse(resourceDenied, "orgId is %q, but the warrant's is %q", e.org, w.Org)
	}
	for _, c := range w.Caveats {
		if r := c.holds(e, now); r != nil {
			return r
		}
	}
	for _, kind := range caveatKinds {
		if !slices.ContainsFunc(w.Caveats, func(c caveat) bool { return c.Kind == kind }) {
			return refuse(malformedWarrant, "the warrant has no %s caveat", kind)
		}
	}
	return nil
}

func (c caveat) holds(e *envelope, now time.Time) *refusal {
	switch {
	case c.Kind == "expiresAt" && big.NewInt(now.Unix()).Cmp(c.number) >= 0:
		return refuse(expired, "the warrant expired at %s, and it is %d", c.Value, now.Unix())
	case c.Kind == "capability" && (c.Provider != e.provider || c.Action != e.action):
		return refuse(capabilityDenied, "the warrant is for %s on %s, not %s on %s", c.Action, c.Provider, e.action, e.provider)
	case c.Kind == "resource" && c.Value != e.connection:
		return refuse(resourceDenied, "the warrant is for connection %q, not %q", c.Value, e.connection)
	case c.Kind == "budget" && e.cost.Cmp(c.number) > 0:
		return refuse(budgetExceeded, "cost %v is above the budget of %s", e.cost, c.Value)
	case c.Kind == "runId" && c.Value != e.run:
		return refuse(wrongRun, "the warrant is for run %q, not %q", c.Value, e.run)
	}
	return nil
}
