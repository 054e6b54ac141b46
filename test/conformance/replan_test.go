package conformance

import (
	"context"
	"errors"
	"testing"
	"time"

	"transport/internal/api"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/importer"
	"transport/internal/importsession"
	"transport/internal/plan"
	"transport/internal/planner"
	"transport/test/kit"
)

const (
	labelTables = `
		CREATE TABLE label (id $ID, name $TEXT NOT NULL UNIQUE, code int UNIQUE, note $TEXT);
		CREATE TABLE reading (label_id int REFERENCES label (id));`
	labelCatalog = `{name: test, tables: {label: {key: [name]}}}`
	threeLabels  = `INSERT INTO label (name, code) VALUES ('a', 1), ('b', 2), ('c', 3)`
)

// inReview runs work on a session that has planned a bundle once.
func inReview(target *kit.Env, data []byte, choices string, work func(s *importsession.Session)) {
	target.T.Helper()
	kit.Check(target.T, target.Importer.WithSession(context.Background(), func(s *importsession.Session) error {
		_, err := target.Importer.Do(context.Background(), s, target.OfCaller(target.Job(data, choices, false).Request))
		if err == nil {
			work(s)
		}
		return err
	}))
}

func skipping(s *importsession.Session, table string, key ...string) plan.Choices {
	choices := s.Choices
	choices.Decide(plan.EntityChoice{Table: table, Key: entity.KeyOf(key...), Action: plan.Skip})
	return choices
}

func described(s *importsession.Session) *api.Plan {
	return api.Describe(importer.OutcomeOf(s), "test", api.AllRows)
}

func TestADecisionSeesWhatHasHappenedToTheTargetSinceThePlanBefore(t *testing.T) {
	t.Parallel()
	const choices = "prune: true\non_drift: overwrite\nallow_deletes: true\n"
	for name, c := range map[string]struct {
		sql string
		// startsOver is clear for a change that the plan before could not have read.
		startsOver bool
	}{
		"a value changes":            {`UPDATE label SET note = 'by hand' WHERE name = 'b'`, true},
		"a row is added":             {`INSERT INTO label (name, code) VALUES ('c', 30)`, true},
		"a row is deleted":           {`DELETE FROM label WHERE name = 'b'`, true},
		"values change places":       {`UPDATE label SET note = CASE note WHEN 'x' THEN 'y' ELSE 'x' END`, true},
		"a removal comes into use":   {`INSERT INTO reading SELECT id FROM label WHERE name = 'old'`, true},
		"a column is added":          {`ALTER TABLE label ADD unit int`, true},
		"another table gets a row":   {`INSERT INTO reading SELECT id FROM label WHERE name = 'b'`, false},
		"a row is written as it was": {`UPDATE label SET code = code`, false},
	} {
		t.Run(name, func(t *testing.T) {
			kit.Each(t, func(t *testing.T, d string) {
				data := kit.New(t, d, labelCatalog, labelTables, threeLabels).Bundle()
				target := kit.New(t, d, labelCatalog, labelTables,
					`INSERT INTO label (name, code, note) VALUES ('a', 10, 'x'), ('b', 20, 'y'), ('old', 40, 'x')`)
				inReview(target, data, choices, func(s *importsession.Session) {
					basis := s.Basis
					target.Exec(c.sql)
					kit.Check(t, target.Importer.Plan(t.Context(), s, skipping(s, "label", "a")))
					kit.Equal(t, "it started over", s.Basis != basis, c.startsOver)
					fresh := target.Preview(data, choices+"entities: [{table: label, key: [a], action: skip}]")
					kit.Equal(t, "the digest", s.Plan.Digest, fresh.Digest)
					kit.Equal(t, "the blockers", kit.Blockers(described(s)), kit.Blockers(fresh))
				})
			})
		})
	}
}

func TestADecisionSeesAnImportThatChangedNoRow(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source := kit.New(t, d, labelCatalog, labelTables, threeLabels)
		target := kit.New(t, d, labelCatalog, labelTables)
		older := source.Bundle()
		target.Import(older, "")
		inReview(target, older, "", func(s *importsession.Session) {
			source.Clock.Pass(time.Hour)
			target.Import(source.Bundle(), "")
			kit.Check(t, target.Importer.Plan(t.Context(), s, skipping(s, "label", "a")))
			kit.Has(t, kit.Notes(described(s)), "import 2")
		})
	})
}

func TestADecisionSeesAUniqueValueTakenByARowThatNoPlanHasRead(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		data := kit.New(t, d, labelCatalog, labelTables, threeLabels).Bundle()
		target := kit.New(t, d, labelCatalog, labelTables)
		inReview(target, data, "entities: [{table: label, key: [c], action: skip}]", func(s *importsession.Session) {
			target.Exec(`INSERT INTO label (name, code) VALUES ('z', 3)`)
			undecided := s.Choices.WithDecisionsOf(plan.Choices{})
			kit.Check(t, target.Importer.Plan(t.Context(), s, undecided))
			kit.Has(t, kit.Blockers(described(s)), "label “z”")

			// That row has been read now, so it must not be remembered once it has changed.
			target.Exec(`UPDATE label SET name = 'y'`)
			kit.Check(t, target.Importer.Plan(t.Context(), s, undecided))
			kit.Has(t, kit.Blockers(described(s)), "label “y”")
		})
	})
}

func TestADecisionThatFailsLeavesThePlanAsItWas(t *testing.T) {
	t.Parallel()
	const mapping = "mappings: [{table: site, from: [North], to: [South]}]"
	source, target := pair(t, kit.SQLite, twoPoint, `INSERT INTO site (name) VALUES ('South')`)
	inReview(target, source.Bundle(), mapping, func(s *importsession.Session) {
		kit.Fault(t, target.Importer.Plan(t.Context(), s, skipping(s, "kind", "Valve")), fault.Usage, "Valve")
		kit.Equal(t, "the device's key here", described(s).Entities[0].TargetKey.String(), "South/P1")
	})
	inReview(target, source.Bundle(), mapping, func(s *importsession.Session) {
		// This decision gets as far as the rows that have the new values, and cannot read them.
		restore := s.Basis.Checkpoint()
		_, err := s.Basis.Plan(t.Context(), s.Choices, unreadableTarget{})
		kit.Equal(t, "the error", err, errUnreadable)
		restore()
		kit.Equal(t, "the device's key here", described(s).Entities[0].TargetKey.String(), "South/P1")
	})
}

var errUnreadable = errors.New("the connection is lost")

type unreadableTarget struct{ planner.Target }

func (unreadableTarget) Holders(context.Context, []plan.HoldersWanted) ([]plan.Holders, error) {
	return nil, errUnreadable
}
