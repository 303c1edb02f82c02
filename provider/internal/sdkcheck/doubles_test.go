package sdkcheck

import (
	"errors"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/google/go-cmp/cmp"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/responses"
	"google.golang.org/genai"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/providertest"
)

// A chat is a conversation that an SDK holds. Each call sends it, adds the reply
// and the result "out" for each of its calls, and returns the reply's text and usage.
type chat func() (string, provider.Usage, error)

func TestSDKsConverseWithOurDoubles(t *testing.T) {
	calls := []providertest.Call{{ID: "a", Name: "ls", Arguments: `{"path":"é"}`}, {ID: "b", Name: "ls", Arguments: `{}`}}
	answer := func(c providertest.Conversation) providertest.Reply {
		if len(c.Messages) == 1 {
			return providertest.Reply{Reasoning: "Two folders.", Text: "Looking.", Calls: calls}
		}
		return providertest.Reply{Text: "Both are empty."}
	}
	for _, tc := range []struct {
		api        string
		start      func(*testing.T, *httptest.Server, bool) chat
		text       string // beside the calls
		signatures int
	}{
		{"anthropic", messagesChat, "", 2},
		{"openai", completionsChat, "Looking.", 0},
		{"responses", responsesChat, "Looking.", 1},
		{"gemini", geminiChat, "Looking.", 1},
	} {
		for _, streamed := range []bool{true, false} {
			connect := func(t *testing.T, opts providertest.Options) (*providertest.Server, chat) {
				double := providertest.New(tc.api, opts)
				server := httptest.NewServer(double)
				t.Cleanup(server.Close)
				return double, tc.start(t, server, streamed)
			}
			t.Run(fmt.Sprintf("%s/streamed=%t", tc.api, streamed), func(t *testing.T) {
				double, step := connect(t, providertest.Options{Answer: answer, Key: "key"})
				_, _, err := step()
				ok(t, err)
				text, used, err := step()
				ok(t, err)
				got := double.Requests()[1]
				got.Messages[1].Text = strings.ReplaceAll(got.Messages[1].Text, "\n", "") // Gemini's SDK keeps a stream's pieces apart
				want := []providertest.Message{
					{Role: provider.RoleUser, Text: "hi"},
					{Role: provider.RoleAssistant, Text: tc.text, Calls: calls},
					{Role: provider.RoleTool, Results: []providertest.Result{{ID: "a", Content: "out"}, {ID: "b", Content: "out"}}},
				}
				if diff := cmp.Diff(want, got.Messages); diff != "" {
					t.Errorf("(-want +got):\n%s", diff)
				}
				if got.System != "Be brief." || !cmp.Equal(got.Tools, []string{"ls"}) || got.Stream != streamed || got.KeptReasoning != tc.signatures {
					t.Errorf("the double read %+v", got)
				}
				if text != "Both are empty." || used != got.Usage || used.CacheRead == 0 {
					t.Errorf("the SDK read %q and %+v; the usage was %+v", text, used, got.Usage)
				}

				double, step = connect(t, providertest.Options{ContextWindow: 1})
				_, _, err = step()
				if want := double.Requests()[0].Refusal; want == nil || !cmp.Equal(want, refusal(err)) {
					t.Errorf("the SDK read the refusal %v as %v", want, err)
				}
			})
		}
	}
}

// refusal returns what an SDK has read from an error's status and body.
func refusal(err error) *providertest.Refusal {
	if e, is := errors.AsType[*anthropic.Error](err); is {
		var body anthropic.ErrorResponse
		_ = body.UnmarshalJSON([]byte(e.RawJSON())) // a failure leaves the message empty
		return &providertest.Refusal{Status: e.StatusCode, Message: body.Error.Message}
	}
	if e, is := errors.AsType[*openai.Error](err); is {
		return &providertest.Refusal{Status: e.StatusCode, Code: e.Code, Message: e.Message}
	}
	if e, is := errors.AsType[genai.APIError](err); is {
		return &providertest.Refusal{Status: e.Code, Message: e.Message}
	}
	return nil
}

func messagesChat(t *testing.T, server *httptest.Server, streamed bool) chat {
	client := messagesClient(server)
	params := anthropic.MessageNewParams{
		Model: anthropic.ModelClaudeOpus5_5, MaxTokens: 1000, CacheControl: anthropic.NewCacheControlEphemeralParam(),
		System:   []anthropic.TextBlockParam{{Text: "Be brief."}},
		Tools:    []anthropic.ToolUnionParam{{OfTool: &anthropic.ToolParam{Name: "ls"}}},
		Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock("hi"))},
	}
	return func() (text string, used provider.Usage, err error) {
		m := new(anthropic.Message)
		if streamed {
			stream := client.NewStreaming(t.Context(), params)
			for stream.Next() {
				ok(t, m.Accumulate(stream.Current()))
			}
			err = stream.Err()
		} else {
			m, err = client.New(t.Context(), params)
		}
		if err != nil {
			return "", used, err
		}
		var results []anthropic.ContentBlockParamUnion
		for _, b := range m.Content {
			if text += b.Text; b.Type == "tool_use" {
				results = append(results, anthropic.NewToolResultBlock(b.ID, "out", false))
			}
		}
		params.Messages = append(params.Messages, m.ToParam(), anthropic.NewUserMessage(results...))
		return text, messagesUsage(m.Usage), nil
	}
}

