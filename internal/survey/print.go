package survey

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"transport/internal/catalog"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/schema"
)

const preamble = `# A draft. Read each line marked "guess", then run "transport catalog check".
#
# A database cannot tell these, so add them yourself:
#   mapped: true                  the table's rows belong to one environment
#   local: [column]               written for a new row, never overwritten
#   on_create: {column: value}    what a local column starts with
`

var plainWord = regexp.MustCompile(`^[A-Za-z_][\w.]*$`)

func word(text string) string {
	if plainWord.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text)
}

func words(columns []*schema.Column) string {
	return "[" + dialect.List(columns, ", ", func(_ int, c *schema.Column) string { return word(c.Name) }) + "]"
}

func (d *drafter) print(name string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s\nname: %s  # must be the same in every environment\ntables:\n", preamble, word(name))
	for _, g := range d.kept() {
		line := func(text, comment string) {
			fmt.Fprintf(&b, "%-44s # %s\n", text, entity.Visible(comment))
		}
		if heading := "  " + word(g.Label()) + ":"; g.neededBy != nil {
			line(heading, g.neededBy.Label()+" refers to it")
		} else {
			fmt.Fprintln(&b, heading)
		}
		d.printTable(g, func(name, value, comment string) { line("    "+name+": "+value, comment) })
	}
	if reasons := d.leftOut("\n#   "); reasons != "" {
		fmt.Fprintf(&b, "\n# Left out. To move one of these, add it above with a key of your choice.%s\n", reasons)
	}
	return b.String()
}

func (d *drafter) leftOut(prefix string) string {
	var b strings.Builder
	for _, g := range d.tables {
		if g.leftOut != "" {
			b.WriteString(prefix + entity.Visible(g.Label()+": "+g.leftOut))
		}
	}
	return b.String()
}

func (d *drafter) printTable(g *guess, say func(name, value, comment string)) {
	say("key", words(g.key), g.keyWhy)
	if g.owner != nil {
		say("owner", word(g.ownerColumn(g.owner).Name), "guess: deletes cascade from "+g.owner.To.Label())
	}
	var secret, local, ignore []*schema.Column
	var references, ignoreWhy []string
	for _, c := range g.Columns {
		switch fk, to := g.reference(c), d.strands(g, c); {
		case slices.Contains(g.key, c) || c.Computed:
		case ignorableAudit(c):
			ignore, ignoreWhy = append(ignore, c), append(ignoreWhy, "audit columns")
			continue
		case to != nil:
			ignore, ignoreWhy = append(ignore, c), append(ignoreWhy, c.Name+" refers to "+to.Label()+", which is left out")
			continue
		case fk != nil || d.identifies(g, c):
		case looksSecret(c):
			secret = append(secret, c)
		case looksAudit(c):
			local = append(local, c)
		}
		if fk := g.reference(c); fk != nil && !slices.Contains(g.ForeignKeys, fk) {
			references = append(references, word(c.Name)+": "+word(fk.To.Label()+"."+fk.ToColumns[0].Name))
		}
	}
	if references != nil {
		say("references", "{"+strings.Join(references, ", ")+"}", "guess: by name, and no row says otherwise")
	}
	if secret != nil {
		say("secret", words(secret), "guess: by name")
	}
	if local != nil {
		say("local", words(local), "guess: audit columns that a new row must have")
	}
	if ignore != nil {
		slices.Sort(ignoreWhy)
		say("ignore", words(ignore), "guess: "+strings.Join(slices.Compact(ignoreWhy), "; "))
	}
	if kind := g.newID(); kind != "" {
		say("new_id", kind, "guess: "+g.PrimaryKey[0].Name+" has no default; remove this if a trigger fills it")
	}
}

// identifies reports whether a column is one by which rows are found or referred to.
func (d *drafter) identifies(g *guess, c *schema.Column) bool {
	return slices.Contains(g.PrimaryKey, c) || slices.ContainsFunc(d.schema.Tables, func(t *schema.Table) bool {
		return slices.ContainsFunc(t.ForeignKeys, func(fk *schema.ForeignKey) bool { return slices.Contains(fk.ToColumns, c) })
	})
}

func (g *guess) newID() string {
	if len(g.PrimaryKey) != 1 {
		return ""
	}
	switch id := g.PrimaryKey[0]; {
	case id.Identity || id.HasDefault || id.Computed || slices.Contains(g.key, id) || g.reference(id) != nil:
		return ""
	case id.Type == entity.TypeInteger || id.Type == entity.TypeDecimal:
		return catalog.NewMaxPlusOne
	default:
		return catalog.NewUUID
	}
}
