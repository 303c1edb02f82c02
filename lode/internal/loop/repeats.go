package loop

import (
	"fmt"
	"hash/maphash"
	"strings"

	"github.com/lode-agent/lode/provider"
)

const (
	maxRepeats    = 5  // of one failure, with nothing new in between
	maxVariations = 10 // likewise, where its arguments or its output vary
)

var seed = maphash.MakeSeed()

// repeats notices a model that goes round in circles. Progress is a call that
// succeeds, and differs in its arguments or its result from all before it.
type repeats struct {
	succeeded map[uint64]bool
	failed    map[setback]int // since the last progress
}

// A setback is what some failures have in common.
type setback struct {
	kind   setbackKind
	digest uint64
}

type setbackKind int

const (
	sameFailure setbackKind = iota // in its call and its output
	sameCall                       // whose output may have a time in it
	sameOutput                     // whatever the call, as of a tool that does not exist
	sameFeedback
	cutOffReply
)

// forgive forgets the setbacks so far, after progress or new word from the user.
func (r *repeats) forgive() { clear(r.failed) }

// count returns how often a setback has now come since the last progress.
func (r *repeats) count(s setback) int {
	if r.failed == nil {
		r.failed = map[setback]int{}
	}
	r.failed[s]++
	return r.failed[s]
}

func digestOf(call provider.Call, output string) uint64 {
	return maphash.Comparable(seed, [...]string{call.Name, call.Arguments, output})
}

// noteCalls takes the results of one reply into account.
func (r *repeats) noteCalls(b *Batch) error {
	if r.succeeded == nil {
		r.succeeded = map[uint64]bool{}
	}
	for i, call := range b.Calls {
		if digest := digestOf(call, b.Results[i].Content); !b.Results[i].IsError && !r.succeeded[digest] {
			r.succeeded[digest] = true
			r.forgive()
		}
	}
	counted := map[setback]bool{} // once for a reply, which cannot have learnt from its own results
	for i, call := range b.Calls {
		if !b.Results[i].IsError {
			continue
		}
		output := b.Results[i].Content
		for _, s := range []setback{
			{sameFailure, digestOf(call, output)},
			{sameCall, digestOf(call, "")},
			{sameOutput, digestOf(provider.Call{}, strings.Replace(output, call.Name, "", 1))},
		} {
			if counted[s] {
				continue
			}
			counted[s] = true
			switch n := r.count(s); {
			case s.kind == sameOutput && n >= maxVariations:
				return fmt.Errorf("the model's calls failed in the same way %d times with no progress in between, lastly one of %.64s: %s",
					n, call.Name, excerpt(output))
			case s.kind == sameFailure && n >= maxRepeats, n >= maxVariations:
				return fmt.Errorf("the model made the same call of %.64s %d times with no progress in between, and it failed each time: %s",
					call.Name, n, excerpt(output))
			}
		}
	}
	return nil
}

// noteCutOff takes into account that a reply ended at its bound.
func (r *repeats) noteCutOff() error {
	if r.count(setback{kind: cutOffReply}) >= maxRepeats {
		return fmt.Errorf("%d replies were cut off at the token limit with no progress in between: %s", maxRepeats, cutOffAdvice)
	}
	return nil
}

// noteFeedback takes into account that the model was not let finish.
func (r *repeats) noteFeedback(feedback string) error {
	if r.count(setback{sameFeedback, maphash.String(seed, feedback)}) >= maxRepeats {
		return fmt.Errorf("the model tried to finish %d times with no progress in between, and was told each time: %s", maxRepeats, excerpt(feedback))
	}
	return nil
}

func excerpt(text string) string {
	return abridge(strings.Join(strings.Fields(text), " "), 300, " … ")
}
