package kit

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
)

// Tab is a tab of a headless Chromium.
type Tab struct {
	T   testing.TB
	Ctx context.Context //nolint:containedctx // A context is how chromedp names a tab.
	// Close closes the tab as a user does.
	Close context.CancelFunc
	URL   string
}

// NewTab opens a tab with cookies of its own, for the server at an address.
func NewTab(t testing.TB, server string) *Tab {
	t.Helper()
	browser := browserOf(t)
	// The cookies belong to no tab, so that closing this one is like closing any other.
	cookies, err := chromedp.CallBrowser(browser, target.CreateBrowserContext, target.CreateBrowserContextParams{})
	Check(t, err)
	t.Cleanup(func() {
		disposal := target.DisposeBrowserContextParams(cookies)
		_, err := chromedp.CallBrowser(browser, target.DisposeBrowserContext, disposal)
		Check(t, err)
	})
	return (&Tab{T: t, Ctx: browser, URL: server}).open(chromedp.WithExistingBrowserContext(cookies.BrowserContextID))
}

// Sibling opens another tab with the same cookies.
func (b *Tab) Sibling() *Tab {
	b.T.Helper()
	return b.open()
}

func (b *Tab) open(options ...chromedp.ContextOption) *Tab {
	b.T.Helper()
	ctx, closeTab := chromedp.NewContext(b.Ctx, options...)
	b.T.Cleanup(closeTab)
	Check(b.T, chromedp.Do(ctx))
	return &Tab{T: b.T, Ctx: ctx, Close: closeTab, URL: b.URL}
}

// Run runs an action of chromedp in a tab, and returns its result.
func Run[T any](b *Tab, action chromedp.Action[T]) T {
	b.T.Helper()
	ctx, cancel := context.WithTimeout(b.Ctx, time.Minute)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		b.T.Fatalf("%v on the page:\n%s", err, b.Text())
	}
	return result
}

// Eval returns the text of an expression's value, or nothing while a page is loading.
func (b *Tab) Eval(expression string) string {
	ctx, cancel := context.WithTimeout(b.Ctx, 10*time.Second)
	defer cancel()
	text, _ := chromedp.Run(ctx, chromedp.Evaluate[string]("String("+expression+")"))
	return text
}

// Text returns what the page shows.
func (b *Tab) Text() string { return b.Eval("document.body.innerText") }

// See waits until the page is at rest and shows each of words.
func (b *Tab) See(words ...string) *Tab {
	b.T.Helper()
	const settled = `document.readyState == "complete" && !document.querySelector(".htmx-request")
		? document.body.innerText
		: ""`
	for _, word := range words {
		deadline := time.Now().Add(time.Minute)
		for !strings.Contains(b.Eval(settled), word) {
			if time.Now().After(deadline) {
				b.T.Fatalf("%q is not on the page:\n%s", word, b.Text())
			}
			time.Sleep(20 * time.Millisecond)
		}
	}
	return b
}

// Go loads a page.
func (b *Tab) Go(path string) *Tab {
	b.T.Helper()
	Run(b, chromedp.Navigate(b.URL+path))
	return b
}

// Click clicks the first element that a selector finds.
func (b *Tab) Click(selector string) *Tab {
	b.T.Helper()
	Run(b, chromedp.Click(chromedp.CSS(selector)))
	return b
}

// Press clicks the first visible link, button, label or summary that has some text.
func (b *Tab) Press(text string) *Tab {
	b.T.Helper()
	const find = `[...document.querySelectorAll("a, button, label, summary")]` +
		`.find(e => e.checkVisibility() && e.innerText.includes(%q))`
	Run(b, chromedp.Click(chromedp.JSPath(fmt.Sprintf(find, text))))
	return b
}

// Type replaces the text of a field by keystrokes.
func (b *Tab) Type(selector, text string) *Tab {
	b.T.Helper()
	Run(b, chromedp.WaitVisible(chromedp.CSS(selector)))
	b.Eval("document.querySelector(" + strconv.Quote(selector) + `).value = ""`)
	Run(b, chromedp.SendKeys(chromedp.CSS(selector), text))
	return b
}

