package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"transport/internal/fault"
	"transport/test/kit"
)

// plantTables are in an order in which they can be emptied.
var plantTables = strings.Fields(`
	binding attribute_override instance
	template_part template_script template_alarm template_attribute template
	notification_recipient notification_list shared_script area connection site`)

// byName reads a plant through joins, so that no id is part of the result.
var byName = []string{
	`SELECT 'area', s.name, p.name, a.name
		FROM area a
		JOIN site s ON s.id = a.site_id
		LEFT JOIN area p ON p.id = a.parent_id`,
	`SELECT 'script', name, code FROM shared_script`,
	`SELECT 'template', t.name, p.name, t.description
		FROM template t
		LEFT JOIN template p ON p.id = t.parent_id`,
	`SELECT 'attribute', t.name, a.name, a.default_value
		FROM template_attribute a
		JOIN template t ON t.id = a.template_id`,
	`SELECT 'alarm', t.name, l.name, o.name, a.name, l.threshold
		FROM template_alarm l
		JOIN template t ON t.id = l.template_id
		JOIN template_attribute a ON a.id = l.attribute_id
		JOIN template o ON o.id = a.template_id`,
	`SELECT 'part', t.name, p.name, o.name
		FROM template_part p
		JOIN template t ON t.id = p.template_id
		JOIN template o ON o.id = p.part_template_id`,
	`SELECT 'instance', s.name, i.name, t.name, a.name
		FROM instance i
		JOIN site s ON s.id = i.site_id
		JOIN template t ON t.id = i.template_id
		LEFT JOIN area a ON a.id = i.area_id`,
	`SELECT 'binding', s.name, i.name, t.name, a.name, cs.name, c.name, b.address
		FROM binding b
		JOIN instance i ON i.id = b.instance_id
		JOIN site s ON s.id = i.site_id
		JOIN template_attribute a ON a.id = b.attribute_id
		JOIN template t ON t.id = a.template_id
		JOIN connection c ON c.id = b.connection_id
		JOIN site cs ON cs.id = c.site_id`,
}

// named returns the rows of every query of [byName].
func named(e *kit.Env) (all []string) {
	for _, query := range byName {
		all = append(all, e.Rows(query)...)
	}
	return all
}

// drawPlant replaces an environment's plant. Names come from a few, so that two plants overlap.
func drawPlant(t *rapid.T, e *kit.Env, everyEntity bool) {
	e.Exec(`UPDATE template SET parent_id = NULL`)
	for _, table := range slices.Concat(plantTables, []string{"transport_fingerprint"}) {
		// The error is ignored because transport_fingerprint exists only after an import.
		_ = e.DB.Run(t.Context(), "DELETE FROM "+table)
	}
	some := func(label string, least int) []string {
		names := rapid.SampledFrom([]string{"a", "b/c", "Ж'\"="})
		return rapid.SliceOfNDistinct(names, least, 3, rapid.ID).Draw(t, label)
	}
	var least int
	if everyEntity {
		least = 3
	}
	text := rapid.SampledFrom([]string{"x", "x ", "line\r\nline", "💧", "0.995"})
	// add inserts a row and returns its id.
	add := func(table, columns string, values ...string) string {
		e.Exec(fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", table, columns, strings.Join(values, ", ")))
		return e.Rows("SELECT MAX(id) FROM " + table)[0]
	}
	quoted := func(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }
	pick := func(ids ...string) string { return rapid.SampledFrom(ids).Draw(t, "reference") }

	var templates, attributes, connections []string
	for _, name := range some("scripts", least) {
		add("shared_script", "name, code", quoted(name), quoted(text.Draw(t, "code")))
	}
	for _, name := range some("templates", max(least, 1)) {
		id := add("template", "name, description", quoted(name), pick("NULL", quoted(text.Draw(t, "description"))))
		templates = append(templates, id)
		for _, name := range some("attributes", 1) {
			attribute := add("template_attribute", "template_id, name, data_type, default_value",
				id, quoted(name), "'float'", quoted(text.Draw(t, "default")))
			attributes = append(attributes, attribute)
		}
	}
	for _, id := range templates {
		parent := pick(append([]string{"NULL"}, templates...)...)
		e.Exec("UPDATE template SET parent_id = " + parent + " WHERE id = " + id)
		for _, name := range some("alarms", 0) {
			add("template_alarm", "template_id, name, attribute_id, comparison, threshold, priority",
				id, quoted(name), pick(attributes...), "'>'", pick("0.995", "-3", "1e20"), "1")
		}
		for _, name := range some("parts", 0) {
			add("template_part", "template_id, name, part_template_id", id, quoted(name), pick(templates...))
		}
	}
	for _, name := range rapid.Permutation([]string{"North", "South"}).Draw(t, "sites") {
		site := add("site", "name", quoted(name))
		connection := add("connection", "site_id, name, protocol, endpoint", site, "'plc'", "'p'", "'e'")
		connections = append(connections, connection)
		top := add("area", "site_id, name", site, "'top'")
		areas := []string{"NULL", top, add("area", "site_id, parent_id, name", site, top, "'low'")}
		for _, name := range some("instances", least) {
			id := add("instance", "site_id, name, template_id, area_id",
				site, quoted(name), pick(templates...), pick(areas...))
			bound := rapid.SliceOfNDistinct(rapid.SampledFrom(attributes), 0, 3, rapid.ID).Draw(t, "bound")
			for _, attribute := range bound {
				add("binding", "instance_id, attribute_id, connection_id, address",
					id, attribute, pick(connections...), quoted(text.Draw(t, "address")))
			}
		}
	}
}

// seeded runs a property from a fixed seed, unless -rapid.seed gives another.
func seeded(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	rapid.Check(t, property)
}

func TestAnyPlantArrivesEqualAndAnUndoRestoresTheTarget(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source := kit.Plant(t, kit.SQLite)
		target := kit.Plant(t, d)
		seeded(t, func(draw *rapid.T) {
			// The source has every entity that the target may have, so the two end up equal.
			drawPlant(draw, source, true)
			drawPlant(draw, target, false)
			before := target.Dump()
			p := target.Import(source.Bundle(), "allow_deletes: true")
			kit.Same(t, "the entities after the import", named(target), named(source))
			target.Undo(p.ImportID)
			kit.Same(t, "the rows after the undo", target.Dump(), before)
		})
	})
}

func TestAnyPartOfAPlantIsAppliedOrBlockedAndNeverFails(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source := kit.Plant(t, d)
		target := kit.Plant(t, kit.SQLite)
		applied := 0
		seeded(t, func(draw *rapid.T) {
			drawPlant(draw, source, true)
			drawPlant(draw, target, false)
			selections := rapid.SampledFrom([]string{"template:a", "instance:North/*", "instance:*/a"})
			data := source.Bundle(selections.Draw(draw, "selection"))
			decision := rapid.SampledFrom([]string{"skip", "overwrite"}).Draw(draw, "decision")
			choices := "allow_deletes: true\non_conflict: " + decision
			before := target.Dump()
			if len(target.Preview(data, choices).Blockers) > 0 {
				_, err := target.Try(data, choices)
				kit.Fault(t, err, fault.PlanBlocked)
			} else {
				applied++
				target.Undo(target.Import(data, choices).ImportID)
			}
			kit.Same(t, "the target", target.Dump(), before)
		})
		kit.Equal(t, "some were applied", applied > 0, true)
	})
}
