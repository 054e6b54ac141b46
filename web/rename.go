package web

import (
	"net/http"
	"strings"

	"transport/internal/entity"
	"transport/internal/importsession"
	"transport/internal/plan"
	"transport/views"
)

// pickedKeyDetail tells the list from which an old key is picked from the field in which one is typed.
const pickedKeyDetail = "picked"

// entityRenameOffer offers to say that a new entity is one of the target's, renamed, or to take that back.
// It returns nil if there is nothing to offer.
func entityRenameOffer(session *importsession.Session, planned *plan.Entity) *views.Rename {
	if planned.Incoming == nil || session.Undo != nil {
		return nil
	}
	offer := newRenameOffer(session, planned.Incoming, "")
	isSimplyNew := planned.Intent == plan.Create && !planned.Waiting && !planned.Unneeded && planned.Choice == ""
	if offer.OldKey == "" && !isSimplyNew {
		return nil
	}
	return offer
}

// rowRenameOffer is [entityRenameOffer] for a row inside an entity, which can only be one of the candidates.
func rowRenameOffer(session *importsession.Session, change plan.RowChange, candidates []entity.Key) *views.Rename {
	offer := newRenameOffer(session, change.After, "")
	switch {
	case offer.OldKey != "":
	case change.Action != plan.Create || len(candidates) == 0 || session.Undo != nil:
		return nil
	case len(candidates) <= maxOptions:
		offer = newRenameOffer(session, change.After, pickedKeyDetail)
		offer.Candidates = append([]views.Option{{Label: "Choose…"}}, keyOptions(candidates)...)
	}
	return offer
}

// renameCandidates returns the rows that changes delete, by table: a new row may be one of them, renamed.
// The rows of a list have no names.
// It stops at one more than maxOptions, which is enough to tell that there are too many to list.
func renameCandidates(changes []plan.RowChange) map[*entity.Table][]entity.Key {
	candidates := map[*entity.Table][]entity.Key{}
	for _, change := range changes {
		table := change.Row().Table
		if change.Action == plan.Delete && !table.IsList() && len(candidates[table]) <= maxOptions {
			candidates[table] = append(candidates[table], change.Before.Key())
		}
	}
	return candidates
}

func newRenameOffer(session *importsession.Session, row *entity.Row, detail string) *views.Rename {
	offer := &views.Rename{
		Field:      session.Draft.Show(rowField(renameKind, row, detail), ""),
		ExampleKey: row.Key().String(),
	}
	if oldKey := renamedFrom(session, row); oldKey != nil {
		offer.OldKey = oldKey.Readable()
		// The row's own key knows which of its parts are repeated.
		if here := session.Plan.Match(row); here != nil {
			offer.OldKey = here.Key().Readable()
		}
	}
	return offer
}

// renamedFrom returns the old key that the user has given for an incoming row, or nil.
func renamedFrom(session *importsession.Session, row *entity.Row) entity.Key {
	key := session.Plan.SourceKey(row)
	for _, mapping := range session.Choices.Mappings {
		if plan.SameRow(mapping.Table, mapping.From, row.Table.Name, key) {
			return mapping.To
		}
	}
	return nil
}

// saveRename keeps a rename only if the row that it names is there to be renamed. Otherwise the
// key stays in its field. position is that of the entity which has the row.
func (s *server) saveRename(r *http.Request, session *importsession.Session, position int) error {
	field := r.Form.Get("field")
	rename, err := readRename(session, field, r.PostForm.Get("do") == "unrename")
	if err != nil {
		return err
	}
	if err := s.saveEditsAnd(r, session, func(choices *plan.Choices) { choices.Map(rename) }); err != nil {
		return err
	}
	// A rename that matches no row leaves its entity waiting for a mapping.
	if rename.To == nil || !session.Plan.Entities[position].Waiting {
		session.Draft.Settle(field)
		return nil
	}
	takenBack := plan.MappingChoice{Table: rename.Table, From: rename.From}
	if err := s.saveEditsAnd(r, session, func(choices *plan.Choices) { choices.Map(takenBack) }); err != nil {
		return err
	}
	return errRenameNotTaken(rename)
}

// readRename returns the rename in a field as a mapping from the bundle's key to the target's.
// One that takes a rename back has no target's key.
func readRename(session *importsession.Session, field string, takesBack bool) (rename plan.MappingChoice, err error) {
	kind, row, detail := parseRowField(session.Plan, field)
	if kind != renameKind || row.Table.Mapped {
		return rename, errUnexpectedForm()
	}
	rename = plan.MappingChoice{Table: row.Table.Name, From: session.Plan.SourceKey(row)}
	text, _ := session.Draft.Text(field)
	switch {
	case takesBack:
	case strings.TrimSpace(text) == "":
		err = errRenameNeedsKey(session.Plan.SourceName(row))
	case detail == pickedKeyDetail:
		rename.To, err = parseKeyOption(text)
	default:
		rename.To, err = parseKey(text)
	}
	return rename, err
}
