package rocq

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/tool"
)

const (
	timeout        = 5 * time.Minute
	maxOutputBytes = 16 << 20
	maxGoals       = 32
)

func toplevel(lookPath func(string) (string, error)) []string {
	for _, command := range [][]string{{"rocq", "repl"}, {"coqtop"}} {
		if _, err := lookPath(command[0]); err == nil {
			return command
		}
	}
	return nil
}

// A session is what one toplevel is given.
type session struct {
	dir           string
	flags         []string
	prefix, probe []sentence
}

// A state is the tool's structured result.
type state struct {
	Success  bool     `json:"success"` // of the text, if there was any
	InProof  bool     `json:"inProof"`
	Messages []string `json:"messages"`
	Goals    []goal   `json:"goals"` // the focused ones, at most maxGoals
	// Summary is Rocq's own view, which also tells of unfocused, shelved and admitted goals.
	Summary string `json:"summary"`
}

type goal struct {
	Hypotheses []string `json:"hypotheses"`
	Target     string   `json:"target"`
}

func (s *state) result() (tool.Result, error) {
	structured, err := json.Marshal(s)
	return tool.Result{Content: strings.Join(append(slices.Clip(s.Messages), s.Summary), "\n\n"), Structured: structured}, err
}

func replay(ctx context.Context, box *sandbox.Box, s session) (*state, error) {
	// Left to itself, the toplevel prints the goals after every tactic.
	script := []string{"Set Silent."}
	for _, each := range slices.Concat(s.prefix, s.probe) {
		script = append(script, each.text)
	}
	script = append(script, "Show.")
	for n := range maxGoals {
		script = append(script, fmt.Sprintf("Show %d.", n+1))
	}
	replies, err := converse(ctx, box, s, script)
	if err != nil {
		return nil, err
	}
	replies = replies[1:]
	for i, r := range replies[:min(len(s.prefix), len(replies))] {
		if r.failed {
			return nil, fmt.Errorf("the file fails before the position, at line %d (from 0): %s", s.prefix[i].line, r.text)
		}
	}
	if len(replies) != len(script)-1 {
		return nil, errors.New("the toplevel did not answer each sentence once: look for Quit, Drop, or a notation with a period in it")
	}
	return read(replies[len(s.prefix):], len(s.probe)), nil
}

// read makes a state of the replies to the probe's sentences, and to the Show commands after them.
func read(replies []reply, probes int) *state {
	st := &state{Messages: []string{}, Goals: []goal{}, InProof: replies[0].inProof}
	for _, r := range replies[:probes] {
		if r.text != "" {
			st.Messages = append(st.Messages, r.text)
		}
		if r.failed {
			st.Summary = "The text failed."
			return st
		}
	}
	shown := replies[probes]
	st.Success, st.InProof, st.Summary = true, shown.inProof, shown.text
	if !shown.inProof {
		st.Summary = "No proof is open here."
	}
	for _, r := range replies[probes+1:] {
		if g, ok := parseGoal(r.text); ok && !r.failed {
			st.Goals = append(st.Goals, g)
		}
	}
	return st
}

func parseGoal(text string) (goal, bool) {
	context, target, ok := strings.Cut(text, "============================")
	g := goal{Hypotheses: []string{}, Target: strings.TrimSpace(target)}
	for _, line := range strings.Split(context, "\n")[1:] { // the first is a heading
		switch last := len(g.Hypotheses) - 1; {
		case strings.TrimSpace(line) == "":
		case strings.HasPrefix(line, "   ") && last >= 0:
			g.Hypotheses[last] += " " + strings.TrimSpace(line)
		default:
			g.Hypotheses = append(g.Hypotheses, strings.TrimSpace(line))
		}
	}
	return g, ok
}

// A reply is the toplevel's answer to one sentence.
type reply struct {
	text            string
	failed, inProof bool
}

var (
	// prompt captures the number of the state, which a failure leaves as it was, and the open proofs.
	prompt = regexp.MustCompile(`<prompt>\S+ < (\d+) \|(\S*)\| \d+ < </prompt>`)
	markup = regexp.MustCompile(`</?(infomsg|warning)>| \(ID \d+\)|(?m)^Toplevel input, characters.*\n`)
)

func converse(ctx context.Context, box *sandbox.Box, s session, script []string) ([]reply, error) {
	command := toplevel(box.LookPath)
	if command == nil {
		return nil, errors.New("neither rocq nor coqtop is on the PATH: install Rocq (https://rocq-prover.org/install)")
	}
	out := sandbox.NewHead(maxOutputBytes)
	exit, err := box.Run(ctx, sandbox.Command{
		Args: slices.Concat(command, []string{"-q", "-emacs"}, s.flags), Dir: s.dir, Timeout: timeout,
		Stdin: strings.NewReader(strings.Join(script, "\n") + "\n"), Stdout: out, Stderr: out,
	})
	switch {
	case err != nil:
		return nil, err
	case exit.Canceled:
		return nil, context.Cause(ctx)
	case exit.TimedOut:
		return nil, fmt.Errorf("%s did not finish in %v", command[0], timeout)
	case out.Dropped() > 0:
		return nil, fmt.Errorf("%s printed more than %d bytes", command[0], maxOutputBytes)
	}
	output := out.String()
	prompts, texts := prompt.FindAllStringSubmatch(output, -1), prompt.Split(output, -1)
	if len(prompts) < 2 {
		return nil, fmt.Errorf("%s did not start: %.2000s", command[0], strings.TrimSpace(output))
	}
	replies := make([]reply, len(prompts)-1)
	for i := range replies {
		before, after := prompts[i], prompts[i+1]
		replies[i] = reply{
			text:   strings.TrimSpace(markup.ReplaceAllString(texts[i+1], "")),
			failed: before[1] == after[1], inProof: after[2] != "",
		}
	}
	return replies, nil
}
