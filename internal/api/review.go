package api

import (
	"bytes"
	"encoding/gob"
	"errors"
	"iter"
	"reflect"
	"slices"

	"github.com/klauspost/compress/gzip"

	"transport/internal/importer"
	"transport/internal/plan"
)

// A request stores its plan as described here, so that an approver reads it on any node and without the passphrase.
// It has no secret, since all its values have passed [CellAt].
//
// The stored form is a gzipped gob stream: a [Review], then each entity with its rows. JSON would lose how keys
// read, and a stream lets a page hold one entity at a time. The names of the fields in it are a released format.

// Review is a stored plan, without its entities' rows.
type Review struct {
	// Plan has no entities.
	Plan Plan
	// Entities begin with the mapped rows that the plan creates.
	Entities     []ReviewedEntity
	Values       []*StartingValue
	UnsetSecrets UnsetSecrets

	packed []byte
	// isSecret is set if columns may have become secret since the review was stored.
	isSecret func(table, column string) bool
}

// ReviewedEntity is an entity with all that a review says of it.
type ReviewedEntity struct {
	Entity
	Origins       []string
	Remark        string
	OtherIdentity bool
	Unneeded      bool
	// IsMapped is set on a mapped row that is created, which a plan lists among its mappings.
	IsMapped bool
	// MadeAgain has the positions among the changes of [RowsMadeAgain].
	MadeAgain []int
	// IsNew is set if it does not exist yet. Of its changes, [ChangedRows] then has only those in AlwaysListed.
	IsNew        bool
	AlwaysListed []int
}

// packReview returns the stored form of a plan.
func packReview(outcome importer.Outcome, target string) ([]byte, error) {
	p := outcome.Plan
	review := Review{Plan: *describeWithoutEntities(outcome, target)}
	review.Plan.Policy = nil
	review.Values, review.UnsetSecrets = StartingValues(p, ChangedRows)
	entities := p.AllEntities()
	for _, planned := range entities {
		review.Entities = append(review.Entities, reviewed(planned, Outline(planned, p.Changes(planned))))
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	stream := gob.NewEncoder(packer)
	if err := stream.Encode(review); err != nil {
		return nil, err
	}
	for _, planned := range entities {
		if err := stream.Encode(reviewedWithRows(p, planned)); err != nil {
			return nil, err
		}
	}
	err := packer.Close()
	return packed.Bytes(), err
}

func reviewed(planned *plan.Entity, described Entity) ReviewedEntity {
	return ReviewedEntity{
		Entity:        described,
		Origins:       Origins(planned, described),
		OtherIdentity: planned.OtherIdentity != nil,
		Unneeded:      planned.Unneeded,
		IsMapped:      planned.Mapping != nil,
		IsNew:         planned.Intent == plan.Create,
	}
}

func reviewedWithRows(p *plan.Plan, planned *plan.Entity) ReviewedEntity {
	e := reviewed(planned, DescribeEntity(p, planned, AllRows))
	e.Remark = RemarkOn(planned)
	madeAgain := RowsMadeAgain(p, planned)
	for position, change := range p.Changes(planned) {
		if madeAgain[change.Row()] {
			e.MadeAgain = append(e.MadeAgain, position)
		}
		if e.IsNew && (e.IsMapped || !onlyCounted(change)) {
			e.AlwaysListed = append(e.AlwaysListed, position)
		}
	}
	return e
}

// OpenReview reads the start of a stored plan. isSecret, unless it is nil, says which columns to hide.
func OpenReview(packed []byte, isSecret func(table, column string) bool) (*Review, error) {
	review := &Review{packed: packed, isSecret: isSecret}
	if _, err := review.openStream(review); err != nil {
		return nil, err
	}
	review.hideSecrets()
	return review, nil
}

// openStream decodes the start of the stream into a review, or passes over it if that is nil.
func (r *Review) openStream(into any) (*gob.Decoder, error) {
	unpacked, err := gzip.NewReader(bytes.NewReader(r.packed))
	if err != nil {
		return nil, err
	}
	stream := gob.NewDecoder(unpacked)
	return stream, stream.Decode(into)
}

// EntitiesAt yields the entities with their rows whose positions are wanted. It ends with its first error.
func (r *Review) EntitiesAt(isWanted func(position int) bool) iter.Seq2[ReviewedEntity, error] {
	return func(yield func(ReviewedEntity, error) bool) {
		stream, err := r.openStream(nil)
		for position := 0; position < len(r.Entities) && err == nil; position++ {
			if !isWanted(position) {
				// The zero value makes the decoder pass over one.
				err = stream.DecodeValue(reflect.Value{})
				continue
			}
			var e ReviewedEntity
			if err = stream.Decode(&e); err == nil && !yield(r.completed(e), nil) {
				return
			}
		}
		if err != nil {
			yield(ReviewedEntity{}, err)
		}
	}
}

// AllEntities yields every entity with its rows.
func (r *Review) AllEntities() iter.Seq2[ReviewedEntity, error] {
	return r.EntitiesAt(func(int) bool { return true })
}

// EntityAt returns one entity with its rows.
func (r *Review) EntityAt(wanted int) (ReviewedEntity, error) {
	for e, err := range r.EntitiesAt(func(position int) bool { return position == wanted }) {
		return e, err
	}
	return ReviewedEntity{}, errors.New("the review has no such entity")
}

// completed puts back the empty lists, which gob does not tell from none.
func (r *Review) completed(e ReviewedEntity) ReviewedEntity {
	if e.Drift != nil {
		e.Drift.Changes = neverNil(e.Drift.Changes)
	}
	if e.Merge != nil {
		e.Merge.Conflicts = neverNil(e.Merge.Conflicts)
	}
	r.hideSecretsOf(&e.Entity)
	return e
}

// At returns the entity with as many of its changes as a level of detail asks for.
func (e ReviewedEntity) At(detail Detail) Entity {
	described := e.Entity
	if detail.countsNewRows() && e.IsNew {
		described.Changes = nil
		for _, position := range e.AlwaysListed {
			described.Changes = append(described.Changes, e.Changes[position])
		}
	}
	return described
}

// IsMadeAgain reports whether the change at a position is one of [RowsMadeAgain].
func (e ReviewedEntity) IsMadeAgain(position int) bool {
	_, found := slices.BinarySearch(e.MadeAgain, position)
	return found
}

// Whole returns the plan as a preview has described it.
func (r *Review) Whole(detail Detail) (*Plan, error) {
	whole := r.Plan
	whole.Mappings, whole.Blockers = neverNil(whole.Mappings), neverNil(whole.Blockers)
	whole.Secrets, whole.Notes = neverNil(whole.Secrets), neverNil(whole.Notes)
	whole.Entities = []Entity{}
	for e, err := range r.AllEntities() {
		if err != nil {
			return nil, err
		}
		if !e.IsMapped {
			whole.Entities = append(whole.Entities, e.At(detail))
		}
	}
	return &whole, nil
}
