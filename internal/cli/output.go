package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"transport/internal/api"
	"transport/internal/database"
	"transport/internal/entity"
)

func (a *app) addJSONFlag(command *cobra.Command) {
	command.Flags().BoolVar(&a.json, "json", false, "print one JSON object")
}

func (a *app) addOutputFlags(command *cobra.Command, verbose *bool) {
	a.addJSONFlag(command)
	command.Flags().BoolVarP(verbose, "verbose", "v", false, "list unchanged entities, and every row of new ones")
}

// detail returns how much of each entity the output flags ask for.
func (a *app) detail(verbose bool) api.Detail {
	if a.json || verbose {
		return api.AllRows
	}
	return api.ChangedRows
}

// detailOf is [app.detail] for a job. An undo may delete millions of rows, which it only counts unless asked.
func (a *app) detailOf(job api.Job, verbose bool) api.Detail {
	if detail := a.detail(verbose); detail == api.AllRows || job.Undo == 0 {
		return detail
	}
	return api.Summary
}

// printLines prints a text in which nothing but its line ends can act on a terminal.
func printLines(w io.Writer, format string, args ...any) {
	for line := range strings.SplitSeq(fmt.Sprintf(format, args...), "\n") {
		// Standard output keeps a failure, and there is nobody to tell of one on standard error.
		_, _ = fmt.Fprintln(w, entity.Visible(line))
	}
}

// note tells the user something that is not the command's result.
func (a *app) note(format string, args ...any) { printLines(a.stderr, format, args...) }

// printJSON prints one of the messages, which all marshal.
func (a *app) printJSON(message any) {
	a.json = false
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(message) // The output keeps a failure to write.
}

// withoutPasswordsOf hides, in a message, each argument that may be a DSN with its password, or a piece of one.
// A DSN in the wrong place, or one that the shell has split, would be quoted as any mistaken argument is.
func withoutPasswordsOf(args []string, message string) string {
	const hidden = "(hidden, since it may hold a password)"
	for _, arg := range args {
		pieces := []string{arg}
		if strings.HasPrefix(arg, "-") {
			flag, value, _ := strings.Cut(arg, "=")
			pieces = []string{value, arg, flag}
		}
		for _, piece := range pieces {
			if database.MayHoldPassword(piece) {
				message = strings.NewReplacer(strconv.Quote(piece), hidden, piece, hidden).Replace(message)
			}
		}
	}
	return message
}

// printTable aligns rows under a heading.
func printTable(w io.Writer, rows ...[]string) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = entity.Visible(cell)
		}
		// Flush reports a failure to write.
		_, _ = fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	return table.Flush()
}
