package providertest

import (
	"crypto/rand"
	"encoding/base64"
	"slices"
)

// signed is what a signature vouches for.
type signed struct {
	model    string
	text     string // as it was shown
	prefix   digest // of the content before it, without thinking
	previous string // the signature before it
	together int    // how many signatures its reply had
	follower string // the id of the item after it
}

// dropped is reasoning that did not reach the model. The reasons are OpenAI's.
type dropped struct{ item, reason string }

// sign gives the reply the signatures that its model's would have.
func (s *Server) sign(a *answer) {
	var prefix digest
	for _, b := range a.blocks {
		prefix = prefix.past(b)
	}
	previous, places := a.lastSignature, a.signedBlocks()
	for i := range a.output {
		b := &a.output[i]
		if slices.Contains(places, i) {
			b.signature = base64.StdEncoding.EncodeToString([]byte(rand.Text()))
			record := signed{model: a.Model, text: b.text, prefix: prefix, previous: previous, together: len(places)}
			if a.family == openAIFamily && i+1 < len(a.output) {
				record.follower = a.output[i+1].item
				s.followers[record.follower] = b.item
			}
			s.signatures[b.signature], previous = record, b.signature
		}
		prefix = prefix.past(*b)
	}
}

// past is like with, but thinking is no part of a signature's prefix.
func (d digest) past(b block) digest {
	if b.kind == thinkingBlock {
		return d
	}
	return d.with(b)
}

// signedBlocks returns the indices of the output's blocks that get a signature.
func (a *answer) signedBlocks() (places []int) {
	for i, b := range a.output {
		switch a.family {
		case claudeFamily, openAIFamily:
			if b.kind == thinkingBlock {
				places = append(places, i)
			}
		case geminiFamily:
			if a.thinks && (b.kind == callBlock || b.kind == textBlock && i == len(a.output)-1) {
				return []int{i}
			}
		}
	}
	return places
}

// checkReasoning judges the signatures that came back, and takes out of the
// request the thinking that the model will not see.
func (s *Server) checkReasoning(r *request) {
	switch r.family {
	case claudeFamily:
		s.checkLatestThinking(r)
	case openAIFamily:
		s.checkFollowers(r)
	case geminiFamily:
		r.checkCurrentTurn()
	}
	var prefix digest
	var seen []block
	for _, b := range r.blocks {
		if reason := s.checkSignature(r, b, prefix); reason != "" {
			r.dropped = append(r.dropped, dropped{b.item, reason})
			if b.kind == thinkingBlock {
				continue
			}
		}
		seen, prefix = append(seen, b), prefix.past(b)
	}
	r.blocks = seen
}

// checkSignature returns the reason to drop b's reasoning, if there is one.
func (s *Server) checkSignature(r *request, b block, prefix digest) string {
	claude := r.family == claudeFamily
	if b.signature == "" && (!claude || b.kind != thinkingBlock) || r.family == geminiFamily && isPlaceholder(b.signature) {
		return ""
	}
	record, issued := s.signatures[b.signature]
	stale := record.prefix != prefix || claude && r.lastSignature != "" && record.previous != r.lastSignature
	bound := r.family == openAIFamily || claude && r.version() > 50
	switch {
	case !issued, claude && record.text != "" && record.text != b.text:
		r.breaks(badSignature, b)
	case record.model != r.Model:
		return "model_mismatch"
	case bound && stale && r.dropsStale:
		return "prefix_mismatch"
	case bound && stale:
		r.breaks(staleSignature, b)
	default:
		r.kept, r.lastSignature = r.kept+1, b.signature
	}
	return ""
}
