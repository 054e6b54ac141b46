package web

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"transport/internal/api"
	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/importsession"
	"transport/internal/plan"
	"transport/views"
)

// plannedDetail returns an entity's changes from a row on: first what was changed
// here, then what the import changes.
func plannedDetail(session *importsession.Session, n, from int, query url.Values) *views.Detail {
	p, e := session.Plan, session.Plan.Entities[n]
	d := &views.Detail{Session: session.ID, FormURL: address("/import/decide", query, "n", strconv.Itoa(n)), Drift: api.Outline(e, nil).Drift}
	changes, here := p.Changes(e), 0
	offer := newRenames(session, changes)
	if e.Drift != nil {
		changes, here = slices.Concat(e.Drift.Changes, changes), len(e.Drift.Changes)
	}
	from = min(from, len(changes))
	at := from
	d.Rows = rowsFrom(changes[from:], func(c plan.RowChange, row *views.Row) int {
		if row.ChangedHere, at = at < here, at+1; p.IsIncoming(c.After) && c.After != e.Incoming {
			row.Rename = offer.of(c)
		}
		return row.Rename.PageBytes()
	})
	if next := from + len(d.Rows); next < len(changes) {
		d.MoreURL = address("/import/entity", query, "n", strconv.Itoa(n), "from", strconv.Itoa(next))
	}
	if from > 0 {
		return d
	}
	for _, b := range p.Blockers {
		if b.Table == e.Table && b.Key.Equal(e.Key) && len(d.Blockers) < mostListed && !answeredByButtons(b) {
			d.Blockers = append(d.Blockers, cut(b.Message(), 2000))
		}
	}
	d.Remark, d.Decision, d.Rename = remark(e), decisionOf(e, session.Undo != nil), offer.ofEntity(e)
	if d.Rename != nil && d.Rename.OldKey != "" && d.Decision != nil {
		d.Decision.CanCopy = false
	}
	return d
}

// answeredByButtons reports whether a blocker's remedy is a decision, which an entity's detail
// offers as buttons in place of the message.
func answeredByButtons(b plan.Blocker) bool {
	return b.Offers(plan.DecideConflict) || b.Offers(plan.DecideDrift)
}

func remark(e *plan.Entity) string {
	switch {
	case e.Action == plan.Unchanged:
		return "This environment has it exactly as the plan would leave it."
	case e.Unneeded:
		return "Nothing that is imported needs this dependency, so it is left out."
	case e.Waiting:
		return "Its changes cannot be known until the rows that it refers to are mapped."
	case e.Drift != nil:
		return fmt.Sprintf("Since import %d it was %s. Overwriting loses what was changed here.", e.Drift.Import, api.Drift{Both: e.Drift.Both}.Words())
	case !e.Selected && e.Intent == plan.Update:
		return "It came along as a dependency, and differs here, where it is used by " + entity.Count(e.UsedBy, "row", "rows") + "."
	}
	return ""
}

func decisionOf(e *plan.Entity, undo bool) *views.Decision {
	if e.Choice == "" && (e.Unneeded || e.Action == plan.Unchanged) {
		return nil
	}
	differs := e.Conflicts() || e.Choice == plan.Copy
	return &views.Decision{
		Current: e.Choice, CanSkip: true, CopyAs: e.CopyAs,
		CanOverwrite: differs && !undo && (e.Undecided || e.Action == plan.Skipped || e.Choice != ""),
		CanCopy:      differs && !undo && plan.CopyField(e.Incoming.Table) >= 0,
	}
}

// renames offers to say that a new row is one of the target's, renamed.
type renames struct {
	session *importsession.Session
	deleted map[*entity.Table][]views.Option
}

func newRenames(session *importsession.Session, changes []plan.RowChange) renames {
	r := renames{session, map[*entity.Table][]views.Option{}}
	for _, c := range changes {
		if t := c.Row().Table; c.Action == plan.Delete && len(r.deleted[t]) <= mostOptions {
			r.deleted[t] = append(r.deleted[t], keyOption(c.Before.Key()))
		}
	}
	return r
}

