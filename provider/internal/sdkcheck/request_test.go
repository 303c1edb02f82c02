package sdkcheck

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/responses"
	"google.golang.org/genai"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/catalog"
	"github.com/lode-agent/lode/provider/internal/wiretest"
)

// geminiRequest is made of the SDK's types; the SDK has none for a whole body.
type geminiRequest struct {
	Config   *genai.GenerationConfig `json:"generationConfig"`
	Choice   *genai.ToolConfig       `json:"toolConfig"`
	Tools    []*genai.Tool           `json:"tools"`
	System   *genai.Content          `json:"systemInstruction"`
	Contents []*genai.Content        `json:"contents"`
}

// A request is read to the same values if the SDK's types can write it again.
func TestSDKsReadOurRequests(t *testing.T) {
	for _, tc := range []struct {
		api, model string
		reread     func(*testing.T, string) string
		// What the SDK's types have no field for.
		lacks []string
	}{
		{"anthropic", "claude-haiku-4-5", reread[anthropic.MessageNewParams], []string{`"stream":true,`}},
		{"anthropic", "claude-opus-5-5", reread[anthropic.MessageNewParams], []string{`"stream":true,`}},
		{"openai", "gpt-oss-120b", reread[openai.ChatCompletionNewParams], []string{`"stream":true,`, `"reasoning_content":"Two folders.",`}},
		{"openai", "gpt-6.1-sol", reread[openai.ChatCompletionNewParams], []string{`"stream":true,`, `"reasoning_content":"Two folders.",`}},
		{"responses", "gpt-6.1-sol", reread[responses.ResponseNewParams], []string{`"stream":true,`}},
		{"gemini", "gemini-2.5-pro", reread[geminiRequest], nil},
		{"gemini", "gemini-4-argon", reread[geminiRequest], nil},
	} {
		t.Run(tc.api+"/"+tc.model, func(t *testing.T) {
			body := secondRequest(t, tc.api, tc.model)
			for _, field := range tc.lacks {
				body = strings.Replace(body, field, "", 1)
			}
			want := body
			switch tc.api {
			case "anthropic": // the SDK spells a result's text as one block
				want = regexp.MustCompile(`"content":("out[^"]*")`).ReplaceAllString(body, `"content":[{"type":"text","text":$1}]`)
			case "responses": // and reads a replayed message as its short form, which has no id or status
				want = withoutMessageIDs(t, body)
			}
			// The extra key shows that the SDK does not merely keep what it was given.
			wiretest.SameJSON(t, want, tc.reread(t, strings.ReplaceAll(body, `"role":`, `"unknown":1,"role":`)))
		})
	}
}

func withoutMessageIDs(t *testing.T, body string) string {
	var request map[string]any
	ok(t, json.Unmarshal([]byte(body), &request))
	for _, item := range request["input"].([]any) {
		if item := item.(map[string]any); item["type"] == "message" {
			delete(item, "id")
			delete(item, "status")
		}
	}
	data, err := json.Marshal(request)
	ok(t, err)
	return string(data)
}

func reread[Params any](t *testing.T, body string) string {
	var params Params
	ok(t, json.Unmarshal([]byte(body), &params))
	// OpenAI's SDK takes any choice of tools for the first variant of its union.
	switch params := any(&params).(type) {
	case *openai.ChatCompletionNewParams:
		params.ToolChoice = openai.ChatCompletionToolChoiceOptionUnionParam{OfFunctionToolChoice: toolChoice[openai.ChatCompletionNamedToolChoiceParam](t, body)}
	case *responses.ResponseNewParams:
		params.ToolChoice = responses.ResponseNewParamsToolChoiceUnion{OfFunctionTool: toolChoice[responses.ToolChoiceFunctionParam](t, body)}
	}
	data, err := json.Marshal(params)
	ok(t, err)
	return string(data)
}

func toolChoice[Variant any](t *testing.T, body string) *Variant {
	var request struct {
		Choice *Variant `json:"tool_choice"`
	}
	ok(t, json.Unmarshal([]byte(body), &request))
	return request.Choice
}

// secondRequest returns the body that answers the calls of an API's fixture.
func secondRequest(t *testing.T, api, model string) string {
	server := wiretest.Serve(t, wiretest.Stream(wiretest.Fixture(api+".sse")))
	m, err := catalog.New(api, model, provider.Options{
		Key: policy.NewSecret("key"), HTTPClient: server.StandIn(), Reasoning: "high", Temperature: new(1.0), ToolChoice: provider.MustCall("ls"),
	})
	ok(t, err)
	req := wiretest.Ask()
	req.System, req.Session = "Be brief.", "s1"
	req.Tools[0].Schema = json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`)
	reply := wiretest.Complete(t, m, req)
	req.Messages = append(req.Messages, wiretest.Assistant(model, reply), wiretest.Exchange(reply.Calls...)[1], wiretest.User("go on"))
	images := []provider.Image{wiretest.PNG(1)}
	req.Messages[2].Results[0].Images, req.Messages[3].Images = images, images
	wiretest.Complete(t, m, req)
	return server.Last().Body
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
