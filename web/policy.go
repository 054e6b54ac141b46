package web

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/go-chi/chi/v5"

	"transport/internal/api"
	"transport/internal/control"
	"transport/internal/signature"
	"transport/views"
)

func (s *server) policyRoutes(r chi.Router) {
	r.Get("/policy", s.handle(s.policyPage))
	r.Post("/policy", s.handlePolicyForm(views.PolicyForm, s.savePolicy))
	r.Post("/policy/add-signer", s.handlePolicyForm(views.AddSignerForm, s.addSigner))
	r.Post("/policy/remove-signer", s.handlePolicyForm(views.RemoveSignerForm, s.removeSigner))
	// A refused form is shown at its own address, to which a new sign-in returns.
	r.Get("/policy/add-signer", s.handle(redirectTo("/policy")))
	r.Get("/policy/remove-signer", s.handle(redirectTo("/policy")))
}

var policyConfirmations = map[views.FormKind]string{
	views.PolicyForm:       "The policy is saved, and holds on every node.",
	views.AddSignerForm:    "The signer is trusted.",
	views.RemoveSignerForm: "The signer is no longer trusted.",
}

func (s *server) policyPage(w http.ResponseWriter, r *http.Request) error {
	done := policyConfirmations[views.FormKind(r.Form.Get(receiptParameter))]
	return s.sendPolicyPage(w, r, http.StatusOK, views.Policy{Message: views.Message{Tone: views.Success, Text: done}})
}

func (s *server) sendPolicyPage(w http.ResponseWriter, r *http.Request, status int, view views.Policy) (err error) {
	if view.Policy, err = s.service(r).Policy(r.Context()); err != nil {
		return err
	}
	if view.Signers, err = s.Importer.Control.Signers(r.Context()); err != nil {
		return err
	}
	if key := s.Exporter.SignKey; key != nil {
		view.OwnKey = key.Public().String()
	}
	return s.sendPage(w, r, status, views.Frame{Title: "Policy", Section: "Policy"}, views.PolicyPage(view))
}

func (s *server) handlePolicyForm(kind views.FormKind, carryOut func(*http.Request) error) http.HandlerFunc {
	return s.handle(func(w http.ResponseWriter, r *http.Request) error {
		refusal := carryOut(r)
		if refusal == nil {
			redirect(w, r, buildURL("/policy", nil, receiptParameter, string(kind))+"#message")
			return nil
		}
		status, message := s.statusAndMessage(w, r, refusal)
		view := views.Policy{Message: message}
		if kind == views.AddSignerForm {
			view.TypedName = r.PostForm.Get("name")
			// A private key that was pasted by mistake is not sent back.
			if key := r.PostForm.Get("key"); !signature.HasPrivateKey([]byte(key)) {
				view.TypedKey = key
			}
		}
		return s.sendPolicyPage(w, r, status, view)
	})
}

// savePolicy changes only what differs from what the page showed, so that an older page puts no old value back.
func (s *server) savePolicy(r *http.Request) error {
	form := r.PostForm
	isEdited := func(name string) bool { return form.Get(name) != form.Get("was_"+name) }
	var change control.PolicyChange
	if isEdited("approvals") {
		approvals, err := strconv.Atoi(strings.TrimSpace(form.Get("approvals")))
		if err != nil {
			return control.ErrBadApprovals()
		}
		change.Approvals = &approvals
	}
	if isEdited("require_reason") {
		change.RequireReason = new(form.Get("require_reason") == ticked)
	}
	if isEdited("require_signature") {
		change.RequireSignature = new(form.Get("require_signature") == ticked)
	}
	_, err := s.service(r).SetPolicy(r.Context(), change)
	return err
}

func (s *server) addSigner(r *http.Request) error {
	signer := api.NewSigner{Name: r.PostForm.Get("name"), Key: r.PostForm.Get("key")}
	_, err := s.service(r).AddSigner(r.Context(), signer)
	return err
}

func (s *server) removeSigner(r *http.Request) error {
	_, err := s.service(r).RemoveSigner(r.Context(), r.PostForm.Get("name"))
	return err
}
