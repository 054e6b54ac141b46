package target

import (
	"context"
	"fmt"
	"strings"

	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/secret"
)

// Why says what a reference that points at a stub leads to.
func (r *Reader) Why(stub *entity.Row) string { return r.stubReasons[stub] }

// IsUncovered reports whether a stub stands for a value that none of its column's forms covers.
func (r *Reader) IsUncovered(stub *entity.Row) bool { return strings.HasPrefix(r.Why(stub), noTable) }

// Top returns the entity that a row belongs to. Where an owner is a stub, it returns the last row below that.
func Top(row *entity.Row) *entity.Row {
	for owner := row.Owner(); owner != nil && !owner.Stub; owner = row.Owner() {
		row = owner
	}
	return row
}

// CompleteTop completes the [Top] of a row whose key is linked, as [Reader.Entities] does an entity.
func (r *Reader) CompleteTop(ctx context.Context, row *entity.Row) (top *entity.Row, err error) {
	top = Top(row)
	for level := []*entity.Row{top}; len(level) > 0; {
		if level, err = r.completeLevel(ctx, level); err != nil {
			return nil, err
		}
	}
	return top, nil
}

// newStub returns a row that stands for one that cannot be found. It has the reason in place of its key.
func (r *Reader) newStub(table *catalog.Table, reason string) *entity.Row {
	values := make([]entity.Value, len(table.Stored))
	for at := range values {
		isReference := at < len(table.Fields) && table.Fields[at].To != nil
		if !isReference {
			values[at] = entity.NoKey(reason)
		}
	}
	stub := r.add(table, entity.TupleOf(values...))
	stub.Stub = true
	// A stub refers to no stored row, so there is nothing to link or to check.
	r.states[stub.N] = keyLinked | othersLinked | loopCheckBegun | loopCheckDone | judged
	r.stubReasons[stub] = reason
	if table.IsList() {
		// The key of a list's row has no text of its own, so an owner shows the reason.
		for _, field := range table.Owners {
			if owner := table.Link(field).Target; !owner.IsList() {
				stub.Refs[table.Fields[field].Ref] = r.newStub(owner, reason)
				break
			}
		}
	}
	return stub
}

// stubForReference returns a stub for a reference of row that does not lead to exactly one row.
// The text of found says what it leads to instead, up to the values.
func (r *Reader) stubForReference(row *entity.Row, link *catalog.Link, found string) *entity.Row {
	if table, field := r.catalog.FormsBehind(link.ForeignKey); table != nil && secret.InAnyRow(table.Table, field) {
		// What a form has taken for an id may be a secret.
		return r.newStub(link.Target, found+"that "+link.ToColumns[0].Name)
	}
	values := make([]string, len(link.Own))
	for i, at := range link.Own {
		values[i] = fmt.Sprintf("%s %s", link.ToColumns[i].Name, row.Values.At(at))
	}
	return r.newStub(link.Target, found+strings.Join(values, ", "))
}

// cutLoops puts a stub where a key or an owner would lead back to its own row.
func (r *Reader) cutLoops(row *entity.Row) {
	if !r.mark(row, loopCheckBegun) {
		return
	}
	for ref, to := range row.Refs {
		if to == nil || r.marked(to, loopCheckDone) {
			continue
		}
		if !inKeyOrOwner(row.Table, row.Table.RefFields[ref]) {
			continue
		}
		if r.marked(to, loopCheckBegun) {
			table := r.catalog.Of(to)
			row.Refs[ref] = r.newStub(table, "a loop back to "+table.Locate(to))
		} else {
			r.cutLoops(to)
		}
	}
	r.mark(row, loopCheckDone)
}
