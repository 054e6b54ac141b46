package kit

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// unwantedFeatures begin with the two that chromedp turns off. The others would start a process for the address
// bar of each new window and a spare one for its next page, which costs more than most tests do.
const unwantedFeatures = "Translate,BlinkGenPropertyTrees," +
	"WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,SpareRendererForSitePerProcess"

// browserOf returns the browser that a test has to itself until it ends, since a browser has only one focus.
// A later test then takes it over, which saves starting another.
func browserOf(t testing.TB) context.Context {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if browser, has := shared.browsers[t]; has {
		return browser
	}
	if len(shared.idleBrowsers) == 0 {
		shared.idleBrowsers = append(shared.idleBrowsers, startChromium(t))
	}
	browser := shared.idleBrowsers[0]
	shared.idleBrowsers = shared.idleBrowsers[1:]
	if shared.browsers == nil {
		shared.browsers = map[testing.TB]context.Context{}
	}
	shared.browsers[t] = browser
	t.Cleanup(func() {
		shared.Lock()
		defer shared.Unlock()
		delete(shared.browsers, t)
		shared.idleBrowsers = append(shared.idleBrowsers, browser)
	})
	return browser
}

// startChromium starts a browser that runs until the package's tests have ended. The caller holds the lock of shared.
func startChromium(t testing.TB) context.Context {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(Program(t, "chromium")),
		chromedp.DisableGPU,
		chromedp.IgnoreCertErrors,
		chromedp.WindowSize(1200, 900),
		chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("disable-features", unwantedFeatures),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP "+Host+" 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	browser, quit := chromedp.NewContext(allocator)
	shared.cleanup = append(shared.cleanup, quit, stop)
	Check(t, chromedp.Do(browser))
	return browser
}
