package cli

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"transport/internal/api"
	"transport/internal/control"
	"transport/internal/database"
	"transport/internal/database/dialect"
	"transport/internal/fault"
)

func (a *app) requestCommand() *cobra.Command {
	options := &importOptions{}
	options.job.AskApproval = true
	var undo, again string
	command := &cobra.Command{
		Use:   "request (BUNDLE | DIR | --undo ID) --server URL --reason TEXT",
		Short: "Ask for the approval of an import or an undo, and change nothing yet",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(c *cobra.Command, args []string) (err error) {
			f := c.Flags()
			switch {
			case options.settings.dsn != "" && options.settings.serverURL == "":
				return control.ErrNeedsAccount()
			case f.Changed("again"):
				return a.askAgain(c, &options.settings, again, args)
			case f.Changed("undo") == (len(args) == 1):
				return errNotOneSource()
			case len(args) == 1:
				return a.runBundle(c, args[0], options)
			}
			if options.choices.hasImportFlags() {
				return errUndoWithImportFlags()
			}
			if options.job.Undo, err = parseImportID(undo); err != nil {
				return err
			}
			return a.runImport(c, options)
		},
	}
	a.addBundleFlags(command, options)
	options.addReasonFlags(command)
	f := command.Flags()
	f.StringVar(&options.job.Expect, "expect-plan", "", "ask only for the plan with this `DIGEST`")
	f.StringVar(&undo, "undo", "", "ask to take the import with this `ID` back, in place of a bundle")
	f.StringVar(&again, "again", "", "ask for the new plan of the void request with this `ID`, and give nothing else")
	return command
}

func (a *app) askAgain(command *cobra.Command, settings *targetSettings, idText string, args []string) error {
	id, err := parseRequestID(idText)
	if err != nil {
		return err
	}
	asksForMore := len(args) > 0
	command.Flags().Visit(func(flag *pflag.Flag) {
		isOfTarget := flag.Annotations[variableAnnotation] != nil
		asksForMore = asksForMore || !isOfTarget && flag.Name != "again" && flag.Name != "json"
	})
	if asksForMore {
		return errAgainWithMore()
	}
	outliveClosedPipe()
	return a.withTarget(command.Context(), settings, targetOptions{}, func(target api.Target) error {
		made, err := target.AskAgain(command.Context(), id)
		return a.reportRequest(made, err)
	})
}

// answeredRequest is what the commands print of a request that they have made or answered.
type answeredRequest struct {
	control.Request
	// RequestID repeats the id under the name that a plan has for it.
	RequestID int64 `json:"request_id"`
}

func (a *app) reportRequest(request control.Request, failure error) error {
	switch {
	case failure != nil:
	case a.json:
		a.printJSON(answeredRequest{Request: request, RequestID: request.ID})
	default:
		printLines(a.stdout, "%s", api.NextStep(request))
	}
	return failure
}

func (a *app) answerCommand(answer control.Answer, short string) *cobra.Command {
	var comment string
	command := &cobra.Command{
		Use:   string(answer) + " ID --server URL [--comment TEXT]",
		Short: short,
		Args:  cobra.ExactArgs(1),
	}
	a.runOnControl(command, dialect.ReadWrite, func(ctx context.Context, target api.Target, args []string) error {
		id, err := parseRequestID(args[0])
		if err != nil {
			return err
		}
		return a.reportRequest(target.Answer(ctx, id, answer, comment))
	})
	command.Flags().StringVar(&comment, "comment", "", "`TEXT` that is kept with the answer")
	return command
}

func (a *app) requestsCommand() *cobra.Command {
	var search string
	var verbose bool
	limit := int64(100)
	command := &cobra.Command{
		Use:   "requests [ID] (--db DSN | --server URL)",
		Short: "List the requests for approval, or show the changes of one",
		Args:  cobra.MaximumNArgs(1),
	}
	a.runOnControl(command, dialect.ReadOnly, func(ctx context.Context, target api.Target, args []string) error {
		if len(args) == 1 {
			return a.showRequest(ctx, target, args[0], verbose)
		}
		return a.listRequests(ctx, target, database.Search{Text: search, Limit: int(limit)})
	})
	f := command.Flags()
	f.BoolVarP(&verbose, "verbose", "v", false, "list unchanged entities too")
	f.StringVar(&search, "search", "", "list only requests that have this `TEXT` anywhere in their line")
	f.Var(countFlag(&limit), "limit", "list at most so many, newest first")
	return command
}

func (a *app) listRequests(ctx context.Context, target api.Target, search database.Search) error {
	page, err := target.Requests(ctx, search)
	switch {
	case err != nil:
		return err
	case a.json:
		a.printJSON(page)
		return nil
	case len(page.Requests) == 0:
		printLines(a.stdout, "No requests.")
		return nil
	}
	rows := [][]string{{"ID", "TIME", "BY", "CHANGE", "STATE", "TICKET", "REASON"}}
	for _, r := range page.Requests {
		state := r.Standing()
		if r.State == control.Pending {
			state = string(r.State) + ", " + state
		}
		id := strconv.FormatInt(r.ID, 10)
		rows = append(rows, []string{id, api.Time(r.RequestedAt), r.RequestedBy, r.What(), state, r.Ticket, r.Reason})
	}
	err = printTable(a.stdout, rows...)
	if len(page.Requests) == search.Limit {
		a.note("These are the newest %d. Raise --limit for more.", search.Limit)
	}
	return err
}

func (a *app) showRequest(ctx context.Context, target api.Target, idText string, verbose bool) error {
	id, err := parseRequestID(idText)
	if err != nil {
		return err
	}
	// An approver must see all that would be written, without having to ask for it.
	request, err := target.Request(ctx, id, api.AllRows)
	if err != nil {
		return err
	}
	if a.json {
		a.printJSON(request)
	} else {
		printRequest(a.stdout, request, verbose)
	}
	return nil
}

func parseRequestID(text string) (int64, error) {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil || id < 1 {
		return 0, fault.New(fault.Usage, "%q is not the number of a request. Take it from `transport requests`.", text)
	}
	return id, nil
}

func errNotOneSource() error {
	return fault.New(fault.Usage, "A request is for a bundle or for an undo. Name the bundle, or give --undo ID.")
}

func errUndoWithImportFlags() error {
	return fault.New(fault.Usage, "An undo has no bundle to map, prune or decide about. "+
		"Of the choices, give only --allow-deletes, --overwrite-secrets and --choices.")
}

func errAgainWithMore() error {
	return fault.New(fault.Usage, "--again asks for a void request's bundle, choices and reason as they are. "+
		"Give nothing but the server, or make a new request.")
}
