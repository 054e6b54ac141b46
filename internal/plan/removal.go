package plan

import (
	"fmt"

	"transport/internal/entity"
)

// Origin is how an entity came into the target, as far as history knows.
type Origin struct {
	// Created is the import that created it. It is zero if none did.
	Created PastImport
	AsCopy  bool
	// Foreign is the latest import since then that wrote it from another source, if any did.
	Foreign PastImport
	// Trimmed is set if the search ended at a record of which too little is left.
	Trimmed bool
}

// PastImport names an import, and the environment that its bundle came from.
type PastImport struct {
	ID     int64
	Source string
}

// Removal is an entity here that a pruning import's selection picks, and that its bundle lacks.
type Removal struct {
	// ID is the same for the entity in every plan.
	ID     Hash
	Origin Origin
	// ByDefault is set if it goes without a decision.
	ByDefault bool
	// Reason says why it does or does not, in a sentence that begins in lower case and has no full stop.
	Reason string
}

// RemovalFacts is all that settles whether a removal goes by default.
type RemovalFacts struct {
	Origin
	// Source is the environment of the bundle that prunes.
	Source string
	// ChangedSince is the import since which the entity was changed here, or 0.
	ChangedSince int64
	// HasUnseenRows is set if it has rows of a table that no import of it knew.
	HasUnseenRows bool
	// Unmapped is a mapped row in its key that no row of the bundle stands for, or nil.
	Unmapped *entity.Row
}

// Verdict says whether the entity is the source's alone to take away, and why.
func (f RemovalFacts) Verdict() (byDefault bool, reason string) {
	created := fmt.Sprintf("import %d from %s created it", f.Created.ID, f.Created.Source)
	switch {
	case f.Trimmed:
		return false, "history has been trimmed, and no longer says where it came from"
	case f.Created.ID == 0:
		return false, "no import created it"
	case f.AsCopy:
		return false, created + " as a copy"
	case f.Created.Source != f.Source:
		return false, created + ", and this bundle is from " + f.Source
	case f.Foreign.ID != 0:
		return false, fmt.Sprintf("%s, and import %d from %s changed it", created, f.Foreign.ID, f.Foreign.Source)
	case f.ChangedSince != 0:
		return false, fmt.Sprintf("%s, and it was changed here since import %d", created, f.ChangedSince)
	case f.HasUnseenRows:
		return false, created + ", and it has rows of a table that no import of it covered"
	case f.Unmapped != nil:
		return false, fmt.Sprintf("%s, and nothing in this bundle is mapped to %s", created, f.Unmapped)
	default:
		return true, created + ", and it is unchanged here"
	}
}

// Vanished is an entity that an import left in the target, and that is no longer there under its key.
type Vanished struct {
	*Baseline
	// Stored is the id under which history keeps its fingerprint.
	Stored Hash
	// Now gives a row of the baseline's record the id that it would have today.
	Now *Hasher
}
