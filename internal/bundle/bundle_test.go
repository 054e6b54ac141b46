package bundle_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"math"
	"runtime"
	"strings"
	"testing"

	"transport/internal/api"
	"transport/internal/bundle"
	"transport/internal/catalog"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/planner"
	"transport/test/kit"
	"transport/test/plantest"
)

const (
	// head is the first line of a bundle's content. It takes the count of rows.
	head = `{"format":1,"catalog":"test","counts":{"node":%d},` +
		`"tables":[{"name":"node","key":["parent","name"],"owner":"owner","columns":[` +
		`{"name":"parent","references":"node"},` +
		`{"name":"name","type":"text"},` +
		`{"name":"owner","references":"node"},` +
		`{"name":"value","type":"any"}]}]}` + "\n"
	// line is one entity. It takes a parent, a name and a value.
	line = `{"table":"node","selected":true,"row":[%s,"%s",null,%s]}` + "\n"
)

// packed compresses a text that is followed by many copies of another.
func packed(text string, repeated string, times int) []byte {
	var b bytes.Buffer
	w, _ := gzip.NewWriterLevel(&b, gzip.BestSpeed)
	_, _ = io.WriteString(w, text)
	for range times {
		_, _ = io.WriteString(w, repeated)
	}
	_ = w.Close()
	return b.Bytes()
}

// zipped returns a bundle of one named entry, with the manifest of one row.
func zipped(t testing.TB, name string, content []byte) []byte {
	t.Helper()
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	manifest := fmt.Sprintf(`{"format":1,"catalog":"test","counts":{"node":1},"content_hash":"%x"}`,
		sha256.Sum256(content))
	for name, data := range map[string][]byte{"manifest.json": []byte(manifest), name: content} {
		entry, err := w.Create(name)
		kit.Check(t, err)
		_, err = entry.Write(data)
		kit.Check(t, err)
	}
	kit.Check(t, w.Close())
	return b.Bytes()
}

func open(data []byte, limits bundle.Size, passphrase string) (*bundle.Content, error) {
	file, err := bundle.Read(bytes.NewReader(data), limits)
	if err != nil {
		return nil, err
	}
	return file.Unlock(passphrase)
}

var small = bundle.Size{Bundle: 2 << 20, Content: 4 << 20, Line: 1 << 20, Rows: 1000, Nesting: 50}

func TestEachLimitIsNamedAndBoundsMemory(t *testing.T) {
	header := fmt.Sprintf(head, 1)
	filler := strings.Repeat("x", 1<<19)
	for flag, content := range map[string][]byte{
		"--max-entity-mib":  packed(header, filler, 200),
		"--max-content-mib": packed(header, fmt.Sprintf(line, "null", filler, "0"), 200),
		"--max-rows":        packed(header, fmt.Sprintf(line, "null", "a", "0"), 5000),
		"--max-nesting":     packed(header+`{"table":"node","row":[`, "[", 100_000),
		"--max-bundle-mib":  make([]byte, 3<<20),
	} {
		data := zipped(t, "content.jsonl.gz", content)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := open(data, small, "")
		runtime.ReadMemStats(&after)
		kit.Fault(t, err, fault.TooLarge, flag)
		kit.Equal(t, flag+": more than 40 MiB were allocated", after.TotalAlloc-before.TotalAlloc > 40<<20, false)
	}
}

// oneValue returns content of one row with one column.
func oneValue(v entity.Value) *bundle.Content {
	table := &entity.Table{Name: "node", Key: []int{0}}
	table.Add(entity.Field{Name: "value", Type: entity.TypeAny})
	c := &bundle.Content{Snapshot: entity.Snapshot{Tables: []*entity.Table{table}, Set: &entity.Set{}}}
	c.Entities = []entity.Entity{{Row: c.Set.New(table, entity.TupleOf(v))}}
	return c
}

func written(t testing.TB, c *bundle.Content, passphrase string) []byte {
	t.Helper()
	var b bytes.Buffer
	_, err := bundle.Write(&b, c, bundle.Lock{Passphrase: passphrase, WorkFactor: 4})
	kit.Check(t, err)
	return b.Bytes()
}

func TestAHugeWorkFactorIsRefusedBeforeItRuns(t *testing.T) {
	data := written(t, oneValue(nil), "pass")
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	kit.Check(t, err)
	entry, err := archive.File[0].Open()
	kit.Check(t, err)
	content, err := io.ReadAll(entry)
	kit.Check(t, err)
	// The age header gives the work factor at the end of a line.
	costly := bytes.Replace(content, []byte(" 4\n"), []byte(" 19\n"), 1)
	_, err = open(zipped(t, "content.jsonl.gz.age", costly), small, "pass")
	kit.Fault(t, err, fault.TooLarge, "work factor")
	_, err = open(zipped(t, "content.jsonl.gz.age", content[:len(content)-1]), small, "pass")
	kit.Fault(t, err, fault.BadBundle, "damaged")
}

