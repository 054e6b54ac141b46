package match

import (
	"transport/internal/entity"
	"transport/internal/plan"
)

// matchMapped resolves a row of a mapped table. It waits unless it is resolved.
func (m *matcher) matchMapped(row *entity.Row) {
	parentWaits := m.Waiting(row)
	var sameKey slot
	if !parentWaits {
		sameKey = *m.slots.of(row)
	}
	mapping := &plan.Mapping{
		Table:     row.Table.Name,
		From:      m.SourceKey(row),
		Creatable: !row.Stub,
		Exists:    sameKey.holder != nil,
		Row:       row,
	}
	mapping.Status, m.Matches[row.N] = m.resolve(row, sameKey, parentWaits)
	if here := m.Match(row); here != nil {
		mapping.To = here.Key()
	}
	m.waiting[row.N] = !mapping.Resolved()
	m.MappingOf[row] = mapping
}

// resolve tries the user's choice first, then the row with the same identity, then that with the same key,
// then creating the row.
func (m *matcher) resolve(row *entity.Row, sameKey slot, parentWaits bool) (plan.MappingStatus, *entity.Row) {
	choice := m.choices.MappingOf[row]
	chosen := m.chosenRows(row, choice)
	var identified []*entity.Row
	if len(chosen) == 0 && !parentWaits {
		identified = m.identifiedAs(row)
	}
	switch {
	case len(chosen) == 1 && choice.Remembered:
		return plan.Remembered, chosen[0]
	case len(chosen) == 1:
		return plan.Chosen, chosen[0]
	case len(chosen) > 1:
		m.waitAsAmbiguous(row, chosen[0], chosen[1])
	case choice.To != nil && !choice.Remembered && !choice.Picked:
		m.wait(row, plan.MappedToMissingRow(m.SourceName(row), choice.To))
	case parentWaits:
		return plan.Waiting, nil
	case len(identified) > 1:
		m.waitForSharedIdentity(row, identified)
	case len(identified) == 1:
		return plan.Matched, identified[0]
	case sameKey.twin != nil:
		m.waitAsAmbiguous(row, sameKey.twin, sameKey.holder)
	case sameKey.holder != nil && m.HasOtherIdentity(row, sameKey.holder):
		m.wait(row, plan.MappedRowHasOtherIdentity(m.SourceName(row), identityColumn(row.Table)))
	case sameKey.holder != nil:
		return plan.Matched, sameKey.holder
	case row.Stub:
		m.wait(row, plan.MappedRowIsNowhere(m.SourceName(row)))
	case choice.Create || m.choices.CreateMissing:
		m.land(row)
		return plan.Creating, nil
	default:
		m.wait(row, plan.MappedRowHasNoMatch(m.SourceName(row)))
	}
	return plan.Unresolved, nil
}

// chosenRows returns the target's rows that a choice names. A picked or remembered choice names
// none once the row's parent has been mapped away from it.
func (m *matcher) chosenRows(row *entity.Row, choice plan.MappingChoice) []*entity.Row {
	if choice.To == nil {
		return nil
	}
	found := m.byTargetKey.Find(row.Table, choice.To)
	followsParent := choice.Picked || choice.Remembered && m.hasNewParent(row)
	if len(found) == 1 && followsParent && !m.SameParents(row, found[0]) {
		return nil
	}
	return found
}

// hasNewParent reports whether a row's key refers to a row that has no match, or that the user
// has mapped in this import.
func (m *matcher) hasNewParent(row *entity.Row) bool {
	for edge := range row.KeyEdges() {
		parent := edge.To
		if parent == nil {
			continue
		}
		if m.Match(parent) == nil || parent.Table.Mapped && m.MappingOf[parent].Status == plan.Chosen {
			return true
		}
	}
	return false
}
