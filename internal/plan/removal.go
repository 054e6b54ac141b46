package plan

import (
	"fmt"
	"strings"

	"transport/internal/entity"
)

// Origin is how an entity came into the target, as far as history knows.
type Origin struct {
	// Created is the import that created it. It is zero if none did.
	Created PastImport
	AsCopy  bool
	// Foreign is the latest import since then that wrote it from another source, if any did.
	Foreign PastImport
	// Relisted is the import that gave it its fingerprint, if that was from another source.
	Relisted PastImport
	// Mappings are those of the import that created it, unless a trim has deleted them.
	Mappings PastMappings
	// Trimmed is set if the search ended at a record of which too little is left.
	Trimmed bool
}

// PastMappings has the keys of the source's rows that an import mapped to each of the target's, by its [FoldedName].
type PastMappings map[string][]entity.Key

// Sources returns the keys of the rows that were mapped to one.
func (m PastMappings) Sources(here *entity.Row) []entity.Key {
	return m[FoldedName(here.Table.Name, here.Key())]
}

// FoldedName names a row alike in every spelling of its table's name.
func FoldedName(table string, key entity.Key) string {
	return entity.TypedName(strings.ToLower(table), key)
}

// PastImport names an import, and the environment that its bundle came from.
type PastImport struct {
	ID     int64
	Source string
}

// Removal is an entity here that a pruning import's selection picks, and that its bundle lacks.
type Removal struct {
	// ID is the same for the entity in every plan.
	ID Hash
	// FormerID is that of its fingerprint, if it was renamed by hand.
	FormerID Hash
	Origin   Origin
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
	// CreatedFor is set if others do, but not the source's row with this key, under which it was created.
	CreatedFor entity.Key
	// FormerImport is the import that left it, if it has been renamed by hand since.
	FormerImport int64
	// HasTwin is set if another entity here has its key.
	HasTwin bool
}

// Verdict says whether the entity is the source's alone to take away, and why.
func (f RemovalFacts) Verdict() (byDefault bool, reason string) {
	created := fmt.Sprintf("import %d from %s created it", f.Created.ID, f.Created.Source)
	switch {
	case f.HasTwin:
		return false, "another row here has the same key, and an undo could bring back neither"
	case f.Trimmed:
		return false, "history has been trimmed, and no longer says where it came from"
	case f.FormerImport != 0:
		return false, fmt.Sprintf("import %d left it under another key", f.FormerImport)
	case f.Created.ID == 0:
		return false, "no import is known to have created it"
	case f.AsCopy:
		return false, created + " as a copy"
	case f.Created.Source != f.Source:
		return false, created + ", and this bundle is from " + f.Source
	case f.Foreign.ID != 0:
		return false, fmt.Sprintf("%s, and import %d from %s changed it", created, f.Foreign.ID, f.Foreign.Source)
	case f.Relisted.ID != 0:
		return false, fmt.Sprintf("%s, and import %d from %s found another version of it here",
			created, f.Relisted.ID, f.Relisted.Source)
	case f.ChangedSince != 0:
		return false, fmt.Sprintf("%s, and it was changed here since import %d", created, f.ChangedSince)
	case f.HasUnseenRows:
		return false, created + ", and it has rows of a table that no import of it covered"
	case f.CreatedFor != nil:
		from := Name{Table: f.Unmapped.Table.Name, Key: f.CreatedFor}
		return false, fmt.Sprintf("%s, and mapped %s to %s, which this import does not", created, from, f.Unmapped)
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
	// Here is the entity under another key, if it is known to have been renamed by hand.
	Here *entity.Row
	// Now gives a row of the baseline's record the id that it would have today.
	Now *Hasher
}
