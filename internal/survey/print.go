package survey

import (
	"fmt"
	"slices"
	"strings"

	"transport/internal/entity"
	"transport/internal/schema"
)

const preamble = `# A draft. Read each line marked "guess" or "to do", then run "transport catalog check".
#
# A database cannot tell these, so add them yourself:
#   mapped: true                  the table's rows belong to one environment
#   local: [column]               written for a new row, never overwritten
#   on_create: {column: value}    what a local column starts with
#   where: {column: value}        only these rows are configuration
#   holds: next                   in a new_id whose counter has the next id, and not the last
#   secret: [column]              also for a value that the application encrypts with its own key
`

// print returns the draft as YAML. It builds the text itself, so that each guess can have a comment.
func (d *drafter) print(name string) string {
	out := &strings.Builder{}
	out.WriteString(preamble)
	if refusals := d.refusals("\n#   "); refusals != "" {
		fmt.Fprintf(out, "\n# to do: not every table that --table names could be drafted.%s\n", refusals)
	}
	fmt.Fprintf(out, "\nname: %s  # must be the same in every environment\ntables:\n", yamlText(name))
	var steps strings.Builder
	for _, table := range d.kept {
		guesses := d.guessColumns(table)
		printHeading(out, table)
		d.printRowWords(out, table, guesses)
		printColumnWords(out, guesses)
		if guesses.derived != nil {
			tell := fmt.Sprintf("Have the application work out %s of %s again.",
				strings.Join(schema.Names(guesses.derived), ", "), table.Label())
			fmt.Fprintf(&steps, "  - {tables: [%s], tell: %q}\n", yamlText(table.Label()), tell)
		}
	}
	if steps.Len() > 0 {
		fmt.Fprintf(out, "\n# to do: where SQL can do it, write sql in place of tell\nafter_apply:\n%s", &steps)
	}
	if reasons := d.leftOutReasons("\n#   "); reasons != "" {
		const heading = "# Left out. To move one of these, name it with --table, or add it above with a key."
		fmt.Fprintf(out, "\n%s%s\n", heading, reasons)
	}
	return out.String()
}

// refusals says why each table that the user meant is left out, and what to do, each line after prefix.
// It goes on to the tables that those lack, since the cause lies there.
func (d *drafter) refusals(prefix string) string {
	var lines strings.Builder
	told := map[*tableDraft]bool{}
	for _, named := range d.tables {
		if !d.drafts[named].meant {
			continue
		}
		for table := d.drafts[named]; table != nil && !table.kept && !told[table]; table = d.drafts[table.lacks] {
			told[table] = true
			lines.WriteString(prefix + entity.Visible(table.Label()+": "+table.leftOutReason+"."))
			lines.WriteString(prefix + "  " + entity.Visible(adviseOnLeftOut(table)))
		}
	}
	return lines.String()
}

// leftOutReasons lists the tables that are left out and why, each after prefix.
func (d *drafter) leftOutReasons(prefix string) string {
	var reasons strings.Builder
	var unrelated []string
	for _, table := range d.tables {
		if d.isKept(table) {
			continue
		}
		if reason := d.reasonToLeaveOut(d.drafts[table]); reason != "" {
			reasons.WriteString(prefix + entity.Visible(table.Label()+": "+reason))
		} else {
			unrelated = append(unrelated, entity.Visible(table.Label()))
		}
	}
	if unrelated != nil {
		const namesPerLine = 4
		reasons.WriteString(prefix + "These were not named, and no reference joins them to a table above:")
		for names := range slices.Chunk(unrelated, namesPerLine) {
			reasons.WriteString(prefix + "  " + strings.Join(names, ", "))
		}
	}
	return reasons.String()
}

// reasonToLeaveOut returns nothing for a table that has nothing to do with those that are kept.
func (d *drafter) reasonToLeaveOut(table *tableDraft) string {
	if table.leftOutReason != "" {
		return table.leftOutReason
	}
	for _, kept := range d.kept {
		for _, l := range kept.seen.links {
			if slices.Contains(l.to, table.Table) {
				return "it was not named, and " + kept.Label() + " can do without it"
			}
		}
	}
	if table.seen == nil {
		return ""
	}
	for _, l := range table.seen.links {
		at := slices.IndexFunc(l.to, d.isKept)
		switch {
		case at < 0:
		case table.owners != nil:
			return "it refers to " + l.to[at].Label() + ", but is a part of " + table.owners[0].to[0].Label()
		default:
			return "it refers to " + l.to[at].Label() + ", but is no part of it"
		}
	}
	return ""
}