// paste replaces the text of a field in one edit, as a password manager does. That is much cheaper than [Tab.Type].
func (b *Tab) paste(selector, text string) *Tab {
	b.T.Helper()
	Run(b, chromedp.WaitVisible(chromedp.CSS(selector)))
	const prepare = `{ const field = document.querySelector(%q); field.value = ""; field.focus(); true }`
	Run(b, chromedp.Evaluate[bool](fmt.Sprintf(prepare, selector)))
	return b.call(func(ctx context.Context) error {
		_, err := chromedp.Call(ctx, input.InsertText, input.InsertTextParams{Text: text})
		return err
	})
}

// Value returns the text of a field.
func (b *Tab) Value(selector string) string {
	return b.Eval("document.querySelector(" + strconv.Quote(selector) + ").value")
}

// Ticked reports whether a box is ticked.
func (b *Tab) Ticked(selector string) bool {
	return b.Eval("document.querySelector("+strconv.Quote(selector)+").checked") == "true"
}

// Tick ticks a box, unless it is ticked already.
func (b *Tab) Tick(selector string) *Tab {
	b.T.Helper()
	Run(b, chromedp.WaitVisible(chromedp.CSS(selector)))
	if b.Ticked(selector) {
		return b
	}
	return b.Click(selector)
}

// Choose picks the option of a list that has some text.
func (b *Tab) Choose(selector, text string) *Tab {
	b.T.Helper()
	const choose = `{
		const list = document.querySelector(%q);
		list.value = [...list.options].find(o => o.text.includes(%q)).value;
		list.dispatchEvent(new Event("input", {bubbles: true}));
		list.dispatchEvent(new Event("change", {bubbles: true}))
	}`
	Run(b, chromedp.Evaluate[bool](fmt.Sprintf(choose, selector, text)))
	return b
}

// SignIn signs in, and ends on the start page.
func (b *Tab) SignIn(name, password string) *Tab {
	b.T.Helper()
	b.Go("/sign-in").paste("[name=name]", name).paste("[name=password]", password)
	return b.Click("#sign-in").See("Sign out")
}

// Upload takes the wizard's first step.
func (b *Tab) Upload(path string) *Tab {
	b.T.Helper()
	Run(b, chromedp.SetUploadFiles(chromedp.ID("bundle"), []string{path}))
	return b.Click("#upload")
}

// Unlock takes the wizard's second step.
func (b *Tab) Unlock(passphrase string) *Tab {
	b.T.Helper()
	return b.See("Unlock the bundle").paste("#passphrase", passphrase).Click("#unlock")
}

// Apply confirms a plan and applies it.
func (b *Tab) Apply() *Tab {
	b.T.Helper()
	return b.Tick("#confirm").Click("#apply")
}

// Screenshot saves the page in the folder that TRANSPORT_TEST_SCREENSHOTS names, if any.
func (b *Tab) Screenshot(name string) {
	b.T.Helper()
	b.ScreenshotOfTop(name, math.MaxInt)
}

// ScreenshotOfTop is like Screenshot, but cuts the page off at a height in pixels.
func (b *Tab) ScreenshotOfTop(name string, height int) {
	b.T.Helper()
	folder := os.Getenv("TRANSPORT_TEST_SCREENSHOTS")
	if folder == "" {
		return
	}
	whole, err := png.Decode(bytes.NewReader(Run(b, chromedp.FullScreenshot(100))))
	Check(b.T, err)
	content, err := strconv.Atoi(b.Eval("document.body.scrollHeight"))
	Check(b.T, err)
	top := image.NewRGBA(image.Rect(0, 0, whole.Bounds().Dx(), min(height, content)))
	draw.Draw(top, top.Bounds(), whole, image.Point{}, draw.Src)
	var file bytes.Buffer
	Check(b.T, png.Encode(&file, top))
	Check(b.T, os.WriteFile(filepath.Join(folder, name+".png"), file.Bytes(), 0o600))
}
