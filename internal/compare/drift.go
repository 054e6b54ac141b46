// Package compare asks how things stand, and only reads: what has changed in an environment since its imports,
// and how any two environments, bundles or folders differ.
package compare

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/history"
	"transport/internal/plan"
	"transport/internal/target"
)

// Drift is what was changed in an environment since its imports.
type Drift struct {
	// Entities are in the order of their tables and keys.
	Entities []Drifted
	// HasImports is clear if nothing was ever imported, so that nothing can have drifted.
	HasImports bool

	reader *target.Reader
}

// Drifted is one entity that is not as an import left it.
type Drifted struct {
	// Left is how that import left it, and Here how it is. One of them may be nil.
	Left, Here *entity.Row
	Since      history.Import
	// Changes lead from the one to the other. An entity that is gone has none.
	Changes []plan.RowChange
}

// Row returns the entity as it is, or as it last was.
func (d Drifted) Row() *entity.Row { return cmp.Or(d.Here, d.Left) }

// Zero overwrites what was read, secrets included.
func (d *Drift) Zero() {
	if d.reader != nil {
		d.reader.Set.Arena.Zero()
	}
}

// FindDrift reads one consistent state of a database. Patterns, if there are any, select the entities that count.
// The caller zeroes the result.
func FindDrift(ctx context.Context, db *database.DB, file *catalog.File, patterns []string) (*Drift, error) {
	drift := &Drift{}
	err := db.Read(ctx, func(tx *database.Tx) error { return drift.find(ctx, tx, file, patterns) })
	if err != nil {
		drift.Zero()
		return nil, err
	}
	return drift, nil
}

func (d *Drift) find(ctx context.Context, tx *database.Tx, file *catalog.File, texts []string) error {
	// This refuses a database that a newer release has migrated.
	if _, err := tx.Pending(ctx, database.OwnMigrations); err != nil {
		return err
	}
	bound, err := target.Bind(ctx, tx, file)
	if err != nil {
		return err
	}
	patterns, err := bound.ParsePatterns(texts)
	if err != nil {
		return err
	}
	if at := slices.IndexFunc(patterns, func(p catalog.Pattern) bool { return p.Table.Mapped }); at >= 0 {
		return fault.New(fault.Usage,
			"“%s” selects mapped rows, which belong to this environment and have no drift. %s",
			patterns[at].Text, selectUnderMapped)
	}
	ledger, err := history.OpenLedger(ctx, tx, bound)
	if err != nil {
		return err
	}
	if d.HasImports, err = ledger.HasImports(ctx); err != nil || !d.HasImports {
		return err
	}
	d.reader = target.NewReader(tx, bound)
	here, err := d.reader.Everything(ctx)
	if err != nil {
		return err
	}
	present := here.Present()
	baselines, vanished, err := ledger.Drift(ctx, present)
	if err != nil {
		return err
	}
	var comparer plan.Comparer
	for root, base := range baselines {
		// A grown catalog changes the fingerprint too, so only the rows can tell whether there is drift.
		if changes := base.ChangesTo(root, bound, &comparer); len(changes) > 0 {
			drifted := Drifted{Left: base.Root, Here: root, Changes: changes, Since: history.Import{ID: base.Import}}
			d.Entities = append(d.Entities, drifted)
		}
	}
	for _, v := range vanished {
		d.Entities = append(d.Entities, Drifted{Left: v.Root, Since: history.Import{ID: v.Import}})
	}
	if err := d.keepSelected(patterns, present); err != nil {
		return err
	}
	for i, drifted := range d.Entities {
		if d.Entities[i].Since, err = ledger.Heading(ctx, drifted.Since.ID); err != nil {
			return err
		}
	}
	d.sort()
	return nil
}

// keepSelected refuses a pattern that fits nothing, since a mistyped one would report no drift for ever.
func (d *Drift) keepSelected(patterns []catalog.Pattern, present []*entity.Row) error {
	fits := func(p catalog.Pattern, drifted Drifted) bool {
		return p.Selects(drifted.Here, (*entity.Row).Key) || p.Selects(drifted.Left, (*entity.Row).Key)
	}
	for _, p := range patterns {
		fitsDrifted := slices.ContainsFunc(d.Entities, func(drifted Drifted) bool { return fits(p, drifted) })
		fitsRoot := func(root *entity.Row) bool { return fits(p, Drifted{Here: root}) }
		if !fitsDrifted && !slices.ContainsFunc(present, fitsRoot) {
			return fault.New(fault.NotFound, "Nothing matches “%s”, here or among what imports left. "+
				"A pattern covers a whole key; * stands for any text.", p.Text)
		}
	}
	d.Entities = slices.DeleteFunc(d.Entities, func(drifted Drifted) bool {
		picks := func(p catalog.Pattern) bool { return fits(p, drifted) }
		return len(patterns) > 0 && !slices.ContainsFunc(patterns, picks)
	})
	return nil
}

// sort goes by keys as they are typed, since the rows come from several snapshots.
func (d *Drift) sort() {
	names := map[*entity.Row]string{}
	for _, drifted := range d.Entities {
		names[drifted.Row()] = strings.ToLower(drifted.Row().Table.Name) + "\x00" + drifted.Row().Key().String()
	}
	slices.SortFunc(d.Entities, func(a, b Drifted) int { return cmp.Compare(names[a.Row()], names[b.Row()]) })
}
