package mcp_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode-agent/lode/tool/internal/tooltest"
	"github.com/lode-agent/lode/tool/mcp"
)

func TestTheModelGetsAllOfAResultOnce(t *testing.T) {
	t.Parallel()
	subject := only(t, double{Tools: oneTool}.server(), mcp.Options{})
	for result, want := range map[string]string{
		`{"content":[{"type":"text","text":"1 row"}],"structuredContent":{"id":9007199254740993}}`: "1 row\n{\"id\":9007199254740993}",
		`{"structuredContent":{"a":"<b>"}}`: `{"a":"<b>"}`,
		`{"content":[{"type":"text","text":"{\"b\": 1.0, \"a\": 2}"}],"structuredContent":{"a":2,"b":1}}`:            `{"b": 1.0, "a": 2}`,
		`{"content":[{"type":"text","text":"rain"}],"structuredContent":{"result":"rain"}}`:                          "rain",
		`{"content":[{"type":"text","text":"1"},{"type":"text","text":"x"}],"structuredContent":{"result":[1,"x"]}}`: "1\nx",
		`{"content":[{"type":"text","text":"x"}],"structuredContent":null}`:                                          "x",
		`{"content":[{"type":"resource_link","uri":"note://1","name":"Plan"}]}`:                                      "(link: note://1, Plan)",
		`{"content":[{"type":"resource","resource":{"uri":"note://1","text":"hi"}}]}`:                                "(resource: note://1)\nhi",
		`{"content":[{"type":"resource","resource":{"uri":"note://1","blob":"AA=="}}]}`:                              "(left out, as it is not text: resource, note://1)",
		`{"content":[{"type":"image","mimeType":"image/png","data":"?"},{"type":"text","text":"x"}]}`:                "(left out: image, image/png: illegal base64 data at input byte 0)\nx",
		`{"content":[{"type":"video"},{"type":"text","text":"x"}]}`:                                                  "(left out, as it is not text: video)\nx",
		`{}`: "(no output)",
	} {
		if got := works(t, subject, `{"result":`+result+`}`); got != want {
			t.Errorf("%s:\n got %q\nwant %q", result, got, want)
		}
	}
	fails(t, subject, `{"result":{"isError":true,"structuredContent":{"code":7}}}`, `{"code":7}`)
	fails(t, subject, `{"result":[]}`, "may or may not")
	if got := tooltest.Call(t, subject, `{"result":{"structuredContent":{"a":1}}}`).Structured; string(got) != `{"a":1}` {
		t.Errorf("programs get %s", got)
	}
}

func TestImagesInAResult(t *testing.T) {
	t.Parallel()
	const pixel = "R0lGODlhAQABAAAAACw=" // the start of a GIF
	got := tooltest.Call(t, only(t, double{Tools: oneTool}.server(), mcp.Options{}), `{"result":{"content":[`+
		`{"type":"image","mimeType":"image/png","data":"`+pixel+`"},{"type":"text","text":"and"},`+
		`{"type":"resource","resource":{"uri":"shot://1","blob":"`+pixel+`"}},{"type":"image","mimeType":"image/svg+xml","data":"PHN2Zy8+"}]}}`)
	want := "(image: image/gif, 1×1)\nand\n(image: shot://1, image/gif, 1×1)\n" +
		"(left out: image, image/svg+xml: the image is not a PNG, JPEG, GIF or WebP file)"
	if got.Content != want || len(got.Images) != 2 || got.Images[1].Size != len(got.Images[1].Data) {
		t.Errorf("got %q with %v", got.Content, got.Images)
	}
}

func TestACommandIsRestartedOnlyIfItHasEnded(t *testing.T) {
	t.Parallel()
	for _, protocol := range sdk.SupportedProtocolVersions() {
		t.Run(protocol, func(t *testing.T) {
			subject := only(t, double{Tools: oneTool, Protocol: protocol}.server(), mcp.Options{})
			first := works(t, subject, "")
			fails(t, subject, `{"do":"refuse"}`, "no such method")
			if works(t, subject, "") != first {
				t.Error("an error restarted the server")
			}

			fails(t, subject, `{"do":"crash"}`, "may or may not have had its effect: calling \"tools/call\": the server ended (exit status 3)")
			pid, err := strconv.Atoi(works(t, subject, ""))
			if err != nil {
				t.Fatal(err)
			}
			for syscall.Kill(pid, syscall.SIGKILL) == nil { // until it has been waited for
				time.Sleep(time.Millisecond)
			}
			works(t, subject, "")
		})
	}
}

func TestAFrozenCommandIsReplacedAndASlowOneKept(t *testing.T) {
	t.Parallel()
	server := double{Tools: oneTool, Protocol: newest}.server()
	server.StartTimeout = time.Minute
	subject := only(t, server, mcp.Options{Timeout: time.Second})
	first := works(t, subject, "")
	fails(t, subject, `{"do":"nothing"}`, "no answer within 1s")
	if works(t, subject, "") != first {
		t.Error("a slow call restarted the server")
	}
	fails(t, subject, `{"do":"freeze"}`, "no answer within 1s")
	works(t, subject, "")
}

func TestAnHTTPServerIsReachedAgain(t *testing.T) {
	t.Parallel()
	for _, protocol := range sdk.SupportedProtocolVersions() {
		t.Run(protocol, func(t *testing.T) {
			var (
				calls   atomic.Int32
				handler atomic.Pointer[sdk.StreamableHTTPHandler]
				web     *httptest.Server
			)
			s := sdk.NewServer(&sdk.Implementation{Name: "test"}, &sdk.ServerOptions{SupportedProtocolVersions: []string{protocol}})
			restart := func() {
				handler.Store(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s }, &sdk.StreamableHTTPOptions{Stateless: protocol == newest}))
			}
			s.AddTool(&sdk.Tool{Name: "t", InputSchema: map[string]any{
				"type": "object", "properties": map[string]any{"do": map[string]any{"type": "string", "x-mcp-header": "Do"}},
			}}, func(_ context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				calls.Add(1)
				if got := req.Extra.Header.Get("Mcp-Protocol-Version"); got != protocol {
					t.Errorf("the call has the version %q", got)
				}
				if strings.Contains(string(req.Params.Arguments), "crash") {
					restart()
					web.CloseClientConnections()
				}
				return &sdk.CallToolResult{}, nil
			})
			restart()
			var down atomic.Bool
			web = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if down.Load() {
					panic(http.ErrAbortHandler)
				}
				handler.Load().ServeHTTP(w, r)
			}))
			web.Start()
			t.Cleanup(func() {
				web.Close()
				for session := range s.Sessions() {
					session.Close()
				}
			})
			subject := only(t, mcp.Server{URL: web.URL}, mcp.Options{HTTPClient: web.Client()})

			const work = `{"do":"work"}`
			works(t, subject, work)
			restart()
			works(t, subject, work)
			fails(t, subject, `{"do":"crash"}`, "may or may not")
			works(t, subject, work)
			down.Store(true)
			fails(t, subject, work, "may or may not")
			fails(t, subject, work, "cannot be reached")
			down.Store(false)
			works(t, subject, work)
			if got := calls.Load(); got != 5 {
				t.Errorf("the tool ran %d times, want 5", got)
			}
		})
	}
}
