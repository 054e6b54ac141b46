package web

import (
	"context"

	"transport/internal/entity"
	"transport/internal/exportdraft"
	"transport/internal/exporter"
)

// everyProblem stands, in place of one pick's name, for all that are missing or that need a broken row.
const everyProblem = "all"

// selectionEditor carries out the buttons of one export page that take something out of its selection.
type selectionEditor struct {
	server *server
	owner  exportdraft.Owner
	pageID string
}

// untick takes an entity out of the selection, however it came to be selected.
func (e selectionEditor) untick(ctx context.Context, name string) error {
	if name == everyProblem {
		return e.changeByContents(ctx, func(choices *exportdraft.Choices, found *exporter.Found) {
			for _, root := range found.Needing(found.Broken...) {
				choices.Untick(pickOf(root), indirectly(found, root))
			}
		})
	}
	pick, isPick := exportdraft.ParsePick(name)
	if !isPick {
		return errUnexpectedForm()
	}
	return e.changeByContents(ctx, func(choices *exportdraft.Choices, found *exporter.Found) {
		// Twins share a pick.
		var twins []*entity.Row
		for root := range found.ByParts {
			if pickOf(root) == pick {
				twins = append(twins, root)
			}
		}
		for root := range found.Referrers {
			if pickOf(root) == pick {
				twins = append(twins, root)
			}
		}
		choices.Untick(pick, indirectly(found, twins...))
	})
}

// indirectly says what selects some entities, other than their own boxes.
func indirectly(found *exporter.Found, roots ...*entity.Row) (indirect exportdraft.Indirect) {
	for _, root := range roots {
		_, refers := found.Referrers[root]
		indirect.Refers = indirect.Refers || refers
		indirect.ByParts = append(indirect.ByParts, found.ByParts[root]...)
	}
	return indirect
}

// drop forgets that something was ticked or unticked.
func (e selectionEditor) drop(ctx context.Context, name string) error {
	if name == everyProblem {
		return e.changeByContents(ctx, func(choices *exportdraft.Choices, found *exporter.Found) {
			for _, unmatched := range found.Unmatched {
				choices.Drop(choices.PickOf(unmatched))
			}
		})
	}
	pick, isPick := exportdraft.ParsePick(name)
	if !isPick {
		return errUnexpectedForm()
	}
	return e.server.useExportDraft(e.owner, func(d *exportdraft.Draft) { d.Change(e.pageID).Drop(pick) })
}

// changeByContents changes the choices in the light of what they would export. The drafts are not
// locked while that is read.
func (e selectionEditor) changeByContents(
	ctx context.Context, change func(*exportdraft.Choices, *exporter.Found),
) error {
	var before exportdraft.Choices
	if err := e.server.useExportDraft(e.owner, func(d *exportdraft.Draft) { before = d.Choices() }); err != nil {
		return err
	}
	found, err := e.server.Exporter.Gather(ctx, before.Selection())
	if err != nil {
		return err
	}
	defer found.Zero()
	return e.server.useExportDraft(e.owner, func(d *exportdraft.Draft) { change(d.Change(e.pageID), found) })
}
