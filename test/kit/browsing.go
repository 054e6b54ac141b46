package kit

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

// This file has what a user does with the browser itself, and not with a page.

// Reload loads the page anew.
func (b *Tab) Reload() *Tab {
	b.T.Helper()
	Run(b, chromedp.Reload())
	return b
}

// StopLoading gives up on the page that is on its way.
func (b *Tab) StopLoading() *Tab {
	b.T.Helper()
	return b.call(func(ctx context.Context) error {
		_, err := chromedp.Call(ctx, page.StopLoading, struct{}{})
		return err
	})
}

// Raise brings the tab to the front, where alone it takes clicks promptly.
func (b *Tab) Raise() *Tab {
	b.T.Helper()
	return b.call(func(ctx context.Context) error {
		_, err := chromedp.Call(ctx, page.BringToFront, struct{}{})
		return err
	})
}

// WithoutJavaScript turns scripts off for the pages that follow.
func (b *Tab) WithoutJavaScript() *Tab {
	b.T.Helper()
	return b.call(func(ctx context.Context) error {
		disabled := emulation.SetScriptExecutionDisabledParams{Value: true}
		_, err := chromedp.Call(ctx, emulation.SetScriptExecutionDisabled, disabled)
		return err
	})
}

func (b *Tab) call(command func(context.Context) error) *Tab {
	b.T.Helper()
	Run(b, chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error { return command(ctx) }))
	return b
}

// Keys types into whatever has the focus.
func (b *Tab) Keys(text string) *Tab {
	b.T.Helper()
	Run(b, chromedp.KeyEvent(text))
	return b
}

// Download runs act, and returns the file that the browser then saves.
func (b *Tab) Download(act func()) (name string, content []byte) {
	b.T.Helper()
	folder := b.T.TempDir()
	_, err := chromedp.CallBrowser(b.Ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior:         browser.SetDownloadBehaviorBehaviorAllow,
		DownloadPath:     folder,
		BrowserContextID: chromedp.FromContext(b.Ctx).BrowserContextID,
	})
	Check(b.T, err)
	act()
	Eventually(b.T, "a file is downloaded", func() bool {
		files, err := os.ReadDir(folder)
		Check(b.T, err)
		if len(files) != 1 {
			return false
		}
		name = files[0].Name()
		isUnfinished := strings.HasSuffix(name, ".crdownload") || strings.HasPrefix(name, ".")
		// Chromium reserves the name with an empty file, before it moves the finished one there.
		info, err := files[0].Info()
		return !isUnfinished && err == nil && info.Size() > 0
	})
	return name, Read(b.T, filepath.Join(folder, name))
}
