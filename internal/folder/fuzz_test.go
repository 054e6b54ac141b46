package folder_test

import (
	"bytes"
	"maps"
	"math"
	"slices"
	"testing"

	"transport/internal/bundle"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/folder"
	"transport/test/kit"
)

// FuzzRead replaces one file of the frozen folder. What is accepted must pack to a bundle that can be opened,
// and must come back from a second folder with the same hash.
func FuzzRead(f *testing.F) {
	s := newSample(f)
	files := s.files()
	paths := slices.Sorted(maps.Keys(files))
	for i, path := range paths {
		f.Add(uint8(i), files[path])
	}
	f.Add(uint8(0), aliasBomb())
	limits := bundle.Size{Bundle: 1 << 20, Content: 1 << 20, Line: 1 << 18, Rows: 1000, Nesting: 20}
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		s := sample{t: t, dir: s.dir}
		path := paths[int(which)%len(paths)]
		s.put(path, text)
		defer s.put(path, files[path])
		content, err := folder.Read(s.dir, limits)
		if err != nil {
			kit.Equal(t, err.Error(), fault.Is(err, fault.BadBundle) || fault.Is(err, fault.TooLarge), true)
			return
		}
		var packed bytes.Buffer
		_, err = bundle.Write(&packed, content, bundle.Lock{})
		kit.Check(t, err)
		// The first round may still make a value's spelling canonical that was forced by a tag.
		once := sample{t: t, dir: kit.Unpack(t, packed.Bytes())}
		twice := sample{t: t, dir: kit.Unpack(t, kit.Pack(t, once.dir))}
		kit.Equal(t, "the hash after another round", twice.hash(), once.hash())
	})
}

// FuzzValue puts a value of each kind into a column of each type, into a key, and around an id.
func FuzzValue(f *testing.F) {
	for _, text := range []string{
		"", "no", "007", "1e3", "null", "~", " a", "a ", "a: b", "a #b", "\n", "a\n", "\na", " a\nb", "a\n\n", "a\n ",
		"\ta\n\t", "a\r\nb\r\n", "a\rb", "a\r\n\n", "\x00", "\xff\n\\", "\u0085\u2028\ufeff", "'\"", "---\n...\n",
		"<<", "<", "a>>b", "#1", "<<<<<<< a\nb", "{}", "[a, b]", "1.50", "2025-01-01", "a\u200d\nb", "\ufffd", "- a",
	} {
		f.Add(text, int64(len(text)), 0.1)
	}
	f.Add("", int64(math.MinInt64), math.Copysign(0, -1))
	f.Add("", int64(math.MaxInt64), math.Inf(-1))
	f.Add("", int64(0), math.MaxFloat64)
	f.Add("", int64(0), math.SmallestNonzeroFloat64)
	f.Add("", int64(0), 1e20)
	f.Fuzz(func(t *testing.T, text string, n int64, x float64) {
		values := []entity.Value{
			entity.Text(text), entity.Bytes([]byte(text)), entity.Int(n), entity.Float(x), entity.Bool(n%2 == 0), nil,
		}
		for _, value := range values {
			if value.Kind() == entity.KindFloat && math.IsNaN(x) {
				value = entity.Float(math.NaN())
			}
			requireExact(t, value)
		}
	})
}

var everyType = []entity.Type{
	entity.TypeText, entity.TypeInteger, entity.TypeFloat, entity.TypeDecimal, entity.TypeBoolean, entity.TypeBinary,
	entity.TypeDate, entity.TypeInstant, entity.TypeUUID, entity.TypeJSON, entity.TypeAny,
}

// contentWith returns one row that has a value in each column, and that refers to itself whole and within a text.
func contentWith(value entity.Value) *bundle.Content {
	table := &entity.Table{Name: "item", Key: []int{0, len(everyType) - 1}}
	var values entity.Tuple
	for _, columnType := range everyType {
		table.Add(entity.Field{Name: string(columnType), Type: columnType})
		values = values.Append(value)
	}
	table.Add(entity.Field{Name: "whole", To: table})
	forms := &entity.Forms{Embedded: []entity.Form{{To: table, Column: "id", Pattern: `#(\d+)`}}}
	within := table.Add(entity.Field{Name: "within", Type: entity.TypeText, Forms: forms})

	content := &bundle.Content{Snapshot: entity.Snapshot{Tables: []*entity.Table{table}, Set: &entity.Set{}}}
	row := content.Set.New(table, values.Append(nil).Append(value))
	row.Refs[0] = row
	if value.HasData() {
		ids := []entity.EmbeddedID{{To: row}}
		row.Embed(entity.Embedding{Field: within, Around: entity.TupleOf(value, value), IDs: ids})
		row.Values = values.Append(nil).Append(row.Embedding(within).Blank())
	}
	content.Entities = []entity.Entity{{Row: row, Selected: true}}
	return content
}

func requireExact(t *testing.T, value entity.Value) {
	t.Helper()
	content := contentWith(value)
	want := content.Entities[0].Row
	dir := t.TempDir()
	_, err := folder.Write(dir, content)
	kit.Check(t, err)
	read, err := folder.Read(dir, bundle.DefaultLimits)
	if err != nil {
		t.Fatalf("%v\n%s", err, kit.FilesIn(t, dir))
	}
	got := read.Entities[0].Row
	kit.Equal(t, "rows", len(read.Set.Rows), 1)
	for field, f := range want.Table.Fields {
		was, is := want.Values.At(field), got.Values.At(field)
		// A decimal travels as text, whatever SQLite made of it.
		isSameNumber := f.Type == entity.TypeDecimal && !was.HasData() && f.Type.Same(was, is)
		if !is.Equal(was) && !isSameNumber {
			t.Fatalf("%s is %q, want %q\n%s", f.Name, []byte(is), []byte(was), kit.FilesIn(t, dir))
		}
		if embedding := want.Embedding(field); embedding != nil {
			kit.Equal(t, "the text around the id", string(got.Embedding(field).Around), string(embedding.Around))
		}
	}
}