func printHeading(out *strings.Builder, table *tableDraft) {
	heading := "  " + yamlText(table.Label()) + ":"
	if table.keptReason != "" {
		printLine(out, heading, table.keptReason)
	} else {
		fmt.Fprintln(out, heading)
	}
}

// printRowWords prints the words that say which rows there are, and how they are told apart.
func (d *drafter) printRowWords(out *strings.Builder, table *tableDraft, guesses columnGuesses) {
	if table.list != nil {
		printLine(out, "    list: "+yamlText(table.list.Name), table.keyReason)
	} else {
		printLine(out, "    key: "+yamlList(table.key), table.keyReason)
	}
	var owners []string
	for _, l := range table.owners {
		owners = append(owners, yamlText(table.columnThatNames(l).Name))
	}
	if owners != nil {
		printGuess(out, "owner", yamlOneOrList(owners), table.ownerReason)
	}
	if d.listsTables(table.Table) {
		printGuess(out, "mapped", "true", "its rows name the application's tables, so each environment has its own")
	}
	identity, reason := d.guessIdentity(table)
	if identity != nil {
		printGuess(out, "identity", yamlText(identity.Name), reason)
	}
	if label := d.guessLabel(table); label != nil {
		printGuess(out, "label", yamlText(label.Name), "people cannot read the key")
	}
	if guesses.where != nil {
		printGuess(out, "where", yamlCondition(guesses.where...), guesses.whereReasons.list...)
	}
	if value, reason := d.guessNewID(table, identity); value != "" {
		printGuess(out, "new_id", value, reason)
	}
}

func printColumnWords(out *strings.Builder, guesses columnGuesses) {
	printReferences(out, guesses.references)
	for _, remark := range guesses.undecided {
		fmt.Fprintf(out, "    # to do: %s\n", entity.Visible(remark))
	}
	printSecrets(out, guesses.secrets)
	if guesses.local != nil {
		printGuess(out, "local", yamlList(guesses.local), guesses.localReasons.list...)
	}
	if guesses.ignore != nil {
		printGuess(out, "ignore", yamlList(guesses.ignore), guesses.ignoreReasons.list...)
	}
	if values := startingValues(guesses.derived); values != "" {
		printGuess(out, "on_create", values, "until after_apply has them worked out")
	}
}

// printSecrets gives each item a line of its own, unless one reason serves for all.
func printSecrets(out *strings.Builder, secrets []secretRows) {
	var items []string
	var reasons distinct
	for _, found := range secrets {
		items = append(items, found.yaml()...)
		reasons.add(found.evidence)
	}
	if len(reasons.list) == 1 {
		printGuess(out, "secret", "["+strings.Join(items, ", ")+"]", reasons.list...)
	}
	if len(reasons.list) <= 1 {
		return
	}
	fmt.Fprintln(out, "    secret:")
	for _, found := range secrets {
		for _, item := range found.yaml() {
			printLine(out, "      - "+item, "guess: "+found.evidence)
		}
	}
}

func printReferences(out *strings.Builder, references []reference) {
	if len(references) == 1 && len(references[0].forms) == 1 {
		only := references[0]
		printGuess(out, "references", "{"+yamlText(only.column.Name)+": "+only.forms[0]+"}", only.reason)
		return
	}
	if references != nil {
		fmt.Fprintln(out, "    references:")
	}
	for _, entry := range references {
		name := "      " + yamlText(entry.column.Name) + ":"
		if len(entry.forms) == 1 {
			printLine(out, name+" "+entry.forms[0], "guess: "+entry.reason)
			continue
		}
		printLine(out, name, "guess: "+entry.reason)
		for _, f := range entry.forms {
			fmt.Fprintln(out, "        - "+f)
		}
	}
}

// printGuess prints one word of a table.
func printGuess(out *strings.Builder, word, value string, reasons ...string) {
	printLine(out, "    "+word+": "+value, "guess: "+strings.Join(reasons, "; "))
}

// printLine pads text, so that the comments line up.
func printLine(out *strings.Builder, text, comment string) {
	fmt.Fprintf(out, "%-44s # %s\n", text, entity.Visible(comment))
}
