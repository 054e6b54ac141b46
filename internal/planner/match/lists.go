package match

import (
	"slices"
	"strconv"

	"transport/internal/entity"
)

// lists is what pairing the rows of lists remembers.
type lists struct {
	paired map[list]bool
	// order has the lists in the order in which they were paired.
	order []list
	// sourceTables gives the source's table for each that has incoming rows.
	sourceTables map[*entity.Table]*entity.Table
}

// list is the rows that one incoming owner has in one table.
type list struct {
	owner *entity.Row
	table *entity.Table
}

func rowsIn(owner *entity.Row, table *entity.Table) (rows []*entity.Row) {
	if owner == nil {
		return nil
	}
	for _, row := range owner.Owned {
		if row.Table == table {
			rows = append(rows, row)
		}
	}
	return rows
}

// likeness is one way in which two rows of a list can be alike.
type likeness struct {
	// of spells a row so that rows which are alike have one spelling. The empty one is like no other.
	of func(row *entity.Row) string
	// inGap asks that the two follow the same paired row.
	inGap bool
	// balanced asks that both sides have as many such rows. Otherwise the first ones are paired.
	balanced bool
	// single asks that each side has only one such row.
	single bool
	// inStep asks of all such rows, taken in their order, that each follows the same paired row as its partner.
	inStep bool
	// detail tells rows that are alike apart. They are paired only if it finds a partner for each on the shorter side.
	detail func(row *entity.Row) string
	// sure says of a number of rows that are alike whether their content tells which is which.
	sure func(alike int) bool
}

// pairList matches all rows of a list with those that its owner has here: by content first, then by place.
func (m *matcher) pairList(owner *entity.Row, table *entity.Table) {
	in := list{owner: owner, table: table}
	if m.lists.paired[in] {
		return
	}
	if m.lists.paired == nil {
		m.lists.paired = map[list]bool{}
	}
	m.lists.paired[in] = true
	m.lists.order = append(m.lists.order, in)
	p := listPairing{matcher: m, incoming: rowsIn(owner, table), here: rowsIn(m.Match(owner), table)}
	p.taken = map[*entity.Row]bool{}
	for _, here := range p.here {
		// The user or an identity has claimed it.
		p.taken[here] = m.Renamed[here]
	}
	for _, row := range p.incoming {
		if m.IsPinned(row) {
			p.taken[m.Match(row)] = true
		}
	}
	for _, likeness := range p.likenesses(table) {
		p.pairBy(likeness)
	}
}

// likenesses returns them from the surest to the least sure.
func (p *listPairing) likenesses(table *entity.Table) []likeness {
	always, never := func(int) bool { return true }, func(int) bool { return false }
	place := func(row *entity.Row) string { return strconv.Itoa(int(row.Place)) }
	if p.isUndo && !p.sourceTable(table).HasNewPlaces {
		// The import's renames have claimed the rows that moved.
		return []likeness{{of: place, sure: always}}
	}
	if p.IsPinned(p.incoming[0]) {
		// A merge has paired all that it could. History would take a new row for the old one in its place anyway.
		return []likeness{{of: place, sure: never}}
	}
	own, deep := remembering(p.ownContent), remembering(p.deepContent)
	// Any other record's rows bring the ids that they had.
	id := func(row *entity.Row) string {
		at := p.Catalog.Tables[table.Index].Identity[0]
		if at < len(table.Fields) || !row.Brings(at) {
			return ""
		}
		return string(row.Values.At(at))
	}
	idAndContent := func(row *entity.Row) string {
		if id(row) == "" {
			return ""
		}
		return own(row) + id(row)
	}
	gapAndOrder := func(row *entity.Row) string { return p.gapOf(row) + " " + p.orderOf(row) }
	return []likeness{
		{of: idAndContent, sure: always},
		// Both sides have the same number of rows like these, alike in all that they own too.
		{of: deep, balanced: true, single: true, sure: always},
		{of: deep, balanced: true, inStep: true, sure: always},
		// Other rows have moved around these, and nothing but their secrets can tell whether they moved along.
		{of: deep, balanced: true, detail: p.secretsOf, sure: always},
		{of: deep, balanced: true, sure: never},
		// Only what these own has changed.
		{of: own, balanced: true, sure: func(alike int) bool { return alike == 1 }},
		{of: id, sure: always},
		// One side has more equal rows than the other, so these choose which of them stay.
		{of: deep, detail: p.secretsOf, sure: always},
		{of: deep, detail: gapAndOrder, sure: never},
		{of: deep, detail: p.gapOf, sure: never},
		{of: deep, detail: p.orderOf, sure: never},
		{of: deep, inGap: true, sure: never},
		{of: deep, sure: never},
		{of: own, inGap: true, sure: never},
		{of: own, sure: never},
		// A row that is added or removed further up changes the number of an edited row, but not its neighbour.
		{of: func(*entity.Row) string { return "any" }, inGap: true, balanced: true, sure: never},
		{of: place, sure: never},
	}
}

