package real

import (
	"fmt"
	"testing"

	"transport/test/kit"
)

func TestNetBoxsInventoryArrivesIsUpdatedAndIsTakenBack(t *testing.T) {
	t.Parallel()
	a := setUp(t, "netbox")
	a.transport(a.staging, "catalog", "check", "--strict")
	empty := a.dump("")
	first := a.importBundle(a.export("--all", "--include-secrets"))
	kit.Has(t, a.judge(0), "faults=0 same=4956/4956")
	imported := a.dump("")

	a.sql(a.staging, `
		UPDATE dcim_site SET custom_field_data = '{"backup_site": 5}' WHERE id = 2;
		UPDATE circuits_circuittermination SET termination_id = 5, _site_id = 5
		WHERE id = (SELECT min(id) FROM circuits_circuittermination WHERE _site_id = 2);
		INSERT INTO dcim_region (name, slug, description, custom_field_data, parent_id, lft, rght, tree_id, level)
		VALUES ('Atlantis', 'atlantis', '', '{}', 1, 0, 0, 0, 0)`)
	a.judge(1)
	second := a.importBundle(a.export("--all"))
	kit.Equal(t, "what changes", fmt.Sprint(second.Summary.Create, second.Summary.Update), "1 2")
	kit.Has(t, a.judge(0), "faults=0 same=4957/4957")

	a.undo(second)
	kit.Same(t, "production after one undo", a.dump(""), imported)
	a.undo(first)
	kit.Same(t, "production after both", a.dump(""), empty)
}
