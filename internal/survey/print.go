package survey

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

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

// print returns the draft as YAML. It builds the text itself, so that each guess can have a comment.
func (d *drafter) print(name string) string {
	out := &strings.Builder{}
	out.WriteString(preamble)
	fmt.Fprintf(out, "\nname: %s  # must be the same in every environment\ntables:\n", yamlText(name))
	for _, table := range d.keptTables() {
		d.printTable(out, table)
	}
	if reasons := d.leftOutReasons("\n#   "); reasons != "" {
		fmt.Fprintf(out, "\n# Left out. To move one of these, add it above with a key of your choice.%s\n", reasons)
	}
	return out.String()
}

// leftOutReasons lists the tables that are left out and why, each after prefix.
func (d *drafter) leftOutReasons(prefix string) string {
	var reasons strings.Builder
	for _, table := range d.tables {
		if table.isLeftOut() {
			reasons.WriteString(prefix + entity.Visible(table.Label()+": "+table.leftOutReason))
		}
	}
	return reasons.String()
}

func (d *drafter) printTable(out *strings.Builder, table *tableDraft) {
	heading := "  " + yamlText(table.Label()) + ":"
	if table.neededBy != nil {
		printLine(out, heading, table.neededBy.Label()+" refers to it")
	} else {
		fmt.Fprintln(out, heading)
	}
	printWord(out, "key", yamlList(table.key), table.keyReason)
	if table.owner != nil {
		column := table.columnThatNames(table.owner)
		printWord(out, "owner", yamlText(column.Name), "guess: deletes cascade from "+table.owner.To.Label())
	}
	guesses := d.guessColumns(table)
	if guesses.references != nil {
		printWord(out, "references", yamlReferences(guesses.references), "guess: by name, and no row says otherwise")
	}
	if guesses.secret != nil {
		printWord(out, "secret", yamlList(guesses.secret), "guess: by name")
	}
	if guesses.local != nil {
		printWord(out, "local", yamlList(guesses.local), "guess: audit columns that a new row must have")
	}
	if guesses.ignore != nil {
		printWord(out, "ignore", yamlList(guesses.ignore), "guess: "+strings.Join(guesses.ignoreReasons, "; "))
	}
	if kind := table.guessNewID(); kind != "" {
		id := table.PrimaryKey[0]
		printWord(out, "new_id", kind, "guess: "+id.Name+" has no default; remove this if a trigger fills it")
	}
}

// printWord prints one word of a table.
func printWord(out *strings.Builder, word, value, comment string) {
	printLine(out, "    "+word+": "+value, comment)
}

// printLine pads text, so that the comments line up.
func printLine(out *strings.Builder, text, comment string) {
	fmt.Fprintf(out, "%-44s # %s\n", text, entity.Visible(comment))
}

var needsNoQuotes = regexp.MustCompile(`^[A-Za-z_][\w.]*$`)

// yamlText quotes a name if YAML could take it for something else.
func yamlText(text string) string {
	if needsNoQuotes.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text)
}

func yamlList(columns []*schema.Column) string {
	names := dialect.List(columns, ", ", func(_ int, column *schema.Column) string { return yamlText(column.Name) })
	return "[" + names + "]"
}

// yamlReferences writes undeclared references, each of which has one column.
func yamlReferences(references []*schema.ForeignKey) string {
	entries := make([]string, len(references))
	for i, fk := range references {
		to := fk.To.Label() + "." + fk.ToColumns[0].Name
		entries[i] = yamlText(fk.Columns[0].Name) + ": " + yamlText(to)
	}
	return "{" + strings.Join(entries, ", ") + "}"
}
