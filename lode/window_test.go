package lode_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/providertest"
)

// chat is the API whose servers count a request's bound against the window.
var chat = route{api: "openai", models: [2]string{"local"}}

func refusals(double *providertest.Server) (all []string) {
	for _, req := range double.Requests() {
		if req.Refusal != nil {
			all = append(all, req.Refusal.String())
		}
	}
	return all
}

func TestLimitsFitTogether(t *testing.T) {
	for _, window := range []int{8000, 24_000, 200_000, 1_000_000} {
		for _, maxTokens := range []int{0, 256, 128_000} {
			t.Run(fmt.Sprintf("%d/%d", window, maxTokens), func(t *testing.T) {
				var script playbook
				double := providertest.New(chat.api, providertest.Options{Answer: script.answer, ContextWindow: window})
				model := chat.serve(t, double, provider.Options{ContextWindow: window, MaxTokens: maxTokens})("local")
				s := newSession(t, lode.Config{Model: model, Tools: []lode.Tool{dumpTool("Say a lot.")}, Instructions: strings.Repeat("Rule. ", 500)})

				script.set(slices.Repeat([]providertest.Reply{callsDump(1000)}, 10)...)
				run(t, s, "2,500 tokens")
				same(t, len(compactions(t, s)), 0)
				if window > 24_000 {
					return
				}

				const steps = 40 // of a twentieth of the window each
				script.set(slices.Repeat([]providertest.Reply{callsDump(window / 5)}, steps)...)
				run(t, s, "twice the window")
				if n := len(compactions(t, s)); n < 2 || n > steps/4 {
					t.Errorf("%d compactions in %d steps", n, steps)
				}
				same(t, refusals(double), nil)
			})
		}
	}
}

func TestAWindowThatIsNotReportedLowersTheBound(t *testing.T) {
	serve := func(window int) (*providertest.Server, *lode.Session) {
		double := providertest.New(chat.api, providertest.Options{Answer: thinker(0), ContextWindow: window})
		return double, newSession(t, lode.Config{Model: chat.serve(t, double, provider.Options{ContextWindow: 128_000})("local")})
	}
	double, s := serve(4000)
	run(t, s, "go")
	same(t, asked(double), []string{"8192", "4096", "2048"})
	run(t, s, "again") // its summary is lowered too

	double, s = serve(500)
	_, err := s.Run(t.Context(), "go")
	has(t, fmt.Sprint(err), "LODE_MODEL_CONTEXT_WINDOW", "model.contextWindow")
	same(t, asked(double), []string{"8192", "4096", "2048", "1024"})
}

func TestALargeWindowIsCompactedOnlyNearItsEnd(t *testing.T) {
	for used, want := range map[int]int{850_000: 0, 950_000: 1} {
		model := plays(replies(provider.Reply{Text: "hi", Usage: provider.Usage{Input: used}}))
		model.window = 1_000_000
		s := newSession(t, lode.Config{Model: model})
		run(t, s, "one")
		run(t, s, "two")
		same(t, len(compactions(t, s)), want)
	}
}

func TestAResultLargerThanTheWindowIsSeenInPart(t *testing.T) {
	model := plays(uses("dump"))
	model.window = 8000
	s := newSession(t, lode.Config{Model: model, Tools: []lode.Tool{dump(45_000)}})
	run(t, s, "go")
	same(t, len(compactions(t, s)), 0)
	has(t, model.last().Messages[2].Results[0].Content, "xxx", "ask for a smaller part")
	same(t, len(contents(t, s)[0]), 45_000) // the log has it all
}

func TestAPromptThatFillsTheWindowIsNamed(t *testing.T) {
	model := plays()
	model.window = 4096
	_, err := newSession(t, lode.Config{Model: model, Instructions: strings.Repeat("Rule. ", 3000)}).Run(t.Context(), "go")
	has(t, fmt.Sprint(err), "system prompt and the tools", "4096", "larger window")
	same(t, len(model.seen()), 0)
}

func TestACompactionThatDidNotHelpIsNotRepeated(t *testing.T) {
	step := provider.Reply{Calls: []provider.Call{{Name: "dump", Arguments: "{}"}}, Usage: provider.Usage{Input: 7500}}
	model := plays(slices.Repeat([]turn{replies(step)}, 12)...)
	model.window = 8000
	s := newSession(t, lode.Config{Model: model, Tools: []lode.Tool{dump(10)}})
	run(t, s, "go")
	same(t, len(compactions(t, s)), 1)
}

// thinker thinks for so many tokens, or a tenth of that at a low effort.
func thinker(tokens int) func(providertest.Conversation) providertest.Reply {
	return func(c providertest.Conversation) providertest.Reply {
		if c.Effort == "low" {
			return providertest.Reply{ThinkingTokens: tokens / 10, Text: "Done."}
		}
		return providertest.Reply{ThinkingTokens: tokens, Text: "Done."}
	}
}

func asked(double *providertest.Server) (all []string) {
	for _, req := range double.Requests() {
		all = append(all, strings.TrimSpace(fmt.Sprint(req.MaxTokens, " ", req.Effort)))
	}
	return all
}

