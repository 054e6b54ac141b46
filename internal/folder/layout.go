package folder

import (
	"slices"
	"strconv"
	"strings"

	"transport/internal/embedded"
	"transport/internal/entity"
)

// layout says under which names a row of one table has its columns and the rows that it owns.
type layout struct {
	// fields is the order in which they are written, which begins with the key.
	fields []int
	// members has the columns, by their field, and then the other names.
	members []member
	// byName has each member's position under its name, and under that in lower case.
	byName map[string]int
	// forms has the embedded forms of each field.
	forms [][]idForm
}

// member is a column, a table of owned rows, or else the mark of a dependency.
type member struct {
	name  string
	owned *entity.Table
}

// idForm is one way in which a text holds ids.
type idForm struct {
	entity.Form
	// name is that of its table, with a number after it if an earlier form leads there too.
	name   string
	finder embedded.Finder
}

// layouts has a layout for each table of a content.
type layouts map[*entity.Table]*layout

// layoutsOf returns, if a pattern or a path cannot be used, the table that has it.
func layoutsOf(tables []*entity.Table) (all layouts, unfit *entity.Table) {
	all = layouts{}
	for _, table := range tables {
		l := &layout{fields: slices.Clone(table.Key), byName: map[string]int{}}
		for field, f := range table.Fields {
			if !table.InKey(field) {
				l.fields = append(l.fields, field)
			}
			forms, err := idFormsOf(f.Forms)
			if _, repeats := l.byName[f.Name]; err != nil || repeats && l.members[l.byName[f.Name]].name == f.Name {
				return nil, table
			}
			l.forms = append(l.forms, forms)
			l.add(member{name: f.Name})
		}
		all[table] = l
	}
	byName := func(a, b *entity.Table) int { return strings.Compare(a.Name, b.Name) }
	for _, table := range slices.SortedFunc(slices.Values(tables), byName) {
		owners := table.OwnerTables()
		slices.SortFunc(owners, byName)
		for _, owner := range slices.Compact(owners) {
			all[owner].add(member{name: all[owner].freeName(table.Name), owned: table})
		}
	}
	for _, l := range all {
		l.add(member{name: l.freeName("dependency")})
	}
	return all, nil
}

func (l *layout) add(m member) {
	if _, isTaken := l.byName[strings.ToLower(m.name)]; !isTaken {
		l.byName[strings.ToLower(m.name)] = len(l.members)
	}
	l.byName[m.name] = len(l.members)
	l.members = append(l.members, m)
}

// freeName puts an underscore before a name that is taken.
func (l *layout) freeName(name string) string {
	for l.find(name) >= 0 {
		name = "_" + name
	}
	return name
}

// find returns the position of a member, in any letter case, or -1.
func (l *layout) find(name string) int {
	if at, found := l.byName[name]; found {
		return at
	}
	if at, found := l.byName[strings.ToLower(name)]; found {
		return at
	}
	return -1
}

// dependency returns the position of the mark of a dependency.
func (l *layout) dependency() int { return len(l.members) - 1 }

func (l *layout) names() []string {
	names := make([]string, len(l.members))
	for i, m := range l.members {
		names[i] = m.name
	}
	return names
}

func idFormsOf(forms *entity.Forms) (all []idForm, err error) {
	if forms == nil {
		return nil, nil
	}
	counts := map[*entity.Table]int{}
	for _, form := range forms.Embedded {
		named := idForm{Form: form, name: form.To.Name}
		if counts[form.To]++; counts[form.To] > 1 {
			named.name += "#" + strconv.Itoa(counts[form.To])
		}
		if form.Path != "" {
			named.finder, err = embedded.ByPath(form.Path)
		} else {
			named.finder, err = embedded.ByPattern(form.Pattern)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, named)
	}
	return all, nil
}
