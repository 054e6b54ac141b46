package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"transport/internal/api"
	"transport/internal/database"
	"transport/internal/database/dialect"
	"transport/internal/history"
)

func (a *app) historyCommand() *cobra.Command {
	var settings targetSettings
	var search string
	var verbose bool
	limit := int64(100)
	command := &cobra.Command{
		Use:   "history [ID] (--db DSN | --server URL)",
		Short: "List past imports, or show the changes of one",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			options := targetOptions{access: dialect.ReadOnly, catalogCheck: notChecked}
			return a.withTarget(c.Context(), &settings, options, func(target api.Target) error {
				if len(args) == 1 {
					return a.showImport(c.Context(), target, args[0], verbose)
				}
				return a.listImports(c.Context(), target, database.Search{Text: search, Limit: int(limit)})
			})
		},
	}
	settings.addTargetFlags(command)
	a.addOutputFlags(command, &verbose)
	f := command.Flags()
	f.StringVar(&search, "search", "", "list only imports that have this `TEXT` anywhere in their line")
	f.Var(countFlag(&limit), "limit", "list at most so many, newest first")
	command.AddCommand(a.historyTrimCommand())
	return command
}

func (a *app) listImports(ctx context.Context, target api.Target, search database.Search) error {
	page, err := target.History(ctx, search)
	if err != nil {
		return err
	}
	if a.json {
		a.printJSON(page)
		return nil
	}
	if page.UnderWay {
		defer printLines(a.stdout, "%s", api.ImportUnderWay)
	}
	if len(page.Imports) == 0 {
		if !page.UnderWay {
			printLines(a.stdout, "No imports.")
		}
		return nil
	}
	rows := [][]string{{"ID", "TIME", "BY", "ADDRESS", "SOURCE", "RESULT"}}
	for _, past := range page.Imports {
		result := api.Done(past.Summary)
		if words, by := api.TakenBack(past); by != 0 {
			result += fmt.Sprintf("; %s by %d", words, by)
		}
		if past.Trimmed {
			result += "; " + history.TrimmedWord
		}
		if past.Emergency {
			result += "; " + history.EmergencyWord
		}
		result = strings.Join(append([]string{result}, past.Remarks()...), "; ")
		id := strconv.FormatInt(past.ID, 10)
		rows = append(rows, []string{id, api.Time(past.Time), past.Actor, past.Address, api.Origin(past), result})
	}
	err = printTable(a.stdout, rows...)
	if len(page.Imports) == search.Limit {
		a.note("These are the newest %d. Raise --limit for more.", search.Limit)
	}
	return err
}

func (a *app) showImport(ctx context.Context, target api.Target, idText string, verbose bool) error {
	id, err := parseImportID(idText)
	if err != nil {
		return err
	}
	record, err := target.Record(ctx, id, a.detail(verbose))
	if err != nil {
		return err
	}
	if a.json {
		a.printJSON(record)
		return nil
	}
	printRecord(a.stdout, record, verbose)
	return nil
}

func parseImportID(text string) (int64, error) {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil || id < 1 {
		return 0, errBadImportID(text)
	}
	return id, nil
}