func (r renames) current(table string, key entity.Key) *views.Rename {
	v := &views.Rename{RowID: seal(table + "\x00" + key.String())}
	for _, m := range r.session.Choices.Mappings {
		if m.Table == table && m.From.Equal(key) {
			v.OldKey = m.To.String()
		}
	}
	return v
}

func (r renames) of(c plan.RowChange) *views.Rename {
	v, among := r.current(c.After.Table.Name, r.session.Plan.SourceKey(c.After)), r.deleted[c.After.Table]
	switch {
	case v.OldKey != "":
	case c.Action != plan.Create || among == nil || r.session.Undo != nil:
		return nil
	case len(among) > mostOptions:
		v.ExampleKey = c.After.Key().String()
	default:
		v.Candidates = among
	}
	return v
}

func (r renames) ofEntity(e *plan.Entity) *views.Rename {
	v := r.current(e.Table, e.Key)
	if v.OldKey != "" {
		return v
	}
	if e.Intent != plan.Create || e.Waiting || e.Unneeded || e.Choice != "" || r.session.Undo != nil {
		return nil
	}
	v.ExampleKey = e.Incoming.Key().String()
	return v
}

func readRename(form url.Values) (m plan.MappingChoice, err error) {
	row, err := unseal(form.Get("row"))
	if err != nil {
		return m, err
	}
	table, key, _ := strings.Cut(row, "\x00")
	m.Table = table
	switch m.From, err = typedKey(key); {
	case err != nil || form.Get("do") == "unrename":
	case form.Has("typed"):
		m.To, err = typedKey(form.Get("typed"))
	default:
		m.To, err = optionKey(form.Get("to"))
	}
	return m, err
}

// decide takes a choice for one entity, or a rename of one of its rows.
func (s *server) decide(r *http.Request, session *importsession.Session) (reply, error) {
	n, err := s.chosenEntity(r, session)
	if err != nil {
		return nil, err
	}
	e, choices := session.Plan.Entities[n], session.Choices
	choice, reopened := plan.EntityChoice{Table: e.Table, Key: e.Key}, goTo(address("/import", listQuery(r), "open", strconv.Itoa(n)))
	switch do := r.PostForm.Get("do"); do {
	case "rename", "unrename":
		return reopened, s.rename(r, session, n)
	case "clear":
	case string(plan.Overwrite), string(plan.Skip), string(plan.Copy):
		choice.Action, choice.As = plan.Decision(do), r.PostForm.Get("as")
	default:
		return nil, errForm
	}
	choices.Decide(choice)
	return reopened, s.Importer.Plan(r.Context(), session, choices)
}

// rename keeps a rename only if the row that it names is there to be renamed.
func (s *server) rename(r *http.Request, session *importsession.Session, n int) error {
	m, err := readRename(r.PostForm)
	if err != nil {
		return err
	}
	before, choices := session.Choices, session.Choices
	choices.Map(m)
	if err := s.Importer.Plan(r.Context(), session, choices); err != nil || m.To == nil || !session.Plan.Entities[n].Waiting {
		return err
	}
	return cmp.Or(s.Importer.Plan(r.Context(), session, before),
		error(fault.New(fault.Usage, "The rename was not taken: this environment has no single %s that is not renamed already. Check its whole key.", entity.Name(m.Table, m.To))))
}

// readStanding records the choices for all that a form has, and reports whether any is new.
func readStanding(form url.Values, choices *plan.Choices) (changed bool, err error) {
	for name, decision := range map[string]*plan.Decision{"on_conflict": &choices.OnConflict, "on_drift": &choices.OnDrift} {
		sent := plan.Decision(form.Get(name))
		if !slices.Contains([]plan.Decision{"", plan.Overwrite, plan.Skip}, sent) {
			return false, errForm
		}
		if form.Has(name) && sent != *decision {
			*decision, changed = sent, true
		}
	}
	if form.Has("secrets") && form.Has("overwrite_secrets") != choices.OverwriteSecrets {
		choices.OverwriteSecrets, changed = !choices.OverwriteSecrets, true
	}
	return changed, nil
}
