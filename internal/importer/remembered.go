package importer

import (
	"slices"

	"transport/internal/plan"
)

// warnOfUnusedMappings warns where a plan would create, or asks about, a row that an earlier import mapped.
// Creating it would point what refers to it away from the row that is in use.
func warnOfUnusedMappings(p *plan.Plan, choices plan.Choices, remembered []plan.MappingChoice) []string {
	if len(remembered) == 0 {
		return nil
	}
	earlier := map[string]plan.MappingChoice{}
	for _, m := range slices.Concat(remembered, choices.Mappings) {
		earlier[plan.FoldedName(m.Table, m.From)] = m
	}
	var unused []plan.MappingChoice
	for _, m := range p.Mappings {
		isOpen := m.Status == plan.Unresolved || m.Status == plan.Creating
		if choice := earlier[plan.FoldedName(m.Table, m.From)]; isOpen && choice.Remembered {
			unused = append(unused, choice)
		}
	}
	if unused == nil {
		return nil
	}
	return []string{plan.WasMappedBefore(unused[0], len(unused)-1)}
}
