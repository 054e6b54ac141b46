package entity

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// treeTable has a parent, a name and a second text, of which some are its key.
func treeTable(key []int) *Table {
	table := &Table{Name: "node", Key: key}
	table.Add(Field{Name: "parent", To: table})
	table.Add(Field{Name: "name", Type: TypeText})
	table.Add(Field{Name: "kind", Type: TypeText})
	return table
}

func addNode(set *Set, table *Table, parent *Row) *Row {
	row := set.New(table, TupleOf(nil, Text(fmt.Sprint("n", len(set.Rows))), Text(fmt.Sprint(len(set.Rows)%3))))
	row.Refs[0] = parent
	return row
}

func TestSharedKeysAreTheRowsOwnInAnyTreeAndOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		table := treeTable(rapid.Permutation([]int{0, 1, 2}).Draw(t, "key"))
		table.SetLabelField(rapid.SampledFrom([]int{-1, -1, 2}).Draw(t, "label"))
		table.SetIdentityField(rapid.SampledFrom([]int{-1, 2}).Draw(t, "identity"))
		set := &Set{}
		addNode(set, table, nil)
		for _, above := range rapid.SliceOfN(rapid.IntRange(1, 3), 60, 90).Draw(t, "parents") {
			addNode(set, table, set.Rows[max(0, len(set.Rows)-above)])
		}
		var cache KeyCache
		keys := map[*Row]Key{}
		for _, row := range rapid.Permutation(set.Rows).Draw(t, "order") {
			keys[row] = cache.Of(row)
		}
		for row, key := range keys {
			if !slices.Equal(key, row.Key()) {
				t.Fatalf("got %#v, want %#v", key, row.Key())
			}
		}
	})
}

func TestTheKeysOfAChainShareTheirMemory(t *testing.T) {
	for _, key := range [][]int{{0, 1}, {1, 0}} {
		table, set := treeTable(key), &Set{}
		var cache KeyCache
		var last *Row
		parts := map[*Part]bool{}
		for range 1000 {
			last = addNode(set, table, last)
			shared := cache.Of(last)
			for i := range shared {
				parts[&shared[i]] = true
			}
		}
		// On their own, the keys would have half a million parts.
		if len(parts) > 10_000 {
			t.Errorf("with the key %v, the chain has %d parts", key, len(parts))
		}
	}
}
