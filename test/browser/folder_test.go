package browser

import (
	"path/filepath"
	"testing"

	"transport/test/kit"
)

func TestAFolderThatWasEditedByHandIsPackedAndImportedInTheWizard(t *testing.T) {
	t.Parallel()
	staging, _ := kit.Demo(t)
	dir := kit.Unpack(t, staging.Bundle("template:Pump"))
	kit.EditFile(t, filepath.Join(dir, "template", "Pump.yaml"), "threshold: 7.1", "threshold: 8")

	target := staging.Serve(kit.Options{})
	b := admin(target).Upload(kit.Write(t, "packed.bundle", kit.Pack(t, dir)))
	b.See("Check the bundle", "As a folder, which records no time or author")
	look(b, "unlock-packed")
	b.Click("#unlock").See("Map to staging").Click("#continue").See("Review and apply")
	reportOf(b).See("As a folder, which records no time or author").Close()
	b.Raise().Apply().See("1 updated")
	target.Want(`SELECT threshold FROM template_alarm WHERE name = 'High vibration'`, "8")
}
