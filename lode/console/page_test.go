package console_test

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

// A page is a tab, used with real mouse and key events. An uncaught exception
// or a breach of the content policy in it fails the test.
type page struct {
	*testing.T
	tab string
}

//go:embed testdata/page.js
var helpers string

func open(t *testing.T, url string) *page {
	t.Helper()
	sandboxtest.Need(t, program())
	ok(t, startBrowser())
	var opened struct{ TargetID, SessionID string }
	ok(t, chromium.call("", "Target.createTarget", object{"url": "about:blank"}, &opened))
	ok(t, chromium.call("", "Target.attachToTarget", object{"targetId": opened.TargetID, "flatten": true}, &opened))
	p := &page{t, opened.SessionID}
	t.Cleanup(func() {
		for _, problem := range chromium.errorsOf(p.tab) {
			t.Error("in the page:", problem)
		}
		ok(t, chromium.call("", "Target.closeTarget", object{"targetId": opened.TargetID}, nil))
	})
	p.send("Runtime.enable", nil)
	p.send("Log.enable", nil)
	p.send("Page.enable", nil)
	p.send("Page.addScriptToEvaluateOnNewDocument", object{"source": helpers})
	p.send("Emulation.setFocusEmulationEnabled", object{"enabled": true})
	p.media("prefers-reduced-motion", "reduce") // animations would only burn the processor
	p.resize(1280, 800)
	p.send("Page.navigate", object{"url": url})
	return p
}

func (p *page) send(method string, params object) {
	p.Helper()
	ok(p, chromium.call(p.tab, method, params, nil))
}

func (p *page) media(feature, value string) {
	p.send("Emulation.setEmulatedMedia", object{"features": []object{{"name": feature, "value": value}}})
}

