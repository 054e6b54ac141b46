package conformance

import (
	"slices"
	"strings"

	"transport/internal/api"
	"transport/internal/entity"
	"transport/internal/plan"
)

func keyOfPath(path string) entity.Key { return entity.KeyOf(strings.Split(path, "/")...) }

// choose draws a run's choices as a user makes them, each from a preview with those made so far.
// It returns the preview of the final choices, which is nil if the bundle was refused.
func (h *drawnHistory) choose(r *drawnRun) *api.Plan {
	d := h.dice
	r.choices = plan.Choices{
		Version:          plan.ChoicesVersion,
		AllowDeletes:     !d.chance(10),
		OverwriteSecrets: d.chance(35),
	}
	if r.bundle != nil {
		r.choices.CreateMissing = !d.chance(10)
		r.choices.OnConflict = drawOne(d, "", "", plan.Overwrite, plan.Overwrite, plan.Skip)
		r.choices.OnDrift = drawOne(d, "", plan.Overwrite, plan.Skip)
	}
	preview := h.preview(r)
	if preview != nil && len(h.chooseMappings(r, preview))+len(h.chooseDecisions(r, preview)) > 0 {
		preview = h.preview(r)
	}
	if preview != nil && len(h.chooseValues(r, preview)) > 0 {
		preview = h.preview(r)
	}
	return preview
}

// chooseMappings mostly follows the source's renames, and now and then pairs two rows that each side lacks.
func (h *drawnHistory) chooseMappings(r *drawnRun, preview *api.Plan) []plan.MappingChoice {
	if r.bundle == nil {
		return nil
	}
	listed := map[string]bool{}
	for _, e := range preview.Entities {
		listed[e.Key.String()] = true
	}
	for _, m := range preview.Mappings {
		listed[m.From.String()] = true
	}
	chosen := pathRenames{}
	for _, path := range sortedKeys(r.bundle.rows) {
		table := h.schema.tableOf(path)
		if !listed[h.schema.entityOf(path)] || !r.catalog.covers(table.name) {
			continue
		}
		name := h.formerName(r.bundle, path)
		if r.before[chosen.follow(path)] == nil && name == "" && h.dice.chance(20) {
			name = table.rowName(h.dice.below(namesPerTable))
		}
		here := childPath(chosen.follow(parentPath(path)), name)
		if name != "" && r.before[here] != nil && !h.dice.chance(15) {
			chosen[path] = here
			r.choices.Map(plan.MappingChoice{Table: table.name, From: keyOfPath(path), To: keyOfPath(here)})
		}
	}
	return r.choices.Mappings
}

// formerName returns the name that a row had in the bundle which was imported last, if that is another.
func (h *drawnHistory) formerName(b *drawnBundle, path string) string {
	for _, earlier := range slices.Backward(h.imports) {
		if earlier.bundle == nil {
			continue
		}
		for _, former := range h.schema.pathsOf(earlier.bundle.rows, h.schema.tableOf(path)) {
			if earlier.bundle.rows[former]["id"] == b.rows[path]["id"] && lastName(former) != lastName(path) {
				return lastName(former)
			}
		}
		break
	}
	return ""
}

func (h *drawnHistory) chooseDecisions(r *drawnRun, preview *api.Plan) []plan.EntityChoice {
	for _, e := range preview.Entities {
		percent := 10
		if e.Action == plan.Blocked {
			percent = 45
		}
		if !h.dice.chance(percent) {
			continue
		}
		choice := plan.EntityChoice{Table: e.Table, Key: e.Key, Action: plan.Skip}
		if r.bundle != nil && h.dice.chance(35) {
			choice.Action = plan.Overwrite
		}
		r.choices.Decide(choice)
	}
	return r.choices.Entities
}

// chooseValues types values for new rows: most of those that are missing and needed, and a few others.
func (h *drawnHistory) chooseValues(r *drawnRun, preview *api.Plan) []plan.ValueChoice {
	var settable []api.Value
	for _, m := range preview.Mappings {
		settable = append(settable, m.Values...)
	}
	for _, e := range preview.Entities {
		settable = append(settable, e.Values...)
	}
	for _, v := range settable {
		columns := h.schema.tableOf(v.Table).columns
		at := slices.IndexFunc(columns, func(c drawnColumn) bool { return c.name == v.Column })
		if at < 0 {
			continue
		}
		column := columns[at]
		percent := 20
		if v.Value.IsZero() && !column.nullable {
			percent = 95
		}
		if !h.dice.chance(percent) {
			continue
		}
		value := column.value(h.dice.below(valuesPerColumn))
		setting := plan.Setting{Table: v.Table, Key: v.Key, Column: v.Column}
		if r.catalog.says("secret", column.String()) {
			r.choices.SetSecret(setting, plan.SecretText(value))
		} else {
			r.choices.SetValue(setting, entity.Part{Text: value})
		}
	}
	return r.choices.Values
}

// decisionFor returns what was chosen for one entity alone.
func (r *drawnRun) decisionFor(e api.Entity) plan.Decision {
	for _, choice := range r.choices.Entities {
		if choice.Key.Equal(e.Key) {
			return choice.Action
		}
	}
	return ""
}

// secretFor returns the secret that was typed for a row, or else the source's.
func (r *drawnRun) secretFor(w plannedWrite, column string) string {
	for _, choice := range r.choices.Values {
		typed, given := choice.Secrets[column]
		if given && w.Action == plan.Create && choice.Key.String() == w.inSource {
			return string(typed.Value)
		}
	}
	if r.bundle == nil && r.undone.catalog.says("secret", w.Table+"."+column) {
		return "no secret, since history keeps none"
	}
	if r.bundle == nil {
		// The column was marked after the import, so history has its value.
		return r.undone.before[w.path][column]
	}
	if !r.bundle.secrets && r.bundle.catalog.says("secret", w.Table+"."+column) {
		return "no secret, since the bundle has none"
	}
	return r.bundle.rows[w.inSource][column]
}