func completionsChat(t *testing.T, server *httptest.Server, streamed bool) chat {
	client := openai.NewChatCompletionService(openAIOptions(server)...)
	params := openai.ChatCompletionNewParams{
		Model:    "m",
		Tools:    []openai.ChatCompletionToolUnionParam{openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{Name: "ls"})},
		Messages: []openai.ChatCompletionMessageParamUnion{openai.SystemMessage("Be brief."), openai.UserMessage("hi")},
	}
	return func() (_ string, used provider.Usage, err error) {
		var all openai.ChatCompletionAccumulator
		whole := &all.ChatCompletion
		if streamed {
			params.StreamOptions.IncludeUsage = openai.Bool(true)
			stream := client.NewStreaming(t.Context(), params)
			for stream.Next() {
				if !all.AddChunk(stream.Current()) {
					t.Fatalf("the SDK refuses %s", stream.Current().RawJSON())
				}
			}
			err = stream.Err()
		} else {
			whole, err = client.New(t.Context(), params)
		}
		if err != nil {
			return "", used, err
		}
		m, u := whole.Choices[0].Message, whole.Usage
		params.Messages = append(params.Messages, m.ToParam())
		for _, c := range m.ToolCalls {
			params.Messages = append(params.Messages, openai.ToolMessage("out", c.ID))
		}
		return m.Content, usage(u.PromptTokens, u.PromptTokensDetails.CachedTokens, u.CompletionTokens), nil
	}
}

func responsesChat(t *testing.T, server *httptest.Server, streamed bool) chat {
	type item = responses.ResponseInputItemUnionParam
	client := responses.NewResponseService(openAIOptions(server)...)
	params := responses.ResponseNewParams{
		Model: "gpt-6-sol", Store: openai.Bool(false), Instructions: openai.String("Be brief."),
		Reasoning: openai.ReasoningParam{Summary: openai.ReasoningSummaryAuto},
		Tools:     []responses.ToolUnionParam{{OfFunction: &responses.FunctionToolParam{Name: "ls"}}},
	}
	input := []item{responses.ResponseInputItemParamOfMessage("hi", responses.EasyInputMessageRoleUser)}
	return func() (_ string, used provider.Usage, err error) {
		params.Input.OfInputItemList = input
		whole := new(responses.Response)
		if streamed {
			stream := client.NewStreaming(t.Context(), params)
			for stream.Next() {
				switch e := stream.Current().AsAny().(type) {
				case responses.ResponseCompletedEvent:
					whole = &e.Response
				case nil:
					t.Errorf("the SDK does not know %s", stream.Current().Type)
				}
			}
			err = stream.Err()
		} else {
			whole, err = client.New(t.Context(), params)
		}
		if err != nil {
			return "", used, err
		}
		var results []item
		for _, out := range whole.Output {
			switch out := out.AsAny().(type) {
			case responses.ResponseReasoningItem:
				input = append(input, item{OfReasoning: new(out.ToParam())})
			case responses.ResponseOutputMessage:
				input = append(input, item{OfOutputMessage: new(out.ToParam())})
			case responses.ResponseFunctionToolCall:
				input = append(input, item{OfFunctionCall: new(out.ToParam())})
				result := responses.ResponseInputItemFunctionCallOutputParam{CallID: openai.String(out.CallID)}
				result.Output.OfString = openai.String("out")
				results = append(results, item{OfFunctionCallOutput: &result})
			}
		}
		input = append(input, results...)
		u := whole.Usage
		used = usage(u.InputTokens-u.InputTokensDetails.CacheWriteTokens, u.InputTokensDetails.CachedTokens, u.OutputTokens)
		used.CacheWrite = int(u.InputTokensDetails.CacheWriteTokens)
		return whole.OutputText(), used, nil
	}
}

// geminiChat leaves the history to the SDK.
func geminiChat(t *testing.T, server *httptest.Server, streamed bool) chat {
	session, err := geminiClient(t, server).Chats.Create(t.Context(), "gemini-3.8-flash", &genai.GenerateContentConfig{
		SystemInstruction: genai.NewContentFromText("Be brief.", genai.RoleUser),
		Tools:             []*genai.Tool{{FunctionDeclarations: []*genai.FunctionDeclaration{{Name: "ls"}}}},
		ThinkingConfig:    &genai.ThinkingConfig{IncludeThoughts: true},
	}, nil)
	ok(t, err)
	next := []*genai.Part{{Text: "hi"}}
	return func() (text string, used provider.Usage, failure error) {
		var results []*genai.Part
		add := func(piece *genai.GenerateContentResponse, err error) bool {
			if failure = err; err != nil {
				return false
			}
			for _, p := range piece.Candidates[0].Content.Parts {
				if c := p.FunctionCall; c != nil {
					results = append(results, &genai.Part{FunctionResponse: &genai.FunctionResponse{ID: c.ID, Name: c.Name, Response: map[string]any{"output": "out"}}})
				} else if !p.Thought {
					text += p.Text
				}
			}
			u := piece.UsageMetadata
			used = usage(u.PromptTokenCount, u.CachedContentTokenCount, u.CandidatesTokenCount+u.ThoughtsTokenCount)
			return true
		}
		if streamed {
			session.SendStream(t.Context(), next...)(add)
		} else {
			add(session.Send(t.Context(), next...))
		}
		next = results
		return text, used, failure
	}
}
