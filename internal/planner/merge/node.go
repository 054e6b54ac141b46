package merge

import (
	"cmp"
	"encoding/binary"

	"transport/internal/entity"
	"transport/internal/plan"
	"transport/internal/planner/match"
)

// version is one of the three that a merge holds side by side.
type version int

const (
	base version = iota
	here
	bundle
)

var allVersions = []version{base, here, bundle}

func versionOf(side plan.Side) version {
	if side == plan.Bundle {
		return bundle
	}
	return here
}

func (v version) otherSide() version { return here + bundle - v }

// node is one row in each version that has it.
type node struct {
	rows   [3]*entity.Row
	number int
	parent *node
	groups []*group
	// byPlace is set if nothing but its place in a list pairs the versions.
	byPlace bool
	// isOutOfOrder is set for a side on which it has changed places with another row of its list.
	isOutOfOrder [3]bool
	// mayBeAnother is set on a list's new row that may be one which the other side has added, edited or removed.
	mayBeAnother bool

	// The remaining fields are the outcome.

	stays bool
	// kept are the fields that keep their values here, although the bundle's differ.
	kept []int
}

// row returns a version in the shape of the target's tables, or nil if only the base has the row.
func (n *node) row() *entity.Row { return cmp.Or(n.rows[bundle], n.rows[here]) }

// group is what one row owns in one table.
type group struct {
	table *entity.Table
	// nodes are in the merged order, if the table is a list. It leaves out the rows that only the base has.
	nodes []*node
	// inOrder has the nodes of each version, as that has them.
	inOrder [3][]*node
	// lacksOneOrder is set on a list whose two sides cannot be joined without a guess.
	lacksOneOrder bool
	// outcome has the nodes that stay, in their order.
	outcome []*node
}

// entityMerge is the state of merging one entity.
type entityMerge struct {
	*plan.Difference
	matches *match.Result
	agreed  *plan.Baseline
	takes   []plan.Take
	root    *node
	nodeOf  map[*entity.Row]*node
	nodes   []*node
	// asRecorded hashes the base's rows, and asThen gives the target's the ids that they had then.
	asRecorded, asThen *plan.Hasher
	baseRows           map[plan.Hash]*entity.Row
	// sourceTables gives the source's description of each table.
	sourceTables map[*entity.Table]*entity.Table
	// contentFields has those by which the rows of each list are aligned.
	contentFields map[*entity.Table][]*entity.Field
	// contested are the nodes that one side has removed, and that something which stays refers to.
	contested map[*node]bool

	merged *plan.Merged
	// offered has the bundle's version of each incoming row, as it was before the merge took its place.
	offered map[*entity.Row]*entity.Row
}

func newEntityMerge(d *plan.Difference, takes []plan.Take, matches *match.Result) *entityMerge {
	agreed := d.MergeBase()
	m := &entityMerge{
		Difference:    d,
		matches:       matches,
		agreed:        agreed,
		nodeOf:        map[*entity.Row]*node{},
		asRecorded:    plan.NewHasher(),
		asThen:        plan.NewHasher(agreed.Renames...),
		sourceTables:  map[*entity.Table]*entity.Table{},
		baseRows:      map[plan.Hash]*entity.Row{},
		contentFields: map[*entity.Table][]*entity.Field{},
		contested:     map[*node]bool{},
		merged:        &plan.Merged{Base: agreed.Import},
	}
	for _, take := range takes {
		take.Table = matches.Catalog.Table(take.Table).Name
		m.takes = append(m.takes, take)
	}
	for row := range d.Incoming.Tree() {
		m.sourceTables[row.Table] = matches.Source[row.N].Table
	}
	for row := range agreed.Root.Tree() {
		m.baseRows[m.asRecorded.ID(row)] = row
	}
	m.root = &node{rows: [3]*entity.Row{agreed.Root, d.Here, d.Incoming}}
	m.register(m.root, nil)
	m.pairOwned(m.root)
	return m
}

func (m *entityMerge) register(n, parent *node) {
	n.number, n.parent = len(m.nodes), parent
	m.nodes = append(m.nodes, n)
	for _, row := range n.rows {
		if row != nil {
			m.nodeOf[row] = n
		}
	}
}

// identify returns bytes that are the same for every version of the row that a reference leads to.
func (m *entityMerge) identify(v version, to *entity.Row) []byte {
	if to == nil {
		return nil
	}
	to = m.ownVersion(v, to)
	if n := m.nodeOf[to]; n != nil {
		return binary.AppendUvarint(nil, uint64(n.number))
	}
	var id plan.Hash
	switch {
	case v == base:
		id = m.asRecorded.ID(to)
	case m.matches.IsNew(to):
		id = m.asThen.ID(m.matches.KeyInTarget(to))
	default:
		id = m.asThen.ID(m.matches.Stored(to))
	}
	return id[:]
}

// ownVersion returns the base's own row for one that it refers to. The record of a merge has two versions of the
// entity, and a reference by key may have been read as one to the other.
func (m *entityMerge) ownVersion(v version, to *entity.Row) *entity.Row {
	if v != base || to == nil {
		return to
	}
	return cmp.Or(m.baseRows[m.asRecorded.ID(to)], to)
}

// knownToBase reports whether the base's import knew which rows of a table the entity had.
func (m *entityMerge) knownToBase(table *entity.Table) bool {
	recorded := m.agreed.Record.Table(table.Name)
	return recorded != nil && !recorded.LeftAlone
}

// key returns the key by which a choice names a row. That is the source's, with a list's places as the base has them,
// since those of the two sides may stand for different rows.
func (m *entityMerge) key(n *node) entity.Key { return m.named(n).Key() }

func (m *entityMerge) named(n *node) *entity.Row {
	if n == m.root {
		return m.Source
	}
	stub := n.row().StubUnder(func(parent *entity.Row) *entity.Row {
		switch above := m.nodeOf[parent]; {
		case above != nil && above.number < n.number:
			return m.named(above)
		case m.matches.IsIncoming(parent):
			return m.matches.Source[parent.N]
		default:
			return parent
		}
	})
	if n.rows[base] != nil {
		stub.Place = n.rows[base].Place
	}
	return stub
}
