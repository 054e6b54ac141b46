package plan_test

import (
	"testing"

	"transport/internal/entity"
	"transport/internal/plan"
	"transport/test/plantest"
)

func TestABlockersRemediesAreWordedAsOneSentence(t *testing.T) {
	unmapped := plan.MappedRowHasNoMatch(plan.Name{Table: "site", Key: entity.KeyOf("A (--map)")})
	plantest.Same(t, []string{
		plan.DriftIsUndecided(plan.Name{Table: "kind", Key: entity.KeyOf("Pump")}, 3).Message(),
		plan.SourceLacksColumn("kind", "size").Message(),
		unmapped.Message(),
		unmapped.MessageWith(map[plan.RemedyKind]string{plan.CreateRow: "--create-missing"}),
	}, []string{
		"kind “Pump” was changed here since import 3. Decide whether to overwrite or skip it.",
		"New rows need a value for kind.size, which the bundle lacks. Give the column a default, " +
			"supply the values, or add the column in the source and export again.",
		"site “A (--map)” has no match here. Map it to an existing row, or create it.",
		"site “A (--map)” has no match here. Map it to an existing row, or create it (--create-missing).",
	})
}
