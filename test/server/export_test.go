package server

import (
	"bytes"
	"encoding/base64"
	"io"
	"net/http"
	"strings"
	"testing"

	"transport/internal/api"
	"transport/internal/bundle"
	"transport/internal/exportdraft"
	"transport/internal/fault"
	"transport/test/kit"
)

const auditedExports = `SELECT actor FROM transport_audit WHERE event = 'export'`

// submitExport posts the form of an export page with a table ticked, and with more names and values.
func submitExport(c *kit.Client, page kit.Answer, table string, pairs ...string) kit.Answer {
	c.T.Helper()
	for _, name := range []string{"draft", "shown", "revision", "generated", "typed"} {
		pairs = append(pairs, name, page.Find(`name="`+name+`" value="([^"]*)"`))
	}
	return c.Post("/export", append(pairs, exportdraft.WholeTable(table).Name(), "on")...)
}

func wantToOpen(t *testing.T, file kit.Answer, passphrase string) *bundle.Content {
	t.Helper()
	kit.Has(t, file.Want(http.StatusOK).Header.Get("Content-Disposition"), "attachment", ".bundle")
	read, err := bundle.Read(bytes.NewReader([]byte(file.Body)), bundle.DefaultLimits)
	kit.Check(t, err)
	content, err := read.Unlock(passphrase)
	kit.Check(t, err)
	return content
}

func TestAFormWithTheWholeSelectionGetsItsBundleAtOnce(t *testing.T) {
	t.Parallel()
	s := source(t).Serve(kit.Options{})
	c := s.SignIn("admin")
	generated := c.Get("/export").Find(`name="generated" value="([^"]*)"`)
	download := func(pairs ...string) kit.Answer {
		pick := base64.RawURLEncoding.EncodeToString([]byte("external_system:*"))
		return c.Post("/export", append(pairs, "pick", pick, "generated", generated, "download", "yes")...)
	}
	download("lock", "own", "passphrase", kit.Passphrase, "again", "x").Want(http.StatusBadRequest, "differ")
	download("passphrase", kit.Passphrase).Want(http.StatusBadRequest, "You typed a passphrase")
	c.Post("/export", "download", "yes").Want(http.StatusBadRequest, "Nothing is ticked")
	s.Want(auditedExports)

	kit.Equal(t, "secrets", wantToOpen(t, download("secrets", "on"), generated).Manifest.Secrets, true)
	own := download("lock", "own", "passphrase", kit.Passphrase, "again", kit.Passphrase)
	kit.Equal(t, "entities", len(wantToOpen(t, own, kit.Passphrase).Entities), 1)
	s.Want(auditedExports, "admin", "admin")
}

func TestABundleThatIsHeldBackForItsSizeIsNotAudited(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.Exec(`INSERT INTO shared_script (name, code) VALUES ('huge', hex(zeroblob(33 << 20)))`)
	c := s.SignIn("admin")
	page := submitExport(c, c.Get("/export?table=site"), "shared_script", "download", "yes")
	page.Want(http.StatusRequestEntityTooLarge, "The bundle is large", "Download it anyway")
	s.Want(auditedExports)
	submitExport(c, page, "shared_script", "download", "anyway").Want(http.StatusOK, "Exported 1 selected entity")
	s.Want(auditedExports, "admin")
}

func TestNoBundleIsHandedOutThatCouldNotBeAudited(t *testing.T) {
	t.Parallel()
	s := source(t).Serve(kit.Options{})
	c, token := s.SignIn("admin"), s.Token("admin")
	s.Exec(`ALTER TABLE transport_audit RENAME TO moved`)
	page := submitExport(c, c.Get("/export"), "external_system", "download", "yes")
	kit.Lacks(t, page.Want(http.StatusInternalServerError).Body, "/export/bundle")
	body := strings.NewReader(`{"all": true, "no_encrypt": true}`)
	refused(t, token.Do(http.MethodPost, "/api/v1/export", "application/json", body), fault.Internal)
}

