package web

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"transport/internal/control"
	"transport/internal/importer"
	"transport/internal/importsession"
	"transport/internal/review"
)

// The values of the review's buttons that submit its plan.
const (
	applyButton     = "apply"
	emergencyButton = "emergency"
	rehearseButton  = "rehearse"
	askButton       = "ask"
)

// saveReview takes the review's form. Every button saves it, and some go on to submit the plan.
func (s *server) saveReview(r *http.Request, session *importsession.Session) (reply, error) {
	if err := s.saveEdits(r, session); err != nil {
		return nil, err
	}
	if search := searchOfSecrets(r, session); search != nil {
		return search, nil
	}
	switch button := r.PostForm.Get("do"); {
	case slices.Contains([]string{applyButton, emergencyButton, rehearseButton, askButton}, button):
		return s.submit(r, session, button)
	case r.PostForm.Has("then"):
		return followLink(r, session), nil
	}
	search := strings.TrimSpace(session.Draft.Show(searchField, listQuery(r).Get("q")).Text)
	// Without JavaScript, Enter presses the same button in every field. A new text then says that a search was meant.
	if r.PostForm.Get("do") == "search" || !fromHtmx(r) && search != listQuery(r).Get("q") {
		return redirectToPlace(stepURL(listQuery(r), "q", search, "page", "", "at", entitiesID)), nil
	}
	return returnToStep(r), nil
}

func (s *server) submit(r *http.Request, session *importsession.Session, button string) (reply, error) {
	request := s.service(r).OfCaller(submission(r, session, button))
	if err := checkNothingIsLeftTyped(r, session); err != nil {
		return nil, err
	}
	if err := checkSecretsWereShown(r, session, request); err != nil {
		return nil, err
	}
	if request.AskApproval {
		id, err := s.Importer.SubmitForApproval(r.Context(), session, request)
		return leaveWizardFor(r, requestURL(id)), err
	}
	run, err := s.Importer.Submit(r.Context(), session, request)
	return redirectToRun(run), err
}

// submission returns what one of the review's buttons asks for.
func submission(r *http.Request, session *importsession.Session, button string) importer.Request {
	form := r.PostForm
	// A box counts only if its value says that it was ticked beside what it now stands for.
	isTicked := func(field, value string) bool { return form.Get(field) == value || form.Get(field) == ticked }
	return importer.Request{
		Choices:     session.Choices,
		Apply:       button == applyButton || button == emergencyButton,
		Rehearse:    button == rehearseButton,
		AskApproval: button == askButton,
		Justification: control.Justification{
			Reason:    form.Get(reasonField),
			Ticket:    form.Get(ticketField),
			Emergency: button == emergencyButton,
		},
		Consent: importer.Consent{
			Confirmed: isTicked(confirmField, confirmValue(session)),
			Deletes:   isTicked(allowDeletesField, review.DeletesID(session.Plan)),
		},
		Expect:   form.Get("digest"),
		FormHash: formHash(r),
	}
}

// confirmValue is the value of the box that confirms a plan. The tick holds through the user's
// own choices, but not once the target has moved.
func confirmValue(session *importsession.Session) string {
	return strconv.Itoa(session.Review.Round())
}

// acknowledgeMoves takes the user's word that they have seen what had moved in the target when their page was made.
func (s *server) acknowledgeMoves(r *http.Request, session *importsession.Session) (reply, error) {
	session.Review.Acknowledge(numberOrZero(r.Form.Get("round")))
	if err := s.saveEdits(r, session); err != nil {
		return nil, err
	}
	return redirectToPlace(stepURL(listQuery(r), "at", applyID)), nil
}

// checkNothingIsLeftTyped refuses to go on while a name for a copy or an old key waits for its button,
// since the plan would not be the one that the user has in mind.
func checkNothingIsLeftTyped(r *http.Request, session *importsession.Session) error {
	for _, edit := range session.Draft.Pending() {
		kind, row, _ := parseRowField(session.Plan, edit.Name)
		if kind != copyKind && kind != renameKind || strings.TrimSpace(edit.Text) == "" {
			continue
		}
		position := positionOfEntityWith(session.Plan, row)
		from, isShown := firstRowToShow(session, position, kind, row, edit.Text)
		if isShown {
			showErrorAt(r, listQuery(r), "page", "", "open", strconv.Itoa(position), "from", strconv.Itoa(from))
			return errLeftTyped(kind, session.Plan.SourceName(row))
		}
	}
	return nil
}
