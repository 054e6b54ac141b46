package match

import (
	"slices"
	"strings"

	"transport/internal/entity"
	"transport/internal/plan"
)

// identities has the rows of both sides that have an identity, by table.
type identities struct {
	incoming map[*entity.Table][]*entity.Row
	// here is by the identity as well.
	here map[identityIn][]*entity.Row
	// byScope sorts the rows of one identity further, once that is asked for.
	byScope map[identityIn]map[string][]*entity.Row
}

type identityIn struct {
	table *entity.Table
	value string
}

func identityOf(row *entity.Row) identityIn {
	value := row.Table.Fields[row.Table.IdentityField()].Type.Canonical(row.Identity())
	return identityIn{table: row.Table, value: value.String()}
}

func identityColumn(table *entity.Table) string { return table.Fields[table.IdentityField()].Name }

func newIdentities(incoming, here []*entity.Row) identities {
	all := identities{
		incoming: map[*entity.Table][]*entity.Row{},
		here:     map[identityIn][]*entity.Row{},
		byScope:  map[identityIn]map[string][]*entity.Row{},
	}
	for _, row := range incoming {
		if !row.Stub && !row.Table.Mapped && row.Identity() != nil {
			all.incoming[row.Table] = append(all.incoming[row.Table], row)
		}
	}
	for _, row := range here {
		if !row.Stub && !row.Hidden() && row.Identity() != nil {
			all.here[identityOf(row)] = append(all.here[identityOf(row)], row)
		}
	}
	return all
}

// HasOtherIdentity reports whether a target's row has an identity that an incoming row says is not its own.
func (r *Result) HasOtherIdentity(row, here *entity.Row) bool {
	if r.isUndo || here.Identity() == nil || row.Values.At(row.Table.IdentityField()).IsAbsent() {
		return false
	}
	return row.Identity() == nil || identityOf(row) != identityOf(here)
}

// claimByIdentity matches all of a table's rows that have the identity of one here. It comes before any of
// them is matched by key, since a renamed row leaves its old key to a new one.
func (m *matcher) claimByIdentity(table *entity.Table) {
	if table.IdentityField() < 0 {
		return
	}
	rows := m.identities.incoming[table]
	delete(m.identities.incoming, table)
	type scoped struct {
		identityIn
		scope string
	}
	first := map[scoped]*entity.Row{}
	for _, row := range rows {
		scope, known := m.scopeOf(row)
		if !known {
			m.waiting[row.N] = true
		}
		if m.Waiting(row) {
			continue
		}
		identity := scoped{identityIn: identityOf(row), scope: scope}
		if other := first[identity]; other != nil {
			m.unclaim(other)
			blocker := plan.RowsShareIdentity(m.SourceName(other), m.SourceName(row), identityColumn(table))
			m.wait(other, blocker)
			m.wait(row, blocker)
			continue
		}
		first[identity] = row
		if _, isMapped := m.choices.MappingOf[row]; !isMapped {
			m.claim(row, m.identifiedAs(row))
		}
	}
}

func (m *matcher) claim(row *entity.Row, identified []*entity.Row) {
	switch {
	case len(identified) > 1:
		m.waitForSharedIdentity(row, identified)
	case len(identified) == 1:
		here := identified[0]
		m.Matches[row.N] = here
		m.Identified[here] = true
		// Once its parents are matched, it may turn out to have kept its key.
		m.Renamed[here] = true
	}
}

func (m *matcher) unclaim(row *entity.Row) {
	delete(m.Identified, m.Match(row))
	delete(m.Renamed, m.Match(row))
	m.Matches[row.N] = nil
}

func (m *matcher) waitForSharedIdentity(row *entity.Row, here []*entity.Row) {
	m.wait(row, plan.IdentityFitsSeveralRows(m.SourceName(row), identityColumn(row.Table), here[0], here[1]))
}

// identifiedAs returns the rows that an incoming one could be by its identity. It leaves out any that the user
// has given to another row.
func (m *matcher) identifiedAs(row *entity.Row) []*entity.Row {
	return slices.DeleteFunc(m.holdersOfIdentity(row), func(here *entity.Row) bool { return m.Renamed[here] })
}

// holdersOfIdentity returns the target's rows that have an incoming row's identity under the same mapped rows.
func (m *matcher) holdersOfIdentity(row *entity.Row) []*entity.Row {
	if row.Identity() == nil || len(m.identities.here[identityOf(row)]) == 0 {
		return nil
	}
	identity := identityOf(row)
	if m.identities.byScope[identity] == nil {
		byScope := map[string][]*entity.Row{}
		for _, here := range m.identities.here[identity] {
			scope, _ := m.scopeOf(here)
			byScope[scope] = append(byScope[scope], here)
		}
		m.identities.byScope[identity] = byScope
	}
	scope, _ := m.scopeOf(row)
	return slices.Clone(m.identities.byScope[identity][scope])
}

// findIdentityHolders looks at each row that would get an identity which it does not have here.
func (m *matcher) findIdentityHolders() {
	if len(m.identities.here) == 0 || len(m.choices.MappingOf) == 0 {
		return
	}
	for _, row := range m.Incoming {
		if row.Stub || row.Table.Mapped || m.Waiting(row) {
			continue
		}
		if holders := m.holdersOfIdentity(row); !slices.Contains(holders, m.Match(row)) {
			for _, holder := range holders {
				m.IdentityHolders = append(m.IdentityHolders, Displacement{Row: row, Holder: holder})
			}
		}
	}
}

// scopeOf spells the mapped rows above a row of either side, and reports whether all of those are resolved.
func (m *matcher) scopeOf(row *entity.Row) (scope string, known bool) {
	known = true
	var mapped []string
	for _, above := range row.MappedAbove() {
		if m.IsIncoming(above) {
			m.match(above)
			known = known && !m.Waiting(above)
		}
		mapped = append(mapped, string(m.AppendRef(nil, above)))
	}
	slices.Sort(mapped)
	return strings.Join(slices.Compact(mapped), ""), known
}
