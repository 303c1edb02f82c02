package sdkcheck

import (
	"encoding/base64"
	"encoding/json"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/option"
	"github.com/google/go-cmp/cmp"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
	"google.golang.org/genai"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/catalog"
	"github.com/lode-agent/lode/provider/internal/wiretest"
)

// A reading is what lode and an SDK must agree on.
type reading struct {
	Text, Reasoning, Signature string
	Calls                      []call
	Usage                      provider.Usage
}

type call struct {
	ID, Name  string
	Arguments any
}

func (r *reading) call(t *testing.T, id, name, arguments string) {
	c := call{ID: id, Name: name}
	ok(t, json.Unmarshal([]byte(arguments), &c.Arguments))
	r.Calls = append(r.Calls, c)
}

func TestSDKsReadOurFixturesAsWeDo(t *testing.T) {
	for api, read := range map[string]func(*testing.T, *wiretest.Server, bool) reading{
		"anthropic": readMessages, "openai": readChat, "responses": readResponses, "gemini": readGemini,
	} {
		for name, streamed := range map[string]bool{api + ".sse": true, api + ".json": false} {
			t.Run(name, func(t *testing.T) {
				answer := wiretest.Answer(200, wiretest.Fixture(name))
				if streamed {
					answer = wiretest.Stream(wiretest.Fixture(name))
				}
				server := wiretest.Serve(t, answer)
				theirs := read(t, server, streamed)
				if diff := cmp.Diff(theirs, readWithLode(t, api, server)); diff != "" || len(theirs.Calls) != 2 {
					t.Errorf("%d calls; (-SDK +lode):\n%s", len(theirs.Calls), diff)
				}
				sdk, lode := server.Requests()[0], server.Last()
				if streamed && sdk.URL.String() != lode.URL.String() {
					t.Errorf("the SDK posts to %s, and lode to %s", sdk.URL, lode.URL)
				}
				for _, header := range []string{"Authorization", "X-Api-Key", "X-Goog-Api-Key", "Anthropic-Version"} {
					if value := lode.Header.Get(header); value != "" && value != sdk.Header.Get(header) {
						t.Errorf("the SDK's %s is not %q", header, value)
					}
				}
			})
		}
	}
}

func readWithLode(t *testing.T, api string, server *wiretest.Server) (r reading) {
	m, err := catalog.New(api, "m", provider.Options{Key: policy.NewSecret("key"), HTTPClient: server.StandIn()})
	ok(t, err)
	reply, err := provider.Complete(t.Context(), m, wiretest.Ask(), func(d provider.Delta) { r.Reasoning += d.Reasoning })
	ok(t, err)
	r.Text, r.Usage = reply.Text, reply.Usage
	for _, c := range reply.Calls {
		r.call(t, c.ID, c.Name, c.Arguments)
	}
	for _, text := range reply.Replay.Items {
		var item struct {
			Signature, ThoughtSignature string
			Encrypted                   string `json:"encrypted_content"`
		}
		ok(t, json.Unmarshal([]byte(text), &item))
		r.Signature += item.Signature + item.ThoughtSignature + item.Encrypted
	}
	return r
}

func messagesClient(server *httptest.Server) anthropic.MessageService {
	return anthropic.NewMessageService(
		anthropicoption.WithBaseURL(server.URL), anthropicoption.WithAPIKey("key"), anthropicoption.WithHTTPClient(server.Client()))
}

func readMessages(t *testing.T, server *wiretest.Server, streamed bool) (r reading) {
	client := messagesClient(server.Server)
	params, m := anthropic.MessageNewParams{Model: "m", MaxTokens: 1}, new(anthropic.Message)
	if streamed {
		stream := client.NewStreaming(t.Context(), params)
		for stream.Next() {
			ok(t, m.Accumulate(stream.Current()))
		}
		ok(t, stream.Err())
	} else {
		var err error
		m, err = client.New(t.Context(), params)
		ok(t, err)
	}
	for _, b := range m.Content {
		r.Text, r.Reasoning, r.Signature = r.Text+b.Text, r.Reasoning+b.Thinking, r.Signature+b.Signature
		if b.Type == "tool_use" {
			r.call(t, b.ID, b.Name, string(b.Input))
		}
	}
	r.Usage = messagesUsage(m.Usage)
	return r
}

func messagesUsage(u anthropic.Usage) provider.Usage {
	return provider.Usage{
		Input: int(u.InputTokens), Output: int(u.OutputTokens),
		CacheRead: int(u.CacheReadInputTokens), CacheWrite: int(u.CacheCreationInputTokens),
	}
}

func openAIOptions(server *httptest.Server) []option.RequestOption {
	return []option.RequestOption{option.WithBaseURL(server.URL + "/v1"), option.WithAPIKey("key"), option.WithHTTPClient(server.Client())}
}

