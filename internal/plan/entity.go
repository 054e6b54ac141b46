package plan

import "transport/internal/entity"

// Difference is how one entity of the source stands to the target, before anything is decided.
type Difference struct {
	Table string
	// Key is the entity's key as the source spells it.
	Key      entity.Key
	Selected bool

	// Source is the entity as the source has it. For a removal it is Here, and Key is the target's.
	Source *entity.Row
	// Incoming is Source in the target's shape. It is nil for an entity that should go.
	Incoming *entity.Row
	// Here is the entity in the target. It is nil for a new one.
	Here *entity.Row
	// Base is how an import last left Here. It is known only where that fingerprint no longer fits.
	Base *Baseline

	// Intent is what the import does to the entity if nothing skips or blocks it.
	Intent Action
	// Dropped are the rows of Here that Incoming lacks.
	Dropped []*entity.Row
	// Drift is how Here differs from Base, or nil.
	Drift *Drift
	// Removal is set if the import prunes, and its bundle lacks the entity.
	Removal *Removal
	// Merged is set if the entity is merged. Incoming is then the outcome, with the sides here of open conflicts.
	Merged *Merged
	// Mapping is set if the entity's table is mapped.
	Mapping *Mapping
	// OtherIdentity is a row of Here that has the key of an incoming one and another identity, or nil.
	OtherIdentity *entity.Row
	// Waiting is set while a mapping or an ambiguous key hides what would happen.
	Waiting bool
}

// Name names the entity in a message.
func (d *Difference) Name() Name { return Name{Table: d.Table, Key: d.Key, Incoming: d.Incoming} }

// Conflicts reports whether the entity is known to exist on both sides and to differ.
func (d *Difference) Conflicts() bool { return d.Intent == Update && !d.Waiting }

// CanMerge reports whether the entity was changed here since a version that both sides had.
func (d *Difference) CanMerge() bool { return d.Drift != nil && d.MergeBase() != nil }

// MergeBase returns the baseline to merge against, or nil. One with an identity that neither side has is that of
// another entity, which had the key.
func (d *Difference) MergeBase() *Baseline {
	base := d.Base.Agreed()
	if base == nil || base.Root.Identity() == nil {
		return base
	}
	isAnother := func(side *entity.Row) bool {
		if side == nil || side.Identity() == nil {
			return false
		}
		return !side.Table.Fields[side.Table.IdentityField()].Type.Same(side.Identity(), base.Root.Identity())
	}
	if isAnother(d.Here) && isAnother(d.Incoming) {
		return nil
	}
	return base
}

// Drift is what was changed in the target since an import left an entity.
type Drift struct {
	Import int64
	// Both is set where the source has changed since that import too.
	Both bool
	// Removed is set where the target no longer has the entity under its key. There are no Changes then.
	Removed bool
	Changes []RowChange
}

// Entity is what a plan does to one entity.
type Entity struct {
	*Difference
	Action Action
	// Choice is what the user chose for this entity alone, and CopyAs the name that they gave a copy.
	Choice Decision
	CopyAs string
	// Deleted are those of the dropped rows that the plan deletes.
	Deleted []*entity.Row
	// UsedBy counts the target's rows that refer to a differing dependency.
	UsedBy int
	// Undecided is set while the user must say whether to overwrite the entity.
	Undecided bool
	// Unneeded is set on a dependency of nothing that is imported.
	Unneeded bool
	// Fingerprint is that of Incoming. It is left zero where the entity is unchanged or skipped.
	Fingerprint Hash
}

// IsMerged reports whether the plan carries a merge out. That of a dependency which nothing needs does not count.
func (e *Entity) IsMerged() bool { return e.Merged != nil && !e.Unneeded }

// Offered returns the source's version of the entity, which is not what a merge writes.
func (e *Entity) Offered() *entity.Row {
	if e.Merged != nil {
		return e.Merged.Offered
	}
	return e.Incoming
}

// Written reports whether the plan changes the entity.
func (e *Entity) Written() bool {
	return e.Action == Create || e.Action == Update || e.Action == Delete
}

// Taken reports whether the target ends up with the incoming version of the entity.
func (e *Entity) Taken() bool {
	if e.Incoming == nil {
		return false
	}
	alreadyHere := e.Action == Unchanged && e.Mapping == nil && !e.Unneeded
	return e.Written() || alreadyHere
}
