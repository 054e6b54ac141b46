package cli

import (
	"bufio"
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"transport/internal/api"
	"transport/internal/database"
	"transport/internal/database/dialect"
)

func (a *app) history() *cobra.Command {
	var p place
	var search string
	var verbose bool
	limit := int64(100)
	command := &cobra.Command{
		Use: "history [ID] (--db DSN | --server URL)", Short: "List past imports, or show the changes of one", Args: cobra.MaximumNArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			return a.withTarget(c.Context(), &p, use{access: dialect.ReadOnly, catalog: notChecked}, func(target api.Target) error {
				if len(args) == 1 {
					return a.printRecord(c.Context(), target, args[0], verbose)
				}
				return a.printHistory(c.Context(), target, database.Search{Text: search, Limit: int(limit)})
			})
		},
	}
	p.targetFlags(command)
	a.outputFlags(command, &verbose)
	command.Flags().StringVar(&search, "search", "", "list only imports with this `TEXT` in their actor, address or source")
	command.Flags().Var(positive{&limit, 1}, "limit", "list at most so many, newest first")
	return command
}

func (a *app) printHistory(ctx context.Context, target api.Target, f database.Search) error {
	h, err := target.History(ctx, f)
	switch {
	case err != nil:
		return err
	case a.json:
		return a.printJSON(h)
	case len(h.Imports) == 0:
		say(a.out, "No imports.")
		return nil
	}
	rows := [][]string{{"ID", "TIME", "BY", "ADDRESS", "SOURCE", "RESULT"}}
	for _, i := range h.Imports {
		result := api.Done(i.Summary)
		if i.UndoneBy != 0 {
			result += fmt.Sprintf("; undone by %d", i.UndoneBy)
		}
		rows = append(rows, []string{strconv.FormatInt(i.ID, 10), api.Time(i.Time), i.Actor, i.Address, api.Origin(i), result})
	}
	if len(h.Imports) == f.Limit {
		defer a.note("These are the newest %d. Raise --limit for more.", f.Limit)
	}
	return printTable(a.out, rows...)
}

func (a *app) printRecord(ctx context.Context, target api.Target, number string, verbose bool) error {
	id, err := importID(number)
	if err != nil {
		return err
	}
	r, err := target.Record(ctx, id, a.detail(verbose))
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(r)
	}
	p := printer{bufio.NewWriter(a.out)}
	defer p.done()
	p.line("Import %d (%s): %s", r.ID, api.Origin(r.Import), api.Done(r.Summary))
	p.line("Applied %s by %s from %s", api.Time(r.Time), r.Actor, r.Address)
	p.line("Bundle %s", r.ContentHash)
	p.heading("Mappings", len(r.Mappings))
	for _, m := range r.Mappings {
		p.mapping(api.Mapping{Mapping: m})
	}
	p.entities(r.Entities, verbose)
	p.secrets(r.Secrets)
	return nil
}
