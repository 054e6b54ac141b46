package compare

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"transport/internal/catalog"
	"transport/internal/database"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/plan"
	"transport/internal/planner"
	"transport/internal/target"
)

// Request asks how two sides differ.
type Request struct {
	A, B Side
	// Catalog is that of a side which is a database. It may be nil if neither is.
	Catalog *catalog.File
	// Patterns select the entities that count. With none, all do.
	Patterns []string
	// Mappings lead from A's keys to B's.
	Mappings []plan.MappingChoice
}

// Diff is how two sides differ.
type Diff struct {
	// Entities are those that differ. Mapped are those of mapped tables that do, which is no difference.
	Entities, Mapped []Difference
	Same             int
	// Notes say what was not compared.
	Notes []string

	arenas []*entity.Arena
}

// Difference is one entity in which two sides differ. A side that lacks it is nil.
type Difference struct {
	A, B *entity.Row
	// Changes lead from A's version to B's.
	Changes []plan.RowChange
	// Problem says why the two cannot be compared, if they cannot.
	Problem string
}

// Zero overwrites what was read of a database. A side's content is its caller's to zero.
func (d *Diff) Zero() {
	for _, arena := range d.arenas {
		arena.Zero()
	}
}

// differ is the state of one call of [Sides]. One side plays the source of an import, and the other its target.
type differ struct {
	*Diff
	Request
	source, target Side
	sourceIsA      bool
	// sourceSnapshot is set once the source is read.
	sourceSnapshot *entity.Snapshot
}

// names returns the letters by which the user knows the source and the target.
func (d *differ) names() (source, target string) {
	if d.sourceIsA {
		return "A", "B"
	}
	return "B", "A"
}

// Sides compares two sides, and changes their contents as it does so. The caller zeroes the result.
func Sides(ctx context.Context, r Request) (*Diff, error) {
	if err := r.checkCatalogs(); err != nil {
		return nil, err
	}
	d := &differ{Diff: &Diff{}, Request: r, source: r.A, target: r.B, sourceIsA: true}
	// Only a database knows which keys and values it holds equal, so it plays the target if the mappings allow that.
	if back, isOneToOne := reversed(r.Mappings); r.B.DB == nil && r.A.DB != nil && isOneToOne {
		d.source, d.target, d.sourceIsA, d.Mappings = r.B, r.A, false, back
	}
	var err error
	if d.target.DB != nil {
		err = d.target.DB.Read(ctx, func(tx *database.Tx) error { return d.compareWithDatabase(ctx, tx) })
	} else {
		err = d.compareWithContent(ctx)
	}
	if err != nil {
		d.Zero()
		return nil, err
	}
	return d.Diff, nil
}

func (r Request) checkCatalogs() error {
	name := func(s Side) string {
		if s.DB == nil {
			return s.Content.Manifest.Catalog
		}
		return r.Catalog.Name
	}
	if !strings.EqualFold(name(r.A), name(r.B)) {
		return fault.New(fault.BadBundle, "A has the catalog “%s” and B “%s”, so they cannot be compared. "+
			"Give a database's catalog with --catalog.", entity.Visible(name(r.A)), entity.Visible(name(r.B)))
	}
	return nil
}

func reversed(mappings []plan.MappingChoice) (back []plan.MappingChoice, isOneToOne bool) {
	for _, m := range mappings {
		leadsThere := func(other plan.MappingChoice) bool {
			return plan.SameRow(other.Table, other.From, m.Table, m.To)
		}
		if slices.ContainsFunc(back, leadsThere) {
			return nil, false
		}
		back = append(back, plan.MappingChoice{Table: m.Table, From: m.To, To: m.From})
	}
	return back, true
}

func (d *differ) compareWithDatabase(ctx context.Context, tx *database.Tx) error {
	bound, err := target.Bind(ctx, tx, d.Catalog)
	if err != nil {
		return err
	}
	reader := target.NewReader(tx, bound)
	d.arenas = append(d.arenas, &reader.Set.Arena)
	// Two databases have one catalog, so neither's rules need be known before the other is read.
	var readingAhead sync.WaitGroup
	var readErr error
	if d.source.DB != nil {
		readingAhead.Go(func() { _, readErr = reader.Everything(ctx) })
	}
	snapshot, err := d.source.read(ctx, d.Catalog)
	readingAhead.Wait()
	d.keep(snapshot)
	if err := cmp.Or(err, readErr); err != nil {
		return err
	}
	return d.compare(ctx, planner.ComparisonInput{Catalog: bound, Find: reader.Find})
}

func (d *differ) compareWithContent(ctx context.Context) error {
	snapshot, err := d.source.read(ctx, d.Catalog)
	d.keep(snapshot)
	if err != nil {
		return err
	}
	content := d.target.Content
	if d.Catalog != nil {
		d.Catalog.SecretColumns().Mark(content.Tables)
	}
	shapes := catalog.OfShapes(content.Manifest.Catalog, content.Tables)
	return d.compare(ctx, planner.ComparisonInput{Catalog: shapes, Find: contentAsTarget(content)})
}

func (d *differ) keep(source *entity.Snapshot) {
	d.sourceSnapshot = source
	if source != nil && d.source.DB != nil {
		d.arenas = append(d.arenas, &source.Set.Arena)
	}
}

func (d *differ) compare(ctx context.Context, in planner.ComparisonInput) (err error) {
	in.Source, in.Mappings = d.sourceSnapshot, d.Mappings
	_, in.TargetName = d.names()
	if in.Patterns, err = in.Catalog.ParsePatterns(d.Patterns); err != nil {
		return err
	}
	if err := d.checkMappings(in.Catalog); err != nil {
		return err
	}
	d.Notes = d.notes(in.Catalog, in.Patterns)
	comparison, err := planner.Compare(ctx, in)
	if err != nil {
		return err
	}
	d.arenas = append(d.arenas, comparison.Arena)
	d.Entities, d.Mapped, d.Same = d.fromAToB(comparison.Entities), d.fromAToB(comparison.Mapped), comparison.Same
	return nil
}

// checkMappings refuses one of a row that the source lacks. The planner would speak of a choice and a bundle.
func (d *differ) checkMappings(c *catalog.Catalog) error {
	for _, m := range d.Mappings {
		table := c.Table(m.Table)
		isIt := func(row *entity.Row) bool { return c.Table(row.Table.Name) == table && row.Key().Equal(m.From) }
		if table != nil && !slices.ContainsFunc(d.sourceSnapshot.Set.Rows, isIt) {
			source, _ := d.names()
			return planner.ErrNoSuchRow(source, table.Name, m.From)
		}
	}
	return nil
}

func (d *differ) fromAToB(compared []plan.Compared) []Difference {
	differences := make([]Difference, len(compared))
	opposite := map[plan.Action]plan.Action{
		plan.Create: plan.Delete,
		plan.Update: plan.Update,
		plan.Delete: plan.Create,
	}
	for i, c := range compared {
		differences[i] = Difference{A: c.Target, B: c.Source, Changes: c.Changes, Problem: c.Problem}
		if !d.sourceIsA {
			continue
		}
		differences[i].A, differences[i].B = c.Source, c.Target
		for j, change := range c.Changes {
			c.Changes[j].Action = opposite[change.Action]
			c.Changes[j].Before, c.Changes[j].After = change.After, change.Before
		}
	}
	return differences
}
