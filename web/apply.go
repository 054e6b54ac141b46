package web

import (
	"net/http"
	"net/url"

	"transport/internal/importer"
	"transport/internal/importsession"
	"transport/internal/plan"
)

// apply takes the review's form, which saves choices and values and may also rehearse or apply the plan.
func (s *server) apply(r *http.Request, session *importsession.Session) (reply, error) {
	if err := s.ensurePlan(r, session); err != nil {
		return nil, err
	}
	request, err := readReview(r, session)
	if err != nil {
		return nil, err
	}
	run, err := s.Importer.Submit(r.Context(), session, request)
	if err != nil {
		return nil, err
	}
	if run == nil {
		return returnToStep(r), nil
	}
	return redirectToRun(run), nil
}

// readReview turns the review's form into a request.
func readReview(r *http.Request, session *importsession.Session) (importer.Request, error) {
	form := r.PostForm
	// A form from an older plan would overwrite newer values, so refuse it before reading it.
	if err := importer.CheckCurrent(session.Plan, form.Get("digest")); err != nil {
		return importer.Request{}, err
	}
	valuesChanged := keepValues(form, session, listQuery(r))
	choices := session.Choices
	choicesChanged, err := readChoicesForAll(form, &choices)
	if err != nil {
		return importer.Request{}, err
	}
	return importer.Request{
		Choices:  choices,
		Revised:  valuesChanged || choicesChanged,
		Apply:    form.Get("do") == "apply",
		Rehearse: form.Get("do") == "rehearse",
		Consent:  importer.Consent{Confirmed: form.Has("confirm"), Deletes: form.Has("allow_deletes")},
		Expect:   form.Get("digest"),
		Caller:   visitorOf(r).caller(),
	}, nil
}

// readChoicesForAll sets the choices that hold for all entities, as far as the form has them,
// and reports whether any has changed.
func readChoicesForAll(form url.Values, choices *plan.Choices) (changed bool, err error) {
	onConflict, err := readDecisionForAll(form, "on_conflict", choices.OnConflict)
	if err != nil {
		return false, err
	}
	onDrift, err := readDecisionForAll(form, "on_drift", choices.OnDrift)
	if err != nil {
		return false, err
	}
	overwriteSecrets := choices.OverwriteSecrets
	// A browser sends nothing for a box that is not ticked, so "secrets" says that the form had the box.
	if form.Has("secrets") {
		overwriteSecrets = form.Has("overwrite_secrets")
	}
	changed = onConflict != choices.OnConflict ||
		onDrift != choices.OnDrift ||
		overwriteSecrets != choices.OverwriteSecrets
	choices.OnConflict = onConflict
	choices.OnDrift = onDrift
	choices.OverwriteSecrets = overwriteSecrets
	return changed, nil
}

// readDecisionForAll returns the decision in a field, or the current one if the form lacks that field.
func readDecisionForAll(form url.Values, field string, current plan.Decision) (plan.Decision, error) {
	if !form.Has(field) {
		return current, nil
	}
	sent := plan.Decision(form.Get(field))
	if sent != "" && sent != plan.Overwrite && sent != plan.Skip {
		return "", errUnexpectedForm()
	}
	return sent, nil
}
