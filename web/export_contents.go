package web

import (
	"context"
	"net/url"
	"slices"

	"transport/internal/entity"
	"transport/internal/exportdraft"
	"transport/internal/exporter"
	"transport/internal/fault"
	"transport/views"
)

const (
	// contentsPerPage is the size of a page of each list of what the bundle holds or lacks.
	contentsPerPage = 10
	// maxNeeding is how many of the entities that need a broken row are named.
	maxNeeding = 3
)

func pickOf(row *entity.Row) exportdraft.Pick { return exportdraft.Entity(row.Table.Name, row.Key()) }

// exportList cuts the open page from one of the page's lists, and describes only the items on it.
func exportList[T, V any](place url.Values, list string, all []T, describe func(T) V) views.ExportList[V] {
	page := exportPaging(place, list, contentsPerPage)
	items, pager := pageOfAll(page, all)
	described := views.ExportList[V]{Pages: exportPages(page, pager)}
	for _, item := range items {
		described.Items = append(described.Items, describe(item))
	}
	return described
}

// fillBundleContents adds to the view what the choices would export, and what keeps them from it.
func (s *server) fillBundleContents(
	ctx context.Context, choices exportdraft.Choices, place url.Values, view *views.Export,
) error {
	view.Unticked = exportList(place, "unticked", choices.Unticked(), func(p exportdraft.Pick) exportdraft.Pick {
		return p
	})
	withBoxes := view.With
	view.With = keepWithBoxes(withBoxes, nil)
	if choices.IsEmpty() {
		return nil
	}
	found, err := s.Exporter.Gather(ctx, choices.Selection())
	if fault.Is(err, fault.Usage) {
		// The page must still be shown, or the user could not start again.
		view.Problem = err.Error()
		return nil
	}
	if err != nil {
		return err
	}
	defer found.Zero()
	var selected, referring, dependencies []*entity.Row
	for _, e := range found.Entities {
		switch referrer, refers := found.Referrers[e.Row]; {
		case !e.Selected:
			dependencies = append(dependencies, e.Row)
		case refers && !referrer.AlsoNamed:
			referring = append(referring, e.Row)
		default:
			selected = append(selected, e.Row)
		}
	}
	view.With = keepWithBoxes(withBoxes, found.TablesThatMayRefer())
	view.Warnings = found.Warnings
	view.Listing = found.Listing()
	view.Selected = exportList(place, "selected", selected, pickOf)
	view.Referring = exportList(place, "referring", referring, func(row *entity.Row) views.Referring {
		return views.Referring{Entity: pickOf(row), To: pickOf(found.Referrers[row].To)}
	})
	view.Dependencies = exportList(place, "dependencies", dependencies, func(row *entity.Row) views.Dependency {
		return views.Dependency{Entity: pickOf(row), UsedBy: pickOf(found.NeededBy[row])}
	})
	fillExportProblems(found, choices, place, view)
	return nil
}

// keepWithBoxes keeps the boxes that are ticked, and those of the offered tables.
func keepWithBoxes(boxes []views.WithBox, offered []string) []views.WithBox {
	return slices.DeleteFunc(slices.Clone(boxes), func(with views.WithBox) bool {
		return with.Box.Text == "" && !slices.Contains(offered, with.Table)
	})
}

func fillExportProblems(found *exporter.Found, choices exportdraft.Choices, place url.Values, view *views.Export) {
	view.Missing = exportList(place, "missing", found.Unmatched, func(unmatched exporter.Unmatched) views.MissingPick {
		return views.MissingPick{Pick: choices.PickOf(unmatched), Unticked: unmatched.Excludes}
	})
	view.Broken = exportList(place, "broken", found.Broken, func(broken exporter.Broken) views.BrokenRow {
		needing := found.Needing(broken)
		row := views.BrokenRow{Cause: broken.Cause, Others: max(len(needing)-maxNeeding, 0)}
		for _, root := range cloneFirst(needing, maxNeeding) {
			row.NeededBy = append(row.NeededBy, pickOf(root))
		}
		// Twins are unticked together.
		row.NeededBy = slices.Compact(row.NeededBy)
		return row
	})
	if len(found.Broken) > 0 {
		view.Remedies = found.Remedies()
		view.Needing = len(found.Needing(found.Broken...))
	}
}