func TestEveryKindOfValueComesBackExactly(t *testing.T) {
	for _, v := range []entity.Value{
		nil,
		entity.Text(""),
		entity.Text("\x00\r\n\"\\\u2028💧"),
		entity.Text("\xff"),
		entity.Bytes(nil),
		entity.Bytes([]byte{0, 255}),
		entity.Bool(true),
		entity.Int(math.MinInt64),
		entity.Int(1<<53 + 1),
		entity.Float(1),
		entity.Float(0.995),
		entity.Float(5e-324),
		entity.Float(math.Inf(-1)),
	} {
		c, err := open(written(t, oneValue(v), ""), small, "")
		kit.Check(t, err)
		kit.Equal(t, "the value", string(c.Entities[0].Values.At(0)), string(v))
	}
}

func TestAPassphraseMeansTheSameInAnyNormalForm(t *testing.T) {
	data := written(t, oneValue(nil), "caf\u00e9")
	_, err := open(data, small, "cafe\u0301")
	kit.Check(t, err)
	_, err = open(data, small, "cafe")
	kit.Fault(t, err, fault.WrongPassphrase)
}

func TestContentDependsOnKeysAloneAndHoldsNoID(t *testing.T) {
	const catalog = "{name: test, tables: {tag: {key: [name], secret: [token]}}}"
	const table = `CREATE TABLE tag (id $ID, name $TEXT, token $TEXT);`
	lines := func(rows string) string {
		data := kit.New(t, kit.SQLite, catalog, table+`INSERT INTO tag VALUES `+rows).Bundle()
		archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
		kit.Check(t, err)
		entry, err := archive.Open("content.jsonl.gz")
		kit.Check(t, err)
		unpacked, err := gzip.NewReader(entry)
		kit.Check(t, err)
		text, err := io.ReadAll(unpacked)
		kit.Check(t, err)
		_, entities, _ := strings.Cut(string(text), "\n")
		return entities
	}
	const want = `{"table":"tag","selected":true,"row":["a",{}]}` + "\n" +
		`{"table":"tag","selected":true,"row":["b",{}]}` + "\n"
	kit.Equal(t, "one order", lines(`(1, 'a', 's'), (2, 'b', 's')`), want)
	kit.Equal(t, "the other", lines(`(7, 'b', NULL), (9, 'a', 't')`), want)
}

func TestExportWarnsOfABundleThatTheDefaultLimitsRefuse(t *testing.T) {
	e := kit.New(t, kit.SQLite, "{name: test, tables: {node: {key: [name], owner: parent}}}", `
		CREATE TABLE node (id $ID, name $TEXT, parent int REFERENCES node);
		WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 4002)
		INSERT INTO node
		SELECT i, i, nullif(i - 1, 0)
		FROM n`)
	result, err := e.Export(t.Context(), io.Discard, api.Export{All: true, NoEncrypt: true})
	kit.Check(t, err)
	kit.Has(t, strings.Join(result.Warnings, ""), "default limits will refuse it", "--max-nesting")
}

func FuzzFile(f *testing.F) {
	f.Add(written(f, oneValue(entity.Int(1)), ""))
	f.Add(written(f, oneValue(entity.Int(1)), "pass"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := open(data, small, "pass"); err != nil && fault.As(err) == nil {
			t.Fatalf("%v is no fault", err)
		}
	})
}

// Whatever can be read can also be planned and written again, without a panic.
func FuzzContent(f *testing.F) {
	f.Add(fmt.Sprintf(head+line+line, 2, `[null,"b"]`, "a", `{"binary":"AA=="}`, "null", "b", "1.5"))
	f.Add(fmt.Sprintf(head, 2) +
		`{"table":"node","row":[null,"a",null,{}],"owned":[{"table":"node","rows":[[[null,"a"],"b",0,true]]}]}`)
	e := kit.New(f, kit.SQLite, "", `
		CREATE TABLE node (
			id $ID,
			parent int REFERENCES node,
			name $TEXT,
			owner int REFERENCES node,
			value
		)`)
	fuzzContent(f, e, "{name: test, tables: {node: {key: [parent, name], owner: owner}}}")
}

func fuzzContent(f *testing.F, e *kit.Env, catalogText string) {
	f.Helper()
	tables, err := e.DB.Inspect(f.Context())
	kit.Check(f, err)
	file, err := catalog.Parse("catalog", []byte(catalogText))
	kit.Check(f, err)
	f.Fuzz(func(t *testing.T, text string) {
		c, err := bundle.Decode(bytes.NewReader(packed(text, "", 0)), small)
		if err != nil {
			kit.Equal(t, "the error is a fault", fault.As(err) != nil, true)
			return
		}
		bound, err := file.Bind(tables)
		kit.Check(t, err)
		in := planner.Input{Catalog: bound, Source: &c.Snapshot}
		if p, err := planner.Make(t.Context(), in, plantest.EmptyTarget(), planner.NoHistory{}); err == nil {
			for _, e := range p.Entities {
				api.Rows(p.Changes(e))
			}
		}
		var again bytes.Buffer
		_, err = c.Encode(&again)
		kit.Check(t, err)
		_, err = bundle.Decode(&again, bundle.DefaultLimits)
		kit.Check(t, err)
	})
}