func TestAHeldBundleIsForItsOwnBrowserAndNotForLong(t *testing.T) {
	t.Parallel()
	s := source(t).Serve(kit.Options{})
	c := s.SignIn("admin")
	page := submitExport(c, c.Get("/export"), "external_system", "download", "yes")
	address := page.Find(`id="fetch" href="([^"]*)"`)
	kit.Equal(t, "the header that starts the download", page.Header.Get("Refresh"), "0; url="+address)
	s.SignIn("admin").Get(address).Want(http.StatusNotFound)
	wantToOpen(t, c.Get(address), page.Find(`name="generated" value="([^"]*)"`))
	kit.Equal(t, "the header once it is fetched", c.Get("/export").Header.Get("Refresh"), "")

	s.Clock.Pass(exportdraft.HoldTime)
	gone := c.Get(address).Want(http.StatusNotFound, "download a new one")
	kit.Equal(t, "the refusal is saved as", gone.Header.Get("Content-Disposition"), "")
	s.Want(auditedExports, "admin")
}

func TestAnExportDraftThatIsNotUsedExpiresAndThePageSaysSo(t *testing.T) {
	t.Parallel()
	s := source(t).Serve(kit.Options{})
	c := s.SignIn("admin")
	submitExport(c, c.Get("/export"), "external_system").Want(http.StatusOK, "1 selected entity")
	s.Clock.Pass(exportdraft.Lifetime)
	c.SignIn("admin", kit.Password)
	c.Get("/export").Want(http.StatusOK, "no longer has your earlier selection", "Nothing is ticked yet")
	kit.Lacks(t, c.Get("/export").Body, "no longer has")
}

func TestAFormFromBeforeStartingAgainChangesNothing(t *testing.T) {
	t.Parallel()
	c := source(t).Serve(kit.Options{}).SignIn("admin")
	old := c.Get("/export")
	submitExport(c, old, "external_system", "do", "reset").Want(http.StatusOK, "Nothing is ticked yet")
	submitExport(c, old, "external_system", "download", "yes").
		Want(http.StatusConflict, "was started again", "Nothing is ticked yet")
}

func TestAPassphraseTypedInAnotherTabIsNotUsedUnseen(t *testing.T) {
	t.Parallel()
	c := source(t).Serve(kit.Options{}).SignIn("admin")
	submit := func(page kit.Answer, pairs ...string) kit.Answer {
		return submitExport(c, page, "external_system", append(pairs, "lock", "own")...)
	}
	mine := submit(c.Get("/export"), "passphrase", kit.Passphrase, "again", kit.Passphrase)
	const other = "typed in another tab"
	c.Post("/export/keep?draft="+mine.Find(`name="draft" value="(\w+)"`), "passphrase", other, "again", other).
		Want(http.StatusNoContent)
	submit(mine, "download", "yes").Want(http.StatusConflict, "the passphrase has changed")
}

func TestAKeyThatIsTypedAsAPageShowsItIsAnsweredWithItsTypedForm(t *testing.T) {
	t.Parallel()
	staging, _ := kit.Demo(t)
	selection := api.Export{Select: []string{"area:Test bench/Process/Inlet"}, NoEncrypt: true}
	_, err := staging.Exporter.Export(t.Context(), io.Discard, selection.Request("test"))
	kit.Fault(t, err, fault.NotFound)
	kit.Has(t, err.Error(), `“area:Test bench/Test bench/\N/Process/Inlet”`)
}

func TestRowsThatShareAKeyShareABox(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.Exec(`
		INSERT INTO site (id, name) VALUES (1, 'North');
		INSERT INTO area (site_id, name) VALUES (1, 'Inlet'), (1, 'Inlet')`)
	c := s.SignIn("admin")
	page := submitExport(c, c.Get("/export"), "area").Want(http.StatusOK, "shared by several rows", "occurs 2 times")
	kit.Equal(t, "boxes", strings.Count(page.Body, `type="checkbox" name="one.`), 1)
	kit.Equal(t, "buttons", strings.Count(page.Body, `aria-label="Untick area North/Inlet"`), 1)
}
