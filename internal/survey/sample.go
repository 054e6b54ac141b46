package survey

import (
	"context"
	"maps"
	"slices"

	"transport/internal/database"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

// These bound what a survey reads, however large the database is.
const (
	// firstRows are read of each table, to learn how wide its rows are.
	firstRows = 200
	// mostRows and mostBytes bound the sample of one table.
	mostRows  = 20_000
	mostBytes = 16 << 20
	// Samples shrink towards fewestRows as the rowBudget of the whole survey is spent.
	fewestRows = 2_000
	rowBudget  = 400_000
	// mostHeldValues bounds the samples that are kept for a second look.
	mostHeldValues = 2_000_000
)

// sample is some rows of a table.
type sample struct {
	rows int
	// whole is set if the table has no other rows.
	whole  bool
	bytes  int
	values map[*schema.Column][]entity.Value
	// withheld has the columns that a catalog calls secret, so that no guess quotes one by mistake.
	withheld map[*schema.Column][]entity.Value
}

func newSample() *sample {
	return &sample{values: map[*schema.Column][]entity.Value{}, withheld: map[*schema.Column][]entity.Value{}}
}

// with returns the sample with a column that it may have withheld, for a guess that quotes none of its values.
func (s *sample) with(column *schema.Column) *sample {
	if s.withheld[column] == nil {
		return s
	}
	wider := *s
	wider.values = maps.Clone(s.values)
	wider.values[column] = s.withheld[column]
	return &wider
}

// at returns NULL for a column that was not read.
func (s *sample) at(column *schema.Column, row int) entity.Value {
	if values := s.values[column]; values != nil {
		return values[row]
	}
	return nil
}

// spell returns one text for a row's values in some columns, which is the same for the number 7 and the text 7.
func (s *sample) spell(columns []*schema.Column, row int) string {
	return dialect.List(columns, "\x00", func(_ int, c *schema.Column) string { return s.at(c, row).String() })
}

// texts returns the values of a column that are neither NULL nor empty, each once, in the order of the rows.
func (s *sample) texts(column *schema.Column) []string {
	var texts distinct
	for _, value := range s.values[column] {
		texts.add(value.String())
	}
	return texts.list
}

// filled counts the rows in which a column is neither NULL nor empty.
func (s *sample) filled(column *schema.Column) (rows int) {
	for _, value := range s.values[column] {
		if !isBlank(value) {
			rows++
		}
	}
	return rows
}

// only returns the rows that pass a test.
func (s *sample) only(passes func(row int) bool) *sample {
	kept := newSample()
	kept.whole = s.whole
	for row := range s.rows {
		if !passes(row) {
			continue
		}
		kept.rows++
		for column, values := range s.values {
			kept.values[column] = append(kept.values[column], values[row])
		}
		for column, values := range s.withheld {
			kept.withheld[column] = append(kept.withheld[column], values[row])
		}
	}
	return kept
}

// repeats counts the rows whose values in some columns an earlier row has too.
func (s *sample) repeats(columns []*schema.Column) int {
	seen := make(map[string]bool, s.rows)
	var key entity.Tuple
	for row := range s.rows {
		key = key[:0]
		for _, column := range columns {
			key = key.Append(s.at(column, row))
		}
		seen[string(key)] = true
	}
	return s.rows - len(seen)
}

func isBlank(value entity.Value) bool {
	return value.IsNull() || (value.Kind() == entity.KindText && len(value.Data()) == 0)
}

// distinct gathers texts that are not empty, each once.
type distinct struct {
	list []string
	has  map[string]bool
}

func (d *distinct) add(text string) {
	if text == "" || d.has[text] {
		return
	}
	if d.has == nil {
		d.has = map[string]bool{}
	}
	d.has[text] = true
	d.list = append(d.list, text)
}

// sampler makes the bounded reads of one survey. As a transaction is given up at its first error, so is a
// sampler: it then finds no rows, and keeps the error in err for the end of the survey.
type sampler struct {
	ctx context.Context
	tx  *database.Tx
	// These keep a survey from what it has no right to, and from secrets.
	mayRead       func(*schema.Table) bool
	mayReadColumn func(*schema.Table, *schema.Column) bool
	withholds     func(*schema.Table, *schema.Column) bool
	err           error

	samples    map[*schema.Table]*sample
	ids        map[*schema.Table]*idSet
	rowsRead   int
	heldValues int
}

// canRead reports whether a table's rows can be looked at.
func (s *sampler) canRead(table *schema.Table) bool { return table.Concealed == "" && s.mayRead(table) }

// read passes the rows of a query to yield, in a buffer that it then reuses.
func (s *sampler) read(query dialect.Query, yield func(entity.Tuple)) {
	if s.err != nil {
		return
	}
	s.err = s.tx.Select(s.ctx, query, func(row entity.Tuple) error {
		yield(row)
		return nil
	})
}

// sampleOf returns the first rows of a table, or none if it cannot be read.
func (s *sampler) sampleOf(table *schema.Table) *sample {
	if known := s.samples[table]; known != nil {
		return known
	}
	columns := slices.DeleteFunc(slices.Clone(table.Columns), func(column *schema.Column) bool {
		// Binary values may be large, and only a UUID among them tells anything.
		isOpaque := column.Type == entity.TypeBinary && !isUUIDColumn(column)
		return isOpaque || column.Uncarried || column.Concealed != "" || !s.mayReadColumn(table, column)
	})
	if !s.canRead(table) || len(columns) == 0 {
		return &sample{}
	}
	found := s.readSample(table, columns, firstRows)
	if !found.whole {
		share := min(max((rowBudget-s.rowsRead)/4, fewestRows), mostRows)
		if limit := min(share, mostBytes/(found.bytes/firstRows+1)); limit > firstRows {
			found = s.readSample(table, columns, limit)
		}
	}
	s.rowsRead += found.rows
	size := found.rows * len(columns)
	if s.samples == nil || s.heldValues+size > mostHeldValues {
		s.samples, s.heldValues = map[*schema.Table]*sample{}, 0
	}
	s.samples[table] = found
	s.heldValues += size
	return found
}

func (s *sampler) readSample(table *schema.Table, columns []*schema.Column, limit int) *sample {
	found := newSample()
	byPosition := make([][]entity.Value, len(columns))
	var values []entity.Value
	s.read(dialect.Query{Table: table, Columns: columns, Limit: limit}, func(row entity.Tuple) {
		found.rows++
		found.bytes += len(row)
		values = slices.Clone(row).Split(values[:0])
		for i, value := range values {
			byPosition[i] = append(byPosition[i], value)
		}
	})
	for i, column := range columns {
		if s.withholds(table, column) {
			found.withheld[column] = byPosition[i]
		} else {
			found.values[column] = byPosition[i]
		}
	}
	found.whole = found.rows < limit
	return found
}
