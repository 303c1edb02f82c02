package console_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/tool"
)

func picture(t *testing.T, width int) []byte {
	var data bytes.Buffer
	ok(t, png.Encode(&data, image.NewGray(image.Rect(0, 0, width, 30))))
	return data.Bytes()
}

func TestCallsAreShownAsTheyRun(t *testing.T) {
	t.Parallel()
	lines := make(chan string, 2) // an empty one ends the call
	slow := lode.NewTool("slow", "Write lines.", func(ctx context.Context, _ struct{}) (string, error) {
		for {
			select {
			case <-ctx.Done():
				return "", ctx.Err()
			case line := <-lines:
				if line == "" {
					return "The end.", nil
				}
				fmt.Fprintln(tool.Output(ctx), line)
			}
		}
	})
	changed := lode.ToolResult{
		Content: "Drawn.", Images: []lode.Image{{Data: picture(t, 40)}},
		Diff: "--- a/x\n+++ b/x\n@@ -1 +1,20 @@\n-<i>old</i>\n" + strings.Repeat("+new\n", 20),
	}
	draw := tool.Raw("draw", "Draw.", []byte(`{"type": "object"}`), func(context.Context, json.RawMessage) (lode.ToolResult, error) { return changed, nil })
	s := serve(t, setup{tools: []lode.Tool{draw, slow}, model: scripted.New(
		together(scripted.Use("draw", "{}"), scripted.Use("slow", "{}")),
		scripted.Use("task", `{"prompt": "Wait"}`),
		scripted.Use("slow", "{}"),
		scripted.Say("Waited."),
		scripted.Use("submit_answer", `{"ok": true}`),
	)})
	session := s.create(lode.Spec{})
	p := s.open(session.ID())
	_, err := session.Send(t.Context(), lode.Message{Text: "Go", Form: lode.FormFromSchema([]byte(`{"type": "object"}`))})
	ok(t, err)

	drawnOnce := func() {
		p.Helper()
		p.lists(".change .removed", "1-<i>old</i>")
		p.lists(".change button", "Show more (6 lines)")
		want(p, []int{40}, `all(".images img").map((e) => e.naturalWidth)`)
	}
	lines <- "1%\r<i>99%</i>"
	p.lists(".output", "<i>99%</i>")
	p.lists(".call.ok b", "draw")
	drawnOnce()
	p.reload()
	lines <- "\x1b[2J"
	p.lists(".output", "<i>99%</i>\nU+001B[2J")
	lines <- strings.Repeat("\a", 100) // too many for an element each
	p.sees(".output:not(:has(mark))", "<U+001B>[2J\n<U+0007><U+0007>")

	lines <- ""
	lines <- "nested"
	p.lists(".nested .output", "nested")
	lines <- ""
	p.sees(".answer", `"ok": true`)
	p.lists(".call.ok b", "draw", "slow", "task", "slow", "submit_answer")
	p.lists(".output, .nested, main i")
	drawnOnce()
}

func TestImagesAreChosenPastedAndShownWithAToken(t *testing.T) {
	t.Parallel()
	s := serve(t, setup{users: true, model: scripted.New(scripted.Say("Black."))})
	p := s.open(s.createFor("ann", lode.Spec{}).ID())
	p.signIn("ann-token")
	p.lists("header .state", "Idle")

	path := filepath.Join(t.TempDir(), "chosen.png")
	ok(t, os.WriteFile(path, picture(t, 40), 0o600))
	var picker struct{ Result struct{ ObjectID string } }
	ok(t, chromium.call(p.tab, "Runtime.evaluate", object{"expression": `document.querySelector("[type=file]")`}, &picker))
	p.send("DOM.setFileInputFiles", object{"objectId": picker.Result.ObjectID, "files": []string{path}})
	p.lists(".attachments span", "chosen.png")
	paste := func(name, mediaType string, data []byte) {
		want(p, true, `const clipboardData = new DataTransfer();
			clipboardData.items.add(new File([Uint8Array.from(atob(%s), (c) => c.charCodeAt(0))], %s, {type: %s}));
			control("Send a message").dispatchEvent(new ClipboardEvent("paste", {clipboardData}))`, data, name, mediaType)
	}
	paste("drawing.svg", "image/svg+xml", []byte("<svg/>"))
	p.sees("[role=alert]", "drawing.svg cannot be attached: it is not a PNG")
	paste("pasted.png", "image/png", picture(t, 50))
	p.lists(".attachments span", "chosen.png", "pasted.png")
	paste("false.png", "image/png", []byte("text"))
	p.sees(".attachments", "false.png")
	p.reload()
	want(p, []int{40, 50, 0}, `all(".attachments img").map((e) => e.naturalWidth)`)
	p.fill("Send a message", "Look")
	p.press("Enter")
	p.sees(".refused", "image 3")
	p.click("Edit")
	p.click("Remove false.png")
	p.press("Enter")

	want(p, []int{40, 50}, `all("[data-type=user] img").map((e) => e.naturalWidth)`)
	p.lists(".attachments li")
}
