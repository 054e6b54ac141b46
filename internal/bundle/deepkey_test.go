package bundle_test

import (
	"fmt"
	"strings"
	"testing"

	"transport/internal/bundle"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/test/kit"
)

// deepTree returns a chain in which each node also has a leaf. Its longest reference has so many levels.
func deepTree(levels int) *bundle.Content {
	table := &entity.Table{Name: "node", Key: []int{0, 1}}
	table.Add(entity.Field{Name: "parent", To: table})
	table.Add(entity.Field{Name: "name", Type: entity.TypeText})
	c := &bundle.Content{Snapshot: entity.Snapshot{Tables: []*entity.Table{table}, Set: &entity.Set{}}}
	add := func(parent *entity.Row, name string) *entity.Row {
		row := c.Set.New(table, entity.TupleOf(nil, entity.Text(name)))
		row.Refs[0] = parent
		c.Entities = append(c.Entities, entity.Entity{Row: row})
		return row
	}
	var parent *entity.Row
	for i := range levels + 1 {
		add(parent, "leaf")
		parent = add(parent, fmt.Sprint("n", i))
	}
	return c
}

func TestTheKeysOfADeepTreeArriveWholeAndCountTowardsTheLimit(t *testing.T) {
	tree := deepTree(60)
	size, err := tree.Encode(&strings.Builder{})
	kit.Check(t, err)
	kit.Equal(t, "the levels written", size.Nesting, 60)

	limits := bundle.DefaultLimits
	limits.Nesting = 60
	read, err := open(written(t, tree, ""), limits, "")
	kit.Check(t, err)
	kit.Equal(t, "rows", len(read.Set.Rows), len(tree.Set.Rows))
	for i, e := range tree.Entities {
		kit.Equal(t, "a key", read.Entities[i].Key().String(), e.Key().String())
	}
	limits.Nesting--
	_, err = open(written(t, tree, ""), limits, "")
	kit.Fault(t, err, fault.TooLarge, "59 levels", "--max-nesting")
}

func TestAKeyThatIsDeeperThanAnyLimitAllowsIsNotCalledDamaged(t *testing.T) {
	const levels = 10_500
	key := strings.Repeat("[", levels) + "null" + strings.Repeat(`,"a"]`, levels)
	data := zipped(t, "content.jsonl.gz", packed(fmt.Sprintf(head+line, 1, key, "a", "0"), "", 0))
	_, err := open(data, bundle.DefaultLimits, "")
	kit.Fault(t, err, fault.TooLarge, "4,000 levels", "raise --max-nesting")
	_, err = open(data, bundle.NoLimits, "")
	kit.Fault(t, err, fault.TooLarge, "9,998 levels", "cannot raise")
}
