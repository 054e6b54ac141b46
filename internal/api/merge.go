package api

import (
	"fmt"

	"transport/internal/entity"
	"transport/internal/plan"
)

// Removal says why an entity that a pruning bundle lacks goes, or waits for a decision.
type Removal struct {
	// CreatedBy is the import that created it, if one did, and Source is where that came from.
	CreatedBy int64  `json:"created_by,omitempty"`
	Source    string `json:"source,omitempty"`
	ByDefault bool   `json:"by_default"`
	Reason    string `json:"reason"`
}

func describeRemoval(r *plan.Removal) *Removal {
	if r == nil {
		return nil
	}
	reason := "The bundle lacks it: " + r.Reason + "."
	if !r.ByDefault {
		reason = "The bundle lacks it, but " + r.Reason + "."
	}
	created := r.Origin.Created
	return &Removal{CreatedBy: created.ID, Source: created.Source, ByDefault: r.ByDefault, Reason: reason}
}

// Merge is how an entity is merged.
type Merge struct {
	// Base is the import whose version both sides are held against.
	Base      int64      `json:"import_id"`
	Conflicts []Conflict `json:"conflicts"`
}

// Conflict is something on which the two sides of a merge disagree.
type Conflict struct {
	Kind   plan.ConflictKind `json:"kind"`
	Table  string            `json:"table"`
	Key    entity.Key        `json:"key"`
	Column string            `json:"column,omitempty"`
	// Side is empty until one is taken.
	Side plan.Side `json:"side,omitempty"`
	// These are the three values of a column. The base's is left out if it has none.
	Base      Cell     `json:"base,omitzero"`
	Here      Cell     `json:"here,omitzero"`
	Bundle    Cell     `json:"bundle,omitzero"`
	BaseRow   Referred `json:"base_row,omitzero"`
	HereRow   Referred `json:"here_row,omitzero"`
	BundleRow Referred `json:"bundle_row,omitzero"`
	// These are what each side has made of a whole row or list.
	ChangesHere     []RowChange `json:"changes_here,omitempty"`
	ChangesInBundle []RowChange `json:"changes_in_bundle,omitempty"`
}

// DescribeConflict gives a conflict its three values, or else the changes of each side.
func DescribeConflict(c plan.Conflict) Conflict {
	described := Conflict{Kind: c.Kind, Table: c.Table, Key: c.Key, Column: c.Column, Side: c.Side}
	if c.Kind == plan.InValue {
		described.Base, described.BaseRow = valueOf(c.Base, c.Column)
		described.Here, described.HereRow = valueOf(c.Here, c.Column)
		described.Bundle, described.BundleRow = valueOf(c.Bundle, c.Column)
	} else {
		described.ChangesHere, described.ChangesInBundle = Rows(c.ChangesHere()), Rows(c.ChangesInBundle())
	}
	return described
}

func valueOf(rows []*entity.Row, column string) (Cell, Referred) {
	if len(rows) == 0 {
		return Cell{}, Referred{}
	}
	field := rows[0].Table.Field(column)
	return CellAt(rows[0], field), describer{}.referredAt(rows[0], field)
}

func describeConflicts(conflicts []plan.Conflict) []Conflict {
	described := make([]Conflict, len(conflicts))
	for i, c := range conflicts {
		described[i] = DescribeConflict(c)
	}
	return described
}

// Contrast is the change from the value here to the bundle's. It is needed where the eye would not find that.
func (c Conflict) Contrast() (contrast Column, isNeeded bool) {
	contrast = Column{Name: "from here to the bundle", Before: c.Here, After: c.Bundle}
	return contrast, c.Kind == plan.InValue && (contrast.Multiline() || contrast.SpaceOnly())
}

// Words says what the two sides have done.
func (c Conflict) Words() string {
	switch c.Kind {
	case plan.RemovedHere:
		return "removed here, and changed or needed in the bundle"
	case plan.RemovedInBundle:
		return "changed or needed here, and removed in the bundle"
	case plan.OnlyHere:
		return "only here, in a table that the last import did not cover"
	case plan.OnlyInBundle:
		return "only in the bundle, in a table that the last import did not cover"
	case plan.InOrder:
		return "the two lists do not give one order"
	default:
		return fmt.Sprintf("%s differs on both sides", c.Column)
	}
}

// Outcome says which side is taken.
func (c Conflict) Outcome() string {
	switch c.Side {
	case plan.Here:
		return "what is here is kept"
	case plan.Bundle:
		return "the bundle's is taken"
	default:
		return "no side is taken"
	}
}

// OutcomeHeading names the changes that follow those made here.
func (e Entity) OutcomeHeading() string {
	switch {
	case e.Removal != nil:
		return "What removing it deletes"
	case e.Merge != nil:
		return "What the merge changes"
	default:
		return "What overwriting changes"
	}
}
