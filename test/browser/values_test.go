package browser

import (
	"testing"

	"transport/test/kit"
)

const analysersPassword = `SELECT COALESCE(password, 'none') FROM connection WHERE name = 'analyser'`

// untilKept waits until the server has all that was typed.
func untilKept(b *kit.Tab) {
	b.T.Helper()
	kit.Eventually(b.T, "the server has the edits", func() bool { return b.Eval("unsavedEdits().length") == "0" })
}

func TestASlipInASavedSecretsFieldKeepsIt(t *testing.T) {
	t.Parallel()
	production, _, b, _ := demoAtMap(t)
	untilKept(b.Type(passwordField, "typed-secret"))
	b.Reload().See("Yours, saved").Click(passwordField).Keys("x\b")
	reviewDemo(b)
	b.Tick("#allow-deletes").Apply().See("Applied to production")
	production.Want(analysersPassword, "typed-secret")
}

func TestASecretCanBeRemoved(t *testing.T) {
	t.Parallel()
	production, _, b, _ := demoAtMap(t)
	b.Type(passwordField, "typed-secret\r").See("Yours, saved")
	look(b, "map-secret")
	b.Press("Remove").See("Map to production")
	kit.Lacks(t, b.Text(), "Yours, saved")
	kit.Equal(t, "the field", b.Value(passwordField), "")
	reviewDemo(b)
	b.Tick("#allow-deletes").Apply().See("Applied to production")
	production.Want(analysersPassword, "none")
}

func TestApplyStopsForASecretThatAnotherTabHasChanged(t *testing.T) {
	t.Parallel()
	production, _, b, _ := demoAtMap(t)
	b.Type(passwordField, "first")
	reviewDemo(b)
	other := b.Sibling().Go("/import").See("Review and apply")
	untilKept(other.Type(passwordField, "second"))
	b.Raise().Tick("#allow-deletes").Apply().See("a secret has changed")
	kit.Equal(t, "the first tab's field", b.Value(passwordField), "")
	b.Click("#apply").See("Applied to production")
	production.Want(analysersPassword, "second")
}

func TestWithoutJavaScriptAValueCanBeTypedBackAfterADownload(t *testing.T) {
	t.Parallel()
	_, _, b, _ := demoAtMap(t)
	reviewDemo(b)
	goOnWithoutJavaScript(b)
	shown := b.Value(endpointField)
	b.Type(endpointField, "tcp://mistaken:502")
	_, file := b.Download(func() { b.Click("#choices") })
	kit.Has(t, string(file), "tcp://mistaken:502")
	b.Type(endpointField, shown).Click("#save-values").See("Yours, saved")
	kit.Equal(t, "the endpoint", b.Value(endpointField), shown)
}

func TestAValueThatDoesNotFitIsMarkedInItsField(t *testing.T) {
	t.Parallel()
	const (
		catalog = `{name: test, tables: {pump: {key: [name], local: [port]}}}`
		table   = `CREATE TABLE pump (id $ID, name $TEXT NOT NULL, port int)`
		port    = `[aria-label^="port"]`
	)
	source := kit.New(t, kit.SQLite, catalog, table, `INSERT INTO pump (name, port) VALUES ('P1', 502)`)
	target := kit.New(t, kit.SQLite, catalog, table)
	target.Exporter.Environment = "production"
	b := admin(target.Serve(kit.Options{}))
	review(b, source.Locked())
	b.Type(port, "five\r").See("1 blocker")
	kit.Has(t, b.Eval(`document.querySelector('`+port+`').closest("td").innerText`), "This value", "declared")
	look(b, "review-misfit")
	b.Type(port, "503\r").See("I have reviewed this plan")
	kit.Lacks(t, b.Text(), "This value")
}
