package browser

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"transport/internal/bundle"
	"transport/test/kit"
)

// exportTab is a tab on the export page. Its link to the server can be stalled, and its server restarted.
type exportTab struct {
	*kit.Tab
	server    *kit.Server
	downloads string
	link      *kit.Link
}

func openExport(s *kit.Server) exportTab {
	s.T.Helper()
	e := exportTab{server: s, downloads: s.T.TempDir(), link: kit.NewLink(s.T, s.URL)}
	e.Tab = kit.NewTab(s.T, e.link.URL).SignIn("admin", kit.Password)
	_, err := chromedp.CallBrowser(e.Ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior:         browser.SetDownloadBehaviorBehaviorAllow,
		DownloadPath:     e.downloads,
		BrowserContextID: chromedp.FromContext(e.Ctx).BrowserContextID,
	})
	kit.Check(s.T, err)
	e.Go("/export").See("Nothing is ticked yet")
	return e
}

func openDemoExport(t *testing.T) exportTab {
	t.Helper()
	staging, _ := kit.Demo(t)
	return openExport(staging.Serve(kit.Options{}))
}

func (e exportTab) secondTab() exportTab {
	e.Tab = e.Sibling().Go("/export")
	return e
}

// stall lets no answer through until act has returned.
func (e exportTab) stall(act func()) {
	e.link.Hold(act)
	e.link.Release()
}

func (e exportTab) restartServer() { e.link.LeadTo(e.server.Serve(kit.Options{}).URL) }

// button presses the button or the box that has a label for screen readers.
func (e exportTab) button(label string) *kit.Tab {
	e.T.Helper()
	return e.Click(fmt.Sprintf("[aria-label=%q]", label))
}

func (e exportTab) passphrase() string {
	return e.Eval(`document.getElementById("generated").innerText`)
}

// ticked lists the entities whose boxes are ticked on the open page.
func (e exportTab) ticked() string {
	return e.Eval(`[...document.querySelectorAll("#page :checked")].map(box => box.labels[0].innerText.trim())`)
}

// downloaded waits for a bundle, and takes it out of the folder of downloads.
func (e exportTab) downloaded() []byte {
	e.T.Helper()
	var files []string
	kit.Eventually(e.T, "a bundle is downloaded", func() bool {
		files, _ = filepath.Glob(filepath.Join(e.downloads, "*.bundle")) // The pattern is well formed.
		return len(files) > 0
	})
	kit.Equal(e.T, "downloads", len(files), 1)
	data := kit.Read(e.T, files[0])
	kit.Check(e.T, os.Remove(files[0]))
	return data
}

// selectedIn opens the downloaded bundle, and returns the keys of its selected entities.
func (e exportTab) selectedIn(passphrase string) (keys []string) {
	e.T.Helper()
	file, err := bundle.Read(bytes.NewReader(e.downloaded()), bundle.DefaultLimits)
	kit.Check(e.T, err)
	content, err := file.Unlock(passphrase)
	kit.Check(e.T, err)
	for _, entity := range content.Entities {
		if entity.Selected {
			keys = append(keys, entity.Key().Readable())
		}
	}
	return keys
}

func (e exportTab) wantBundle(passphrase string, selected ...string) {
	e.T.Helper()
	kit.Same(e.T, "the bundle's selected entities", e.selectedIn(passphrase), selected)
}

func (e exportTab) wantAudited(exports int) {
	e.T.Helper()
	audited := e.server.Rows(`SELECT id FROM transport_audit WHERE event = 'export'`)
	kit.Equal(e.T, "audited exports", len(audited), exports)
}
