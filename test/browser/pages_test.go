package browser

import (
	"testing"

	"github.com/chromedp/chromedp"

	"transport/internal/database"
	"transport/internal/importer"
	"transport/test/kit"
)

func TestALongApplyShowsProgressAndEndsWithoutItsTab(t *testing.T) {
	t.Parallel()
	staging, production, _ := demo(t)
	b := admin(production).Upload(kit.Write(t, "x.bundle", staging.Bundle("template:Chlorine*")))
	b.See("Check the bundle")
	b.Click("#unlock").See("needs to be mapped")
	b.Click("#continue").See("Review and apply")
	other := kit.NewTab(t, production.URL).SignIn("admin", kit.Password)
	// The apply cannot end while this transaction holds the write lock.
	kit.Check(t, production.DB.Write(t.Context(), func(*database.Tx) error {
		b.Apply().See("Applying to production")
		look(b, "progress")
		other.Go(b.Eval("location.pathname")).See("Applying to production")
		b.Close()
		return nil
	}))
	other.See("Applied to production", "1 created")
	kit.Equal(t, "open sessions", production.Open(), "0")
}

func TestAPlanThatCannotBeMadeIsExplainedAndTriedAgain(t *testing.T) {
	t.Parallel()
	staging, production, _ := demo(t)
	b := admin(production).Upload(kit.Write(t, "x.bundle", staging.Bundle("template:Pump"))).See("Check the bundle")
	production.Exec(`ALTER TABLE binding RENAME TO moved`)
	b.Click("#unlock").See("No plan could be made", `no table "binding"`)
	look(b, "no-plan")
	production.Exec(`ALTER TABLE moved RENAME TO binding`)
	b.Press("Try again").See("Map to production")
	b.Click("#continue").See("Review and apply")
	entityPage := b.Eval(`document.querySelector(".detail a").getAttribute("href")`)
	b.Go(entityPage).See("Review and apply", "lock_out")
	look(b, "entity")
}

func TestThePagesFitAPhone(t *testing.T) {
	t.Parallel()
	_, production, bundle := demo(t)
	b := admin(production)
	kit.Run(b, chromedp.EmulateViewport(390, 800))
	look(b, "phone-upload")
	b.Upload(bundle).Unlock(kit.Passphrase)
	mapDemo(b)
	look(b, "phone-map")
	b.Click("#continue").See("1 blocker")
	look(b, "phone-review")
	b.Go("/export")
	look(b, "phone-export")
}

func TestAFileIsDroppedAndOneTooLargeIsNotSent(t *testing.T) {
	t.Parallel()
	limited := kit.Options{Importer: func(c *importer.Config) { c.Limits.Bundle = 1 << 20 }}
	b := admin(kit.Plant(t, kit.SQLite).Serve(limited))
	// drop drops a file of some size on the page, and returns what the field then objects to.
	drop := func(size string) string {
		return b.Eval(`(files => {
			files.items.add(new File([new Uint8Array(` + size + `)], "x.bundle"));
			document.querySelector(".drop").dispatchEvent(new DragEvent("drop", {dataTransfer: files, bubbles: true}));
			return document.getElementById("bundle").validationMessage
		})(new DataTransfer())`)
	}
	kit.Has(t, drop("2 << 20"), "over the limit of 1 MiB")
	kit.Equal(t, "the message for a small file", drop("0"), "")
	b.Click("#upload").See("The file is empty")
}
