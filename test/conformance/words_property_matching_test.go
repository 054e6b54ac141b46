package conformance

import (
	"path"
	"strings"

	"transport/internal/api"
	"transport/internal/plan"
)

// This file says which row of the target each one of the source is, as the specification has it.

// listed returns what the plan says of the entity of a source's row, or nil if the bundle lacks it.
func (r *wordRun) listed(source *wordRow) *api.Entity {
	root := r.there.root(source)
	name := r.there.name(root)
	for i, e := range r.plan.Entities {
		if e.Table == root.table.name && e.Key.String() == name {
			return &r.plan.Entities[i]
		}
	}
	return nil
}

// incoming returns the source's rows that the bundle has.
func (r *wordRun) incoming() wordRows {
	return r.there.visible().where(func(source *wordRow) bool { return r.listed(source) != nil })
}

func (r *wordRun) siteHere(site string) string { return strings.Replace(site, "South", r.south, 1) }

// claimOf returns the row that one of the bundle is by the user's mapping, or else by its identity.
func (r *wordRun) claimOf(source *wordRow) *wordRow {
	if source == r.mappedFrom {
		return r.mappedTo
	}
	here := r.before.identified(source, r.siteHere(r.there.siteOf(source)))
	if here == nil || here == r.mappedTo || r.listed(source) == nil {
		return nil
	}
	return here
}

func (r *wordRun) isClaimed(here *wordRow) bool {
	return r.there.in(here.table.name).first(func(source *wordRow) bool {
		return r.there.isVisible(source) && r.claimOf(source) == here
	}) != nil
}

// matchOf returns the row that one of the source is before the import. It does not pair the rows of lists.
func (r *wordRun) matchOf(source *wordRow) *wordRow {
	if source.table.name == "site" {
		return r.before.named("site", r.siteHere(source.cells["name"]))
	}
	if here := r.claimOf(source); here != nil {
		return here
	}
	if here := r.namesakeOf(source); here != nil && !r.isClaimed(here) {
		return here
	}
	return nil
}

// namesakeOf returns the row that has the key of one of the source before the import.
func (r *wordRun) namesakeOf(source *wordRow) *wordRow {
	return r.before.named(source.table.name, r.there.nameBy(r.asImported(source), func(parent *wordRow) string {
		if match := r.matchOf(parent); match != nil {
			return r.before.name(match)
		}
		return "new"
	}))
}

// copyName is the name of every copy. No edit gives it to a row.
const copyName = "copy"

// asImported returns a row with the name that it has as a copy, if it is imported as one.
func (r *wordRun) asImported(source *wordRow) *wordRow {
	if source != r.copied {
		return source
	}
	source = source.clone()
	source.cells["name"] = copyName
	return source
}

// nameHere returns the name that a row of the source must have in the target after an import.
func (r *wordRun) nameHere(source *wordRow) string {
	if source.table.name == "site" {
		return r.siteHere(source.cells["name"])
	}
	if e := r.listed(source); e != nil && e.Action == plan.Skipped {
		if was := r.claimOf(source); was != nil {
			return r.after.name(r.after.stamped(was.stamp()))
		}
		if source.table.list != "" {
			// The list keeps its order here, and the pairing decides which of its rows is meant.
			return r.nameHere(r.there.owner(source)) + "/" + anyPlace
		}
	}
	return r.there.nameBy(r.asImported(source), r.nameHere)
}

const anyPlace = "*"

// fitsLine reports whether a line is as expected, where [anyPlace] stands for any place in a list.
func fitsLine(got, want string) bool {
	literal := strings.NewReplacer(`\`, `\\`, `[`, `\[`, `?`, `\?`, "/"+anyPlace, "/*", "*", `\*`)
	// The pattern is well formed, since all that is special in it is escaped.
	fits, _ := path.Match(literal.Replace(want), got)
	return fits
}