func usage[N int32 | int64](prompt, cached, output N) provider.Usage {
	return provider.Usage{Input: int(prompt - cached), CacheRead: int(cached), Output: int(output)}
}

func readChat(t *testing.T, server *wiretest.Server, streamed bool) (r reading) {
	client := openai.NewChatCompletionService(openAIOptions(server.Server)...)
	params := openai.ChatCompletionNewParams{Model: "m"}
	var all openai.ChatCompletionAccumulator
	const extension = "reasoning_content" // of other vendors, which the SDK keeps as raw JSON
	if streamed {
		stream := client.NewStreaming(t.Context(), params)
		for stream.Next() {
			if !all.AddChunk(stream.Current()) {
				t.Fatalf("the SDK refuses %s", stream.Current().RawJSON())
			}
			for _, choice := range stream.Current().Choices {
				r.Reasoning += strings.Trim(choice.Delta.JSON.ExtraFields[extension].Raw(), `"`)
			}
		}
		ok(t, stream.Err())
	} else {
		whole, err := client.New(t.Context(), params)
		ok(t, err)
		all.ChatCompletion = *whole
		r.Reasoning = strings.Trim(whole.Choices[0].Message.JSON.ExtraFields[extension].Raw(), `"`)
	}
	m := all.Choices[0].Message
	for _, c := range m.ToolCalls {
		r.call(t, c.ID, c.Function.Name, c.Function.Arguments)
	}
	r.Text, r.Usage = m.Content, usage(all.Usage.PromptTokens, all.Usage.PromptTokensDetails.CachedTokens, all.Usage.CompletionTokens)
	return r
}

func readResponses(t *testing.T, server *wiretest.Server, streamed bool) (r reading) {
	client := responses.NewResponseService(openAIOptions(server.Server)...)
	params, whole := responses.ResponseNewParams{Model: "m"}, new(responses.Response)
	if streamed {
		stream := client.NewStreaming(t.Context(), params)
		for stream.Next() {
			switch e := stream.Current().AsAny().(type) {
			case responses.ResponseTextDeltaEvent:
				r.Text += e.Delta
			case responses.ResponseReasoningSummaryTextDeltaEvent:
				r.Reasoning += e.Delta
			case responses.ResponseCompletedEvent:
				whole = &e.Response
			case nil:
				t.Errorf("the SDK does not know %s", stream.Current().Type)
			}
		}
		ok(t, stream.Err())
	} else {
		var err error
		whole, err = client.New(t.Context(), params)
		ok(t, err)
		r.Text, r.Reasoning = whole.OutputText(), whole.Output[0].AsReasoning().Summary[0].Text
	}
	for _, item := range whole.Output {
		switch item := item.AsAny().(type) {
		case responses.ResponseReasoningItem:
			r.Signature += item.EncryptedContent
		case responses.ResponseFunctionToolCall:
			r.call(t, item.CallID, item.Name, item.Arguments)
		}
	}
	r.Usage = usage(whole.Usage.InputTokens, whole.Usage.InputTokensDetails.CachedTokens, whole.Usage.OutputTokens)
	return r
}

func geminiClient(t *testing.T, server *httptest.Server) *genai.Client {
	client, err := genai.NewClient(t.Context(), &genai.ClientConfig{
		APIKey: "key", Backend: genai.BackendGeminiAPI, HTTPClient: server.Client(), HTTPOptions: genai.HTTPOptions{BaseURL: server.URL, APIVersion: "v1beta"},
	})
	ok(t, err)
	return client
}

func readGemini(t *testing.T, server *wiretest.Server, streamed bool) (r reading) {
	client := geminiClient(t, server.Server)
	add := func(piece *genai.GenerateContentResponse, err error) bool {
		ok(t, err)
		for _, p := range piece.Candidates[0].Content.Parts {
			r.Signature += base64.StdEncoding.EncodeToString(p.ThoughtSignature)
			switch c := p.FunctionCall; {
			case c != nil:
				r.Calls = append(r.Calls, call{c.ID, c.Name, c.Args})
			case p.Thought:
				r.Reasoning += p.Text
			default:
				r.Text += p.Text
			}
		}
		u := piece.UsageMetadata
		r.Usage = usage(u.PromptTokenCount, u.CachedContentTokenCount, u.CandidatesTokenCount+u.ThoughtsTokenCount)
		return true
	}
	if streamed {
		client.Models.GenerateContentStream(t.Context(), "m", genai.Text("hi"), nil)(add)
	} else {
		add(client.Models.GenerateContent(t.Context(), "m", genai.Text("hi"), nil))
	}
	return r
}
