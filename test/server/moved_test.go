package server

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"transport/test/kit"
)

const (
	pumpTables = `
		CREATE TABLE hall (id $ID, name $TEXT NOT NULL);
		CREATE TABLE pump (id $ID, hall_id int NOT NULL REFERENCES hall (id), name $TEXT NOT NULL,
			speed int, running int, pin $TEXT);
		INSERT INTO hall (name) VALUES ('A');`
	pumpCatalog = `{name: test, tables: {
		hall: {key: [name], mapped: true},
		pump: {key: [hall_id, name], local: [running], secret: [pin]}}}`
	addPump = `INSERT INTO pump (hall_id, name, speed, running, pin) VALUES `
)

// pumpReview returns a server, and a review there that updates P0, P1 and P2, and creates P3.
func pumpReview(t *testing.T, dialect string) (*kit.Server, kit.Answer) {
	t.Helper()
	source := kit.New(t, dialect, pumpCatalog, pumpTables,
		addPump+`(1, 'P0', 5, 0, 'x'), (1, 'P1', 5, 0, 'x'), (1, 'P2', 5, 0, 'x'), (1, 'P3', 5, 0, 'x')`)
	s := kit.New(t, dialect, pumpCatalog, pumpTables,
		addPump+`(1, 'P0', 1, 0, 'x'), (1, 'P1', 1, 0, 'x'), (1, 'P2', 1, 0, 'x'), (1, 'Old', 1, 0, 'x')`,
	).Serve(kit.Options{})
	return s, s.SignIn("admin").Upload(source.Locked()).Review()
}

var movedRow = regexp.MustCompile(`(?:pump|hall) “A/?(\w*)”`)

// moved returns the last part of each key that a review says has changed in the target.
func moved(page kit.Answer) string {
	_, notice, _ := strings.Cut(page.Body, `id="moves"`)
	notice, _, _ = strings.Cut(notice, "</section>")
	var names []string
	for _, found := range movedRow.FindAllStringSubmatch(notice, -1) {
		names = append(names, found[1])
	}
	return strings.Join(names, " ")
}

func TestEveryKindOfMoveIsMarkedAndStopsApply(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		for name, c := range map[string]struct{ edit, want string }{
			"a value":      {`UPDATE pump SET speed = 2 WHERE name = 'P1'`, "P1"},
			"a secret":     {`UPDATE pump SET pin = 'y' WHERE name = 'P1'`, "P1"},
			"a removal":    {`DELETE FROM pump WHERE name = 'P2'`, "P2"},
			"a new entity": {addPump + `(1, 'P3', 9, 0, 'x')`, "P3"},
			"a rename":     {`UPDATE pump SET name = 'P3' WHERE name = 'P1'`, "P1 P3"},
			"a mapped row": {`UPDATE hall SET name = 'B'`, " P0 P1 P2"},
		} {
			t.Run(name, func(t *testing.T) {
				s, page := pumpReview(t, d)
				s.Exec(c.edit)
				before := s.Rows(`SELECT * FROM pump`)
				page = page.Act("decide?n=0", "do", "skip").Want(http.StatusOK, "You chose <b>skip")
				kit.Equal(t, "what has moved", moved(page), c.want)
				page.Start().Want(http.StatusConflict, "Look at the entities that are marked")
				s.Want(`SELECT * FROM pump`, before...)
				page.Act("seen?round=1").Start().Outcome().Want(http.StatusOK, "is complete")
			})
		}
	})
}

func TestTheUsersOwnChoicesAndOtherRowsAreNoMove(t *testing.T) {
	t.Parallel()
	s, page := pumpReview(t, kit.SQLite)
	s.Exec(`UPDATE pump SET running = 1; UPDATE pump SET speed = 7 WHERE name = 'Old'`)
	page = page.Act("decide?n=1", "do", "copy", fieldOf(page, 1, "copy"), "P1 new").Want(http.StatusOK, "copy of A/P1")
	oldKey := fieldOf(page, 3, "rename")
	page = page.Act("decide?n=3&field="+oldKey, "do", "rename", oldKey, "A/Old")
	page.Want(http.StatusOK, "renamed from A/Old")
	page = page.Act("decide?n=1", "do", "clear")
	kit.Lacks(t, page.Body, "during this review")
	page.Start().Outcome().Want(http.StatusOK, "4 updated")
}

// fieldOf returns the name of a field that the entity at a position has.
func fieldOf(page kit.Answer, position int, kind string) string {
	return page.Act("apply", "then", "/import?open="+strconv.Itoa(position)).Find(`name="(` + kind + `_\d+)"`)
}

func TestAMoveIsFoundThoughAChoiceHidesIt(t *testing.T) {
	t.Parallel()
	s, page := pumpReview(t, kit.SQLite)
	page = page.Act("decide?n=1", "do", "copy", fieldOf(page, 1, "copy"), "P1 new")
	s.Exec(`UPDATE pump SET speed = 2 WHERE name = 'P1'`)
	kit.Equal(t, "what has moved", moved(page.Act("decide?n=1", "do", "overwrite")), "P1")
}

func TestHavingSeenOneMoveCoversNoLaterOne(t *testing.T) {
	t.Parallel()
	s, page := pumpReview(t, kit.SQLite)
	s.Exec(`UPDATE pump SET speed = 2 WHERE name = 'P1'`)
	page = page.Act("decide?n=0", "do", "skip")
	s.Exec(`UPDATE pump SET speed = 3 WHERE name = 'P1'`)
	page = page.Act("decide?n=2", "do", "skip")
	page.Act("seen?round=1").Start().Want(http.StatusConflict, "Look at the entities that are marked")
}
