package conformance

import (
	"bytes"
	"math"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"transport/internal/bundle"
	"transport/test/kit"
)

func throughFolder(t testing.TB, data []byte) []byte {
	t.Helper()
	return kit.Pack(t, kit.Unpack(t, data))
}

func TestValuesSurviveAFolderBetweenEveryPairOfDialects(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, from string) {
		source := kit.New(t, from, tagCatalog, everyType)
		fillEveryType(source)
		kit.Each(t, func(t *testing.T, to string) {
			byBundle, byFolder := kit.New(t, to, tagCatalog, everyType), kit.New(t, to, tagCatalog, everyType)
			byBundle.Import(source.Bundle(), "")
			byFolder.Import(throughFolder(t, source.Bundle()), "")
			kit.Same(t, "the rows", byFolder.Dump(), byBundle.Dump())
		})
	})
}

// awkwardText joins what YAML, Git and editors treat specially with any other characters.
func awkwardText() *rapid.Generator[string] {
	special := rapid.SampledFrom([]string{
		"\n", "\r\n", "\r", "\t", " ", "  ", "no", "null", "007", "1e3", "~", ": ", " #", "- ", "|", ">", "'", `"`, `\`,
		"[", "}", ",", "&a", "*a", "!", "---", "<<", "\u00a0", "\u0085", "\u2028", "\ufeff", "\x1b", "e\u0301", "/",
	})
	return rapid.Custom(func(t *rapid.T) string {
		pieces := rapid.SliceOfN(rapid.OneOf(special, special, rapid.StringN(0, 3, -1)), 0, 8).Draw(t, "pieces")
		// PostgreSQL cannot store a NUL.
		return strings.ReplaceAll(strings.Join(pieces, ""), "\x00", "")
	})
}

func TestAnyValueIsExactAfterAFolder(t *testing.T) {
	t.Parallel()
	const (
		tables = `
			CREATE TABLE tag (id $ID, name $TEXT NOT NULL, words $LONG, big bigint, rough float, bytes $BYTES);
			CREATE TABLE label (id $ID, tag_id int NOT NULL REFERENCES tag (id))`
		catalog = `{name: test, tables: {tag: {key: [name]}, label: {key: [tag_id]}}}`
		values  = `SELECT name, words, big, rough, bytes FROM tag JOIN label ON tag_id = tag.id`
	)
	normal := rapid.Float64().Filter(func(f float64) bool { return f == 0 || math.Abs(f) >= 0x1p-1022 })
	kit.Each(t, func(t *testing.T, d string) {
		source, target := kit.New(t, d, catalog, tables), kit.New(t, d, catalog, tables)
		seeded(t, func(draw *rapid.T) {
			for _, e := range []*kit.Env{source, target} {
				e.Exec(`DELETE FROM label; DELETE FROM tag`)
			}
			for _, mark := range strings.Split("123456789", "") {
				// The mark keeps the keys apart under any collation.
				name := awkwardText().Draw(draw, "name") + mark
				kit.Check(t, source.DB.Run(t.Context(),
					`INSERT INTO tag (name, words, big, rough, bytes) VALUES (?, ?, ?, ?, ?)`,
					name, awkwardText().Draw(draw, "words"), rapid.Int64().Draw(draw, "big"),
					normal.Draw(draw, "rough"), rapid.SliceOf(rapid.Byte()).Draw(draw, "bytes")))
			}
			source.Exec(`INSERT INTO label (tag_id) SELECT id FROM tag`)
			target.Import(throughFolder(t, source.Bundle()), "on_drift: overwrite")
			kit.Same(t, "the values", target.Rows(values), source.Rows(values))
		})
	})
}

func TestSQLiteGetsBackAnyKindOfValueInAnyColumn(t *testing.T) {
	t.Parallel()
	const tables = `
		CREATE TABLE tag (
			id $ID, name $TEXT, a text, b integer, c real, d decimal, e boolean, f blob, g date, h uuid, i json, j
		)`
	columns := strings.Split("abcdefghij", "")
	values := "SELECT name"
	for _, column := range columns {
		values += ", typeof(" + column + "), quote(" + column + "), hex(" + column + ")"
	}
	values += " FROM tag"
	anyValue := rapid.OneOf(
		awkwardText().AsAny(), rapid.Int64().AsAny(), rapid.Float64().AsAny(), rapid.SliceOf(rapid.Byte()).AsAny(),
		rapid.SampledFrom([]any{nil, 0, 1, 2.0, math.Inf(1), "\xff\n", "a\x00b", "true", "0x1f", "2025-01-31"}),
	)
	source := kit.New(t, kit.SQLite, tagCatalog, tables)
	compared := 0
	seeded(t, func(draw *rapid.T) {
		for _, column := range columns {
			source.Exec(`DELETE FROM tag`)
			insert := "INSERT INTO tag (name, " + column + ") VALUES ('x', ?)"
			kit.Check(t, source.DB.Run(t.Context(), insert, anyValue.Draw(draw, column)))
			data := source.Bundle()
			// A few values cannot be imported at all, and a folder must fare as its bundle does.
			byBundle := kit.New(t, kit.SQLite, tagCatalog, tables)
			byFolder := kit.New(t, kit.SQLite, tagCatalog, tables)
			_, bundleErr := byBundle.Try(data, "")
			_, folderErr := byFolder.Try(throughFolder(t, data), "")
			kit.Equal(t, "the folder is refused", folderErr != nil, bundleErr != nil)
			kit.Same(t, "the values", byFolder.Rows(values), byBundle.Rows(values))
			compared += len(byFolder.Rows(values))
		}
	})
	kit.Equal(t, "some were imported", compared > 0, true)
}

func TestAFolderHasItsBundlesContentUnderEveryWord(t *testing.T) {
	t.Parallel()
	compare := func(h *wordHistory, d wordDice) {
		h.open()
		r := h.export(d)
		if r.export.IncludeSecrets {
			r.bundle = h.source.Bundle()
		}
		content := kit.ContentOf(h.t, r.bundle)
		content.Exported, content.Manifest.Created, content.Manifest.Author = time.Time{}, time.Time{}, ""
		var want bytes.Buffer
		_, err := bundle.Write(&want, content, bundle.Lock{})
		kit.Check(h.t, err)
		got := throughFolder(h.t, r.bundle)
		kit.Equal(h.t, "the folder packs to the same bytes", bytes.Equal(got, want.Bytes()), true)
		h.seen["compared"]++
	}
	steps := append(wordSteps(0), compare, compare)
	seen := map[string]int{}
	newTarget := emptyDatabases(t, kit.SQLite)
	seeded(t, func(draw *rapid.T) {
		h := &wordHistory{t: shrinkingT{TB: t, draw: draw}, logf: draw.Logf, newTarget: newTarget, seen: seen}
		h.play(steps, drawSeeds(draw, len(steps)))
	})
	kit.Equal(t, "some were compared", seen["compared"] > 0, true)
}
