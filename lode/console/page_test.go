package console_test

import (
	"encoding/json"
	"fmt"
	"maps"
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

// helpers are in scope for every expression. They see only what is displayed.
const helpers = `const all = (selector) => [...document.querySelectorAll(selector)].filter((e) => e.checkVisibility({visibilityProperty: true}));
const name = (e) => (e.ariaLabel ?? (e.labels?.[0] ?? e).textContent).trim();
const control = (label) => all("a, button, input, textarea, summary").find((e) => name(e).startsWith(label) && !e.closest("[aria-busy=true]"));`

func open(t *testing.T, url string) *page {
	t.Helper()
	sandboxtest.Need(t, "chromium")
	ok(t, startBrowser())
	var opened struct{ TargetID, SessionID string }
	ok(t, chromium.call("", "Target.createTarget", object{"url": "about:blank", "newWindow": true}, &opened))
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
	expression := "{" + helpers + fmt.Sprintf(format, quoted...) + "}"
	if err := chromium.call(p.tab, "Runtime.evaluate", object{"expression": expression, "returnByValue": true, "awaitPromise": true}, &out); err != nil {
		return err
	} else if out.Result.Value == nil {
		return fmt.Errorf("no value: %s", out.Result.Description)
	}
	return json.Unmarshal(out.Result.Value, into)
}

func (p *page) until(check func() (problem string)) {
	p.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(25 * time.Millisecond) {
		problem := check()
		if problem == "" {
			return
		} else if time.Now().After(deadline) || chromium.errorsOf(p.tab) != nil {
			var text string
			_ = p.eval(&text, "document.body.innerText") // only a hint
			p.Fatalf("%s\nThe page says:\n%.3000s", problem, text)
		}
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
		err := p.eval(&at, `const e = control(%s); e.scrollIntoView({block: "nearest"});
			window.landed = false;
			removeEventListener("click", window.referee, true);
			window.referee = (click) => (window.landed ||= e.contains(click.target)) || (click.preventDefault(), click.stopPropagation());
			addEventListener("click", window.referee, true);
			const box = e.getBoundingClientRect(); ({x: box.x + box.width / 2, y: box.y + box.height / 2})`, label)
		if err != nil {
			return fmt.Sprintf("there is no %q: %v", label, err)
		}
		for _, kind := range []string{"mousePressed", "mouseReleased"} {
			p.send("Input.dispatchMouseEvent", object{"type": kind, "x": at.X, "y": at.Y, "button": "left", "clickCount": 1})
		}
		var landed bool
		ok(p, p.eval(&landed, `removeEventListener("click", window.referee, true); window.landed`))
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
	want(p, true, "!!control(%s)", label)
	for range 60 {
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
