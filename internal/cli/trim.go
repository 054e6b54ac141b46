package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"transport/internal/api"
	"transport/internal/database"
	"transport/internal/database/dialect"
	"transport/internal/entity"
	"transport/internal/history"
)

// trimOptions is what the flags of a trim ask for.
type trimOptions struct {
	before      string
	previewOnly bool
	confirmed   bool
}

func (a *app) historyTrimCommand() *cobra.Command {
	var settings targetSettings
	var options trimOptions
	command := &cobra.Command{
		Use:   "trim --before DATE --db DSN",
		Short: "Delete the bulky parts of old imports' records, which ends their undo",
		Args:  cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			before, _, isTime := entity.ParseTime(options.before)
			if !isTime || before.Year() == 0 {
				return errBadDate(options.before)
			}
			access := dialect.ReadWrite
			if options.previewOnly {
				access = dialect.ReadOnly
			}
			return settings.withDB(c.Context(), access, func(db *database.DB) error {
				return a.runTrim(c.Context(), db, before.UTC(), options)
			})
		},
	}
	// A trim needs no catalog, but takes the flag as the rest of history does.
	settings.addDatabaseAndCatalogFlags(command)
	a.addJSONFlag(command)
	f := command.Flags()
	f.StringVar(&options.before, "before", "", "trim the imports applied before this `DATE`, in UTC unless it says")
	f.BoolVar(&options.previewOnly, "preview", false, "only say what would be deleted")
	f.BoolVarP(&options.confirmed, "yes", "y", false, "do not ask, even on a terminal")
	command.MarkFlagsOneRequired("before")
	command.MarkFlagsMutuallyExclusive("preview", "yes")
	return command
}

func (a *app) runTrim(ctx context.Context, db *database.DB, before time.Time, options trimOptions) error {
	trimmer := history.NewTrimmer(a.trailOf(db))
	trim, err := trimmer.Plan(ctx, before)
	if err != nil {
		return err
	}
	if !options.previewOnly && len(trim.Parts) > 0 {
		if !options.confirmed && isTerminal(a.stdin) {
			if err := a.confirmTrim(ctx, db, trim); err != nil {
				return err
			}
		}
		outliveClosedPipe()
		if trim, err = trimmer.Apply(ctx, trim, localCaller(), time.Now()); err != nil {
			return err
		}
	}
	if a.json {
		a.printJSON(trim)
	} else {
		printLines(a.stdout, "%s", describeTrim(db, trim))
	}
	return nil
}

func (a *app) confirmTrim(ctx context.Context, db *database.DB, trim history.Trim) error {
	a.note("%s", describeTrim(db, trim))
	agreed, err := a.askYesOrNo(ctx, "\nTrim this history for good?")
	if err == nil && !agreed {
		return errTrimNotConfirmed()
	}
	return err
}

func describeTrim(db *database.DB, trim history.Trim) string {
	verb, ends := "A trim would delete ", "It would end "
	if trim.Done {
		verb, ends = "The trim deleted ", "It ended "
	}
	kibibytes := entity.Number(int((trim.Bytes + 1023) / 1024))
	imports := history.NameImports(trim.Imports())
	text := verb + kibibytes + " KiB from the records of " + imports + " in " + db.Name + "."
	switch {
	case len(trim.Parts) == 0:
		text = "There is nothing to trim in " + db.Name + " before " + api.Time(trim.Before) + "."
	case len(trim.EndedUndos) == 0:
		text += "\n" + ends + "no undo."
	default:
		text += "\n" + ends + "the undo of " + history.NameImports(trim.EndedUndos) + "."
	}
	if len(trim.Kept) > 0 {
		text += "\nA part of " + history.NameImports(trim.Kept) + " stays, since drift or a later undo needs it."
	}
	return text
}