func TestAReplyCutOffWhileThinkingGetsMoreRoomAndThenLessReasoning(t *testing.T) {
	for _, tc := range []struct {
		route         route
		thinks, limit int
		want          []string
		fails         bool
	}{
		{routes[0], 50_000, 0, []string{"32000", "128000"}, false},
		{routes[0], 200_000, 0, []string{"32000", "128000", "128000 low"}, false},
		{routes[0], 9_000_000, 0, []string{"32000", "128000", "128000 low", "128000 low"}, true},
		{routes[5], 200_000, 0, []string{"32000", "128000", "128000 low"}, false},
		{routes[7], 200_000, 0, []string{"32000", "65536", "65536 low"}, false},
		// The limit of a model that is not known is a guess.
		{route{api: "responses", models: [2]string{"house-model"}}, 20_000, 0, []string{"8192", "32000"}, false},
		{route{api: "responses", models: [2]string{"house-model"}}, 20_000, 8192, []string{"8192", "32000", "8192 low"}, false},
		{route{api: "responses", models: [2]string{"house-model"}}, 9_000_000, 8192, []string{"8192", "32000", "8192 low", "8192 low", "8192 low"}, true},
	} {
		double := providertest.New(tc.route.api, providertest.Options{Answer: thinker(tc.thinks), OutputLimit: tc.limit})
		s := newSession(t, lode.Config{Model: tc.route.serve(t, double, provider.Options{})(tc.route.models[0])})
		_, err := s.Run(t.Context(), "go")
		same(t, asked(double), tc.want)
		if same(t, err != nil, tc.fails); tc.fails {
			has(t, fmt.Sprint(err), "cut off at the token limit", "still reasoning")
		}
	}
}

func TestASummarySurvivesAReasoningModel(t *testing.T) {
	for _, r := range []route{routes[0], routes[1], routes[5], routes[7], routes[9]} {
		t.Run(r.String(), func(t *testing.T) {
			var script playbook
			double := providertest.New(r.api, providertest.Options{Answer: func(c providertest.Conversation) providertest.Reply {
				if isSummary(c) {
					return providertest.Reply{ThinkingTokens: 12_000, Text: "The gist."}
				}
				return script.answer(c)
			}})
			model := r.serve(t, double, provider.Options{ContextWindow: 40_000})(r.models[0])
			s := newSession(t, lode.Config{Model: model, Tools: []lode.Tool{dumpTool("Say a lot.")}})
			script.set(slices.Repeat([]providertest.Reply{callsDump(20_000)}, 8)...)
			run(t, s, "go")
			same(t, compactions(t, s)[0].Summary, "The gist.")
		})
	}
}

func TestAFailureIsNotRepeatedForEver(t *testing.T) {
	broken := lode.NewTool("broken", "Fail.", func(context.Context, struct{}) (string, error) { return "", errDiskFull })
	cutOffCall := replies(provider.Reply{Calls: []provider.Call{{Name: "dump", Arguments: `{"a`}}, Stop: "length"})
	nagging := lode.Hooks{Finish: func(context.Context) (string, error) { return "Not yet.", nil }}
	sized := lode.NewTool("sized", "Succeed.", func(context.Context, struct {
		Bytes int `json:"bytes"`
	}) (string, error) {
		return "ok", nil
	})
	var calls int
	timed := lode.NewTool("timed", "Fail after a while.", func(context.Context, struct{}) (string, error) {
		calls++
		return "", fmt.Errorf("FAIL 0.%ds", calls)
	})
	varying := func(format string) turn {
		return func(ctx context.Context, req *provider.Request, emit func(provider.Delta)) (*provider.Reply, error) {
			return uses(fmt.Sprintf(format, req.Turn))(ctx, req, emit)
		}
	}
	for name, tc := range map[string]struct {
		cycle []turn
		hooks lode.Hooks
		steps int
		says  string
	}{
		"a failing call":       {[]turn{uses("broken")}, lode.Hooks{}, 5, "the disk is full"},
		"between the same two": {[]turn{uses("dump"), uses("broken")}, lode.Hooks{}, 10, "same call of broken"},
		"an unknown tool":      {[]turn{uses("imagined")}, lode.Hooks{}, 5, "not available"},
		"a cut-off call":       {[]turn{cutOffCall}, lode.Hooks{}, 4, "still writing"},
		"varying output":       {[]turn{uses("timed")}, lode.Hooks{}, 10, "same call of timed"},
		"varying arguments":    {[]turn{varying(`imagined {"n":%d}`)}, lode.Hooks{}, 10, "failed in the same way"},
		"varying names":        {[]turn{varying("imagined%d")}, lode.Hooks{}, 10, "not available"},
		"every other cut off":  {[]turn{uses("dump"), cutOffCall}, lode.Hooks{}, 10, "5 replies were cut off"},
		"most cut off":         {[]turn{cutOffCall, cutOffCall, cutOffCall, varying(`sized {"bytes":%d}`)}, lode.Hooks{}, 10, "most recent replies"},
		"a refused finish":     {[]turn{says("Done.")}, nagging, 5, "Not yet."},
	} {
		t.Run(name, func(t *testing.T) {
			model := plays(slices.Repeat(tc.cycle, 50)...)
			result, err := newSession(t, lode.Config{Model: model, Tools: []lode.Tool{broken, timed, sized, dump(1)}, Hooks: tc.hooks}).Run(t.Context(), "go")
			same(t, result.Steps, tc.steps)
			has(t, fmt.Sprint(err), tc.says)
		})
	}

	var turns []turn // progress in between lets a failure come again
	for i := range 12 {
		turns = append(turns, uses(fmt.Sprintf(`dump {"bytes":%d}`, i)), uses("broken"), uses("timed"), cutOffCall)
	}
	turns = append(turns, slices.Repeat([]turn{uses(`dump {"bytes":1}`)}, 30)...) // as polling does
	run(t, newSession(t, lode.Config{Model: plays(turns...), Tools: []lode.Tool{broken, timed, dumpTool("Say a lot.")}}), "go")
}

func TestASubAgentThatIsCutOffGivesUpToo(t *testing.T) {
	silent := replies(provider.Reply{Stop: "length"})
	s := newSession(t, lode.Config{Model: plays(uses(`task {"prompt":"look"}`), silent, silent, silent, silent)})
	run(t, s, "go")
	eachHas(t, contents(t, s), "cut off at the token limit")
}