func (p *page) resize(width, height int) {
	p.send("Emulation.setDeviceMetricsOverride", object{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}

// eval runs JavaScript whose %s verbs stand for the arguments, as JSON.
func (p *page) eval(into any, format string, args ...any) error {
	quoted := make([]any, len(args))
	for i, arg := range args {
		quoted[i] = encode(arg)
	}
	var out struct {
		Result struct {
			Value       json.RawMessage
			Description string
		}
	}
	expression := "{" + fmt.Sprintf(format, quoted...) + "}"
	if err := chromium.call(p.tab, "Runtime.evaluate", object{"expression": expression, "returnByValue": true, "awaitPromise": true}, &out); err != nil {
		return err
	} else if out.Result.Value == nil {
		return fmt.Errorf("no value: %s", out.Result.Description)
	}
	return json.Unmarshal(out.Result.Value, into)
}

// until checks ever less often, and has the page's pauses go by between checks.
func (p *page) until(check func() (problem string)) {
	p.Helper()
	deadline := time.Now().Add(patience)
	for pause := 30 * time.Millisecond; ; pause = min(pause+pause/4, time.Second) {
		problem := check()
		if problem == "" {
			return
		} else if time.Now().After(deadline) || chromium.errorsOf(p.tab) != nil {
			var text string
			_ = p.eval(&text, "document.body.innerText") // only a hint
			p.Fatalf("%s\nThe page says:\n%.1500s", problem, text)
		}
		time.Sleep(pause)
		_ = p.eval(new(bool), "passPauses(400)") // it may be loading
	}
}

// want waits until the expression has that value.
func want[T any](p *page, value T, expression string, args ...any) {
	p.Helper()
	p.until(func() string {
		var got T
		if err := p.eval(&got, expression, args...); err != nil {
			return fmt.Sprint(expression, args, ": ", err)
		} else if diff := cmp.Diff(value, got); diff != "" {
			return fmt.Sprint(expression, args, " (-want +got):\n", diff)
		}
		return ""
	})
}

// sees waits until a displayed element that matches the selector has the text.
func (p *page) sees(selector, text string) {
	p.Helper()
	want(p, true, "all(%s).some((e) => e.textContent.includes(%s))", selector, text)
}

// lists waits until the displayed elements that match have exactly these texts.
func (p *page) lists(selector string, texts ...string) {
	p.Helper()
	want(p, append([]string{}, texts...), "all(%s).map((e) => e.textContent)", selector)
}

// click clicks the control whose name starts with label. If that moves away
// from the mouse, or something covers it, the click is void and is made again.
func (p *page) click(label string) {
	p.Helper()
	p.until(func() string {
		var at struct{ X, Y float64 }
		err := p.eval(&at, "aim(%s)", label)
		if err != nil {
			return fmt.Sprintf("%q cannot be clicked: %v", label, err)
		}
		for _, kind := range []string{"mousePressed", "mouseReleased"} {
			p.send("Input.dispatchMouseEvent", object{"type": kind, "x": at.X, "y": at.Y, "button": "left", "clickCount": 1})
		}
		var landed bool
		ok(p, p.eval(&landed, "hasLanded()"))
		if !landed {
			return fmt.Sprintf("%q cannot be clicked", label)
		}
		return ""
	})
}

func (p *page) fill(label, text string) {
	p.Helper()
	want(p, true, "const e = control(%s); e.focus(); e.select(); e === document.activeElement", label)
	p.write(text)
}

func (p *page) choose(label, value string) {
	p.Helper()
	want(p, true, `const e = control(%s); e.value = %s; e.dispatchEvent(new Event("change"))`, label, value)
}

// holds waits until a field has the value.
func (p *page) holds(label, value string) {
	p.Helper()
	want(p, value, "control(%s).value", label)
}

// isOff waits until a button is there, and cannot be used.
func (p *page) isOff(label string) {
	p.Helper()
	want(p, "true", "control(%s).ariaDisabled", label)
}

// fits checks that nothing sticks out of the window, unless it is in something that scrolls sideways.
func (p *page) fits() {
	p.Helper()
	want(p, []string{}, `all("body *:not(.canvas *, .table *, .views *)").filter((e) => e.getBoundingClientRect().right > innerWidth + 0.5).map((e) => e.className)`)
}

func (p *page) visit(fragment string) {
	p.Helper()
	want(p, true, "!!(location.hash = %s)", "#/"+fragment)
}

func (p *page) reload() {
	p.Helper()
	want(p, true, "window.old = true")
	p.send("Page.reload", nil)
	want(p, true, "!window.old")
}

// pass moves the page's clock on.
func (p *page) pass(d time.Duration) {
	p.Helper()
	want(p, true, "passTime(%s)", d.Milliseconds())
}

// asTimePasses keeps the page's clock moving during a check, ever more slowly, so that on a busy machine requests still get their answers.
func (p *page) asTimePasses(check func()) {
	var clock sync.WaitGroup
	done := make(chan struct{})
	defer clock.Wait()
	defer close(done)
	clock.Go(func() {
		for pause := 200 * time.Millisecond; ; pause += pause / 2 {
			_ = p.eval(new(bool), "passTime(10000)") // the check notices a broken page
			select {
			case <-done:
				return
			case <-time.After(pause):
			}
		}
	})
	check()
}

func (p *page) signIn(token string) {
	p.Helper()
	p.fill("Token", token)
	p.press("Enter")
}

func (p *page) write(text string) { p.send("Input.insertText", object{"text": text}) }

var keys = map[string]object{
	"Tab":         {"key": "Tab", "windowsVirtualKeyCode": 9},
	"Shift+Tab":   {"key": "Tab", "windowsVirtualKeyCode": 9, "modifiers": 8},
	"Enter":       {"key": "Enter", "windowsVirtualKeyCode": 13, "text": "\r"},
	"Shift+Enter": {"key": "Enter", "windowsVirtualKeyCode": 13, "text": "\r", "modifiers": 8},
	"Escape":      {"key": "Escape", "windowsVirtualKeyCode": 27},
}

func (p *page) press(key string) {
	for _, kind := range []string{"keyDown", "keyUp"} {
		event := object{"type": kind}
		maps.Copy(event, keys[key])
		p.send("Input.dispatchKeyEvent", event)
	}
}

// reach presses a key until the named control has the focus, which must show.
func (p *page) reach(key, label string) {
	p.Helper()
	want(p, true, `control(%s).ariaDisabled !== "true"`, label)
	for range 80 {
		var there bool
		ok(p, p.eval(&there, "document.activeElement === control(%s)", label))
		if there {
			want(p, true, `const e = document.activeElement;
				e.checkVisibility({opacityProperty: true}) && [e, e.parentNode].some((e) => getComputedStyle(e).outlineStyle === "solid")`)
			return
		}
		p.press(key)
	}
	p.Fatalf("%s does not reach %q", key, label)
}

func equal[T any](t testing.TB, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func encode(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
