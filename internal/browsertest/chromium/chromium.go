// Package chromium is a person at a real, headless browser. Its test fails on any console error or accessibility violation.
package chromium

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	cdpruntime "github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// patience only ends a test that has hung.
const patience = 30 * time.Second

// Browser has one tab.
type Browser struct {
	t   testing.TB
	tab context.Context //nolint:containedctx // chromedp's name for a tab
	axe string

	mu sync.Mutex
	// logged has the console's errors since the last Check.
	logged []string
}

func program(t testing.TB) string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatal("no chromium is on PATH; run: .ci/need chromium")
	return ""
}

// Start opens a browser with no cookies, which can reach only 127.0.0.1.
func Start(t testing.TB) *Browser {
	t.Helper()
	_, source, _, _ := runtime.Caller(0)
	axe, err := os.ReadFile(filepath.Join(filepath.Dir(source), "../../../.tools/lib/node_modules/axe-core/axe.min.js"))
	if err != nil {
		t.Fatalf("%v; run: .ci/need axe-core", err)
	}
	b := &Browser{t: t, axe: string(axe)}
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(program(t)), chromedp.NoSandbox, chromedp.DisableGPU, chromedp.WindowSize(1280, 900),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("force-prefers-reduced-motion", true),
	})
	allocator, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	tab, closeTab := chromedp.NewContext(allocator, chromedp.WithListener(b.hear))
	t.Cleanup(func() {
		b.checkConsole()
		closeTab()
		stop()
	})
	if err := chromedp.Do(tab); err != nil {
		t.Fatalf("starting Chromium: %v", err)
	}
	b.tab = tab
	return b
}

func (b *Browser) hear(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *cdpruntime.EventExceptionThrown:
		b.logged = append(b.logged, fmt.Sprint(e.ExceptionDetails.Text, " ", e.ExceptionDetails.Exception))
	case *cdpruntime.EventConsoleAPICalled:
		b.logged = append(b.logged, fmt.Sprint("console.", e.Type))
	case *log.EventEntryAdded:
		if e.Entry.Level == log.EntryLevelError {
			b.logged = append(b.logged, e.Entry.Text+" "+e.Entry.URL)
		}
	}
}

// Expect takes from the console an error that has this text, such as the status of a refused form.
func (b *Browser) Expect(text string) {
	b.t.Helper()
	b.until("the error "+text, func() bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		at := slices.IndexFunc(b.logged, func(line string) bool { return strings.Contains(line, text) })
		if at >= 0 {
			b.logged = slices.Delete(b.logged, at, at+1)
		}
		return at >= 0
	})
}

func (b *Browser) checkConsole() {
	b.t.Helper()
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, line := range b.logged {
		b.t.Errorf("the console says: %s", line)
	}
	b.logged = nil
}

func try[T any](b *Browser, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(b.tab, patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func run[T any](b *Browser, action chromedp.Action[T]) T {
	b.t.Helper()
	result, err := try(b, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return result
}

func call[Params, Result any](b *Browser, command cdp.Command[Params, Result], params Params) {
	b.t.Helper()
	run(b, func(ctx context.Context, _ *chromedp.Target) (Result, error) {
		return chromedp.Call(ctx, command, params)
	})
}

func (b *Browser) until(what string, done func() bool) {
	b.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(15 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("still waiting for %s at %s, which says: %s", what, b.Value("location.href"), b.Value("document.body.innerText"))
		}
	}
}

// Value evaluates JavaScript, and gives its result as text.
func (b *Browser) Value(expression string) string {
	b.t.Helper()
	return run(b, chromedp.Evaluate[string]("(async () => String(await ("+expression+")))()", chromedp.EvalAwaitPromise))
}

// Open goes to an address.
func (b *Browser) Open(address string) {
	b.t.Helper()
	run(b, chromedp.Navigate(address))
}

// Await waits until a page has loaded on which the JavaScript condition holds.
func (b *Browser) Await(condition string) {
	b.t.Helper()
	b.until(condition, func() bool {
		holds, _ := try(b, chromedp.Evaluate[bool](`document.readyState === "complete" && !!(`+condition+`)`)) // it fails between pages
		return holds
	})
}

// See waits until the page shows a text.
func (b *Browser) See(text string) {
	b.t.Helper()
	b.Await(fmt.Sprintf("document.body.innerText.replace(/\\s+/g, ' ').includes(%q)", text))
}

// Click clicks, with the mouse, the first visible link, button, label or summary in the page's main part that starts with this text.
func (b *Browser) Click(text string) {
	b.t.Helper()
	find := fmt.Sprintf(`[...document.querySelectorAll("main :is(a, button, label, summary)")].find(e => e.checkVisibility() && e.textContent.trim().replace(/\s+/g, " ").startsWith(%q))`, text)
	b.Await(find)
	at := run(b, chromedp.Evaluate[[2]float64](`(e => {
		e.scrollIntoView({block: "center"})
		const r = e.getClientRects()[0]
		return [r.x + r.width / 2, r.y + r.height / 2]
	})(`+find+`)`))
	run(b, chromedp.MouseClickXY(at[0], at[1]))
}

// Fill types into the field that has this label, in place of what it holds.
func (b *Browser) Fill(label, text string) {
	b.t.Helper()
	find := fmt.Sprintf(`[...document.querySelectorAll("label")].find(e => e.textContent.trim() === %q)?.control`, label)
	b.Await(find)
	b.Value(`(e => { e.focus(); e.select() })(` + find + `)`)
	b.Type(text)
}

// Type presses keys; "\r" is Enter and "\x1b" Escape.
func (b *Browser) Type(keys string) {
	b.t.Helper()
	for _, key := range keys {
		// As from a real keyboard, the text comes with the key's going down, so a page can cancel it.
		events := kb.Encode(key)
		events[0].Text = events[1].Text
		call(b, input.DispatchKeyEvent, *events[0])
		call(b, input.DispatchKeyEvent, *events[len(events)-1])
	}
}

// Screen sets the window's size and its theme, "light" or "dark".
func (b *Browser) Screen(width, height int64, theme string) {
	b.t.Helper()
	run(b, chromedp.EmulateViewport(width, height))
	call(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}}})
}

// Screenshot is a PNG of the window.
func (b *Browser) Screenshot() []byte {
	b.t.Helper()
	return run(b, chromedp.CaptureScreenshot())
}

// Check fails the test if axe-core finds a violation, the page is wider than the window, or the console has an error.
func (b *Browser) Check() {
	b.t.Helper()
	run(b, chromedp.Evaluate[bool](b.axe+";true"))
	faults := b.Value(`axe.run({resultTypes: ["violations"], preload: false}).then(({violations}) => [
		...violations.flatMap(v => v.nodes.slice(0, 3).map(n => v.id + ": " + n.html.slice(0, 200) + "\n" + n.failureSummary)),
		...document.documentElement.scrollWidth > document.documentElement.clientWidth ? ["the page scrolls sideways"] : [],
	].join("\n"))`)
	if faults != "" {
		b.t.Errorf("%s, %s px wide: %s", b.Value("location.href"), b.Value("innerWidth"), faults)
	}
	b.checkConsole()
}
