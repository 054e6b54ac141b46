package web

import (
	"net/http"
	"net/url"
	"strings"

	"transport/internal/entity"
	"transport/internal/importsession"
	"transport/internal/plan"
	"transport/views"
)

// tableKeySeparator joins a row's table and key into one value of a form.
const tableKeySeparator = "\x00"

// entityRenameOffer offers to say that a new entity is one of the target's, renamed, or to take that back.
// It returns nil if there is nothing to offer.
func entityRenameOffer(session *importsession.Session, planned *plan.Entity) *views.Rename {
	offer := currentRename(session, planned.Table, planned.Key)
	if offer.OldKey != "" {
		return offer
	}
	isSimplyNew := planned.Intent == plan.Create && !planned.Waiting && !planned.Unneeded && planned.Choice == ""
	if !isSimplyNew || session.Undo != nil {
		return nil
	}
	offer.ExampleKey = planned.Incoming.Key().String()
	return offer
}

// rowRenameOffer is [entityRenameOffer] for a row inside an entity, which can only be one of the candidates.
func rowRenameOffer(session *importsession.Session, change plan.RowChange, candidates []views.Option) *views.Rename {
	offer := currentRename(session, change.After.Table.Name, session.Plan.SourceKey(change.After))
	if offer.OldKey != "" {
		return offer
	}
	if change.Action != plan.Create || len(candidates) == 0 || session.Undo != nil {
		return nil
	}
	if len(candidates) > maxOptions {
		offer.ExampleKey = change.After.Key().String()
	} else {
		offer.Candidates = candidates
	}
	return offer
}

// renameCandidates returns the rows that changes delete, by table: a new row may be one of them, renamed.
// It stops at one more than maxOptions, which is enough to tell that there are too many to list.
func renameCandidates(changes []plan.RowChange) map[*entity.Table][]views.Option {
	candidates := map[*entity.Table][]views.Option{}
	for _, change := range changes {
		table := change.Row().Table
		if change.Action == plan.Delete && len(candidates[table]) <= maxOptions {
			candidates[table] = append(candidates[table], keyOption(change.Before.Key()))
		}
	}
	return candidates
}

// currentRename starts an offer for a row of the bundle, with its old key if the user has given one already.
func currentRename(session *importsession.Session, table string, key entity.Key) *views.Rename {
	offer := &views.Rename{RowID: encodeFormValue(table + tableKeySeparator + key.String())}
	for _, mapping := range session.Choices.Mappings {
		if mapping.Table == table && mapping.From.Equal(key) {
			offer.OldKey = mapping.To.String()
		}
	}
	return offer
}

// saveRename keeps a rename only if the row that it names is there to be renamed.
// position is that of the entity which has the row.
func (s *server) saveRename(r *http.Request, session *importsession.Session, position int) error {
	rename, err := readRename(r.PostForm)
	if err != nil {
		return err
	}
	earlierChoices := session.Choices
	choices := session.Choices
	choices.Map(rename)
	if err := s.Importer.Plan(r.Context(), session, choices); err != nil {
		return err
	}
	// A rename that matches no row leaves its entity waiting for a mapping.
	unmatched := rename.To != nil && session.Plan.Entities[position].Waiting
	if !unmatched {
		return nil
	}
	if err := s.Importer.Plan(r.Context(), session, earlierChoices); err != nil {
		return err
	}
	return errRenameNotTaken(rename)
}

// readRename returns a rename as a mapping from the bundle's key to the target's.
// One without a target's key takes an earlier rename back.
func readRename(form url.Values) (plan.MappingChoice, error) {
	rowID, err := decodeFormValue(form.Get("row"))
	if err != nil {
		return plan.MappingChoice{}, err
	}
	table, keyText, _ := strings.Cut(rowID, tableKeySeparator)
	key, err := parseKey(keyText)
	if err != nil {
		return plan.MappingChoice{}, err
	}
	rename := plan.MappingChoice{Table: table, From: key}
	if form.Get("do") == "unrename" {
		return rename, nil
	}
	if form.Has("typed") {
		rename.To, err = parseKey(form.Get("typed"))
	} else {
		rename.To, err = parseKeyOption(form.Get("to"))
	}
	return rename, err
}