func remembering(spell func(*entity.Row) string) func(*entity.Row) string {
	known := map[*entity.Row]string{}
	return func(row *entity.Row) string {
		if known[row] == "" {
			known[row] = spell(row)
		}
		return known[row]
	}
}

// listPairing is the state of pairing one list.
type listPairing struct {
	*matcher
	incoming, here []*entity.Row
	// taken is set for the target's rows that are paired.
	taken map[*entity.Row]bool
	// after gives each open row of either side the paired row of the target that it follows, if there is one.
	after map[*entity.Row]*entity.Row
}

// gapOf spells the paired row that an open row follows.
func (p *listPairing) gapOf(row *entity.Row) string {
	if p.after[row] == nil {
		return "top"
	}
	return strconv.Itoa(int(p.after[row].N))
}

func (p *listPairing) inSameGap(row, here *entity.Row) bool { return p.after[row] == p.after[here] }

// alike names rows that are alike. After is the paired row of the target that they follow, where that counts.
type alike struct {
	spelling string
	after    *entity.Row
}

func (p *listPairing) pairBy(how likeness) {
	isOpen := func(row *entity.Row) bool { return p.Match(row) == nil && !p.Waiting(row) }
	isOpenHere := func(here *entity.Row) bool { return !p.taken[here] }
	if !slices.ContainsFunc(p.incoming, isOpen) || !slices.ContainsFunc(p.here, isOpenHere) {
		return
	}
	p.after = map[*entity.Row]*entity.Row{}
	here := p.group(p.here, isOpenHere, how)
	for kind, rows := range p.group(p.incoming, isOpen, how) {
		isSure, partners := how.sure(len(rows)), here[kind]
		if how.balanced && len(rows) != len(partners) || how.single && len(rows) > 1 {
			continue
		}
		if how.inStep && !slices.EqualFunc(rows, partners, p.inSameGap) {
			continue
		}
		if how.detail != nil {
			rows, partners = withSameDetail(rows, partners, how.detail)
		}
		for i := range min(len(rows), len(partners)) {
			p.Matches[rows[i].N] = partners[i]
			p.taken[partners[i]] = true
			if !isSure {
				p.ByPlace[rows[i]] = true
			}
		}
	}
}

// withSameDetail returns the pairs that agree in a detail, or none unless that uses up one side.
func withSameDetail(incoming, here []*entity.Row, detail func(*entity.Row) string) (rows, partners []*entity.Row) {
	open := map[string][]*entity.Row{}
	for _, row := range here {
		open[detail(row)] = append(open[detail(row)], row)
	}
	for _, row := range incoming {
		if spelling := detail(row); spelling != "" && len(open[spelling]) > 0 {
			rows, partners = append(rows, row), append(partners, open[spelling][0])
			open[spelling] = open[spelling][1:]
		}
	}
	if len(rows) < min(len(incoming), len(here)) {
		return nil, nil
	}
	return rows, partners
}

// group sorts the open rows of one side by what they are like, and notes which row each follows.
func (p *listPairing) group(rows []*entity.Row, isOpen func(*entity.Row) bool, how likeness) map[alike][]*entity.Row {
	groups := map[alike][]*entity.Row{}
	var after *entity.Row
	for _, row := range rows {
		if !isOpen(row) {
			after = p.Stored(row)
			continue
		}
		p.after[row] = after
		kind := alike{spelling: how.of(row)}
		if how.inGap {
			kind.after = after
		}
		if kind.spelling != "" {
			groups[kind] = append(groups[kind], row)
		}
	}
	return groups
}
