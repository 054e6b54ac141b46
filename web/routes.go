package web

import (
	"net/http"

	"github.com/go-chi/chi/v5"

	"transport/internal/auth"
	"transport/internal/control"
	"transport/internal/importer"
	"transport/static"
)

func (s *server) routes() chi.Router {
	r := chi.NewRouter()
	r.Use(s.manageBody, shortenAddresses, s.identifyClient(), s.observe, protectiveHeaders, s.sameOrigin(), headAsGet)
	r.NotFound(s.handle(noSuchRoute))
	r.MethodNotAllowed(s.handle(noSuchRoute))

	r.Get("/static/*", staticFile)
	r.Get("/healthz", s.handle(sendOK))
	r.Get("/readyz", s.handle(s.readiness))
	r.Get("/metrics", s.Importer.Metrics.Handler().ServeHTTP)
	r.Post("/import/shown", handleBeacon(s.Importer.Sessions.PageShown))
	r.Post("/import/leave", handleBeacon(s.Importer.Sessions.PageLeft))
	r.Route("/api/v1", s.apiRoutes)
	r.Group(func(r chi.Router) {
		r.Use(s.loadBrowserSession)
		r.With(s.parseForm).Get("/sign-in", s.handle(s.signInPage))
		r.With(s.parseForm).Post("/sign-in", s.handle(s.signIn))
		r.With(s.requireSignIn(auth.ToRead), s.parseForm).Group(s.viewerRoutes)
		r.With(s.requireSignIn(auth.ToApprove), s.parseForm).Group(s.approverRoutes)
		r.With(s.requireSignIn(auth.ToOperate), s.parseForm, s.keepHeadHarmless).Group(s.operatorRoutes)
		r.With(s.requireSignIn(auth.ToAdminister), s.parseForm).Group(s.adminRoutes)
	})
	return r
}

func (s *server) viewerRoutes(r chi.Router) {
	r.Get("/", s.home)
	r.Post("/sign-out", s.handle(s.signOut))
	s.browseRoutes(r)
	s.driftRoutes(r)
	s.historyRoutes(r)
	s.requestRoutes(r)
	s.roleRoute(r)
}

func (s *server) approverRoutes(r chi.Router) {
	r.Post("/requests/{id}/approve", s.handleRequestForm(s.answerWith(control.Approve)))
	r.Post("/requests/{id}/reject", s.handleRequestForm(s.answerWith(control.Reject)))
}

func (s *server) operatorRoutes(r chi.Router) {
	s.wizardRoutes(r)
	s.exportRoutes(r)
	r.Post("/requests/{id}/withdraw", s.handleRequestForm(s.answerWith(control.Withdraw)))
	r.Post("/requests/{id}/apply", s.handleRequestForm(s.applyRequest))
	r.Post("/requests/{id}/again", s.handleRequestForm(s.askAgain))
	r.Post("/requests/{id}/revise", s.handleRequestForm(s.reviseRequest))
}

func (s *server) adminRoutes(r chi.Router) {
	s.policyRoutes(r)
	s.auditRoutes(r)
	s.accountRoutes(r)
}

func (s *server) apiRoutes(r chi.Router) {
	previewing := importer.Request{}
	// A program that calls an applying route means to apply, so it is asked nothing more.
	applying := importer.Request{Apply: true, Consent: importer.Consent{Confirmed: true}}
	asking := importer.Request{AskApproval: true}
	viewer := r.With(s.requireToken(auth.ToRead))
	approver := r.With(s.requireToken(auth.ToApprove))
	operator := r.With(s.requireToken(auth.ToOperate))
	admin := r.With(s.requireToken(auth.ToAdminister))

	r.Get("/openapi.json", s.handle(openAPI))
	operator.Post("/preview", s.handleJob(previewing))
	operator.Post("/import", s.handleJob(applying))
	operator.Post("/export", s.handle(s.apiExport))
	viewer.Get("/drift", s.handle(s.apiDrift))
	viewer.Get("/history", s.handle(s.apiHistory))
	viewer.Get("/history/{id}", s.handle(s.apiRecord))
	operator.Post("/history/{id}/undo/preview", s.handleJob(previewing))
	operator.Post("/history/{id}/undo", s.handleJob(applying))
	operator.Post("/history/{id}/undo/request", s.handleJob(asking))

	viewer.Get("/requests", handleJSON(s, apiRequests))
	operator.Post("/requests", s.handleJob(asking))
	viewer.Get("/requests/{id}", handleJSON(s, apiRequest))
	approver.Post("/requests/{id}/approve", handleJSON(s, apiAnswer(control.Approve)))
	approver.Post("/requests/{id}/reject", handleJSON(s, apiAnswer(control.Reject)))
	operator.Post("/requests/{id}/withdraw", handleJSON(s, apiAnswer(control.Withdraw)))
	operator.Post("/requests/{id}/apply", s.handleJob(applying))
	operator.Post("/requests/{id}/again", handleJSON(s, apiAskAgain))

	viewer.Get("/policy", handleJSON(s, apiPolicy))
	admin.Post("/policy", handleJSON(s, apiSetPolicy))
	viewer.Get("/signers", handleJSON(s, apiSigners))
	admin.Post("/signers", handleJSON(s, apiAddSigner))
	admin.Delete("/signers", handleJSON(s, apiRemoveSigner))
	admin.Get("/audit/verify", handleJSON(s, apiVerifyAudit))
}

// staticFile lets a browser keep a file whose address has its version, which spares a slow link on every page.
func staticFile(w http.ResponseWriter, r *http.Request) {
	if r.URL.RequestURI() == static.URL(chi.URLParam(r, "*")) {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.StripPrefix("/static/", http.FileServerFS(static.Files)).ServeHTTP(w, r)
}

// home leads to what waits for the user, or else to what their role is for.
func (s *server) home(w http.ResponseWriter, r *http.Request) {
	switch client := visitorOf(r); {
	case client.user.Role == auth.Approver || s.inboxOf(r).Waiting > 0:
		redirect(w, r, "/requests")
	case client.has(auth.ToOperate):
		redirect(w, r, "/import")
	default:
		redirect(w, r, "/history")
	}
}

func noSuchRoute(_ http.ResponseWriter, r *http.Request) error {
	return errNoSuchRoute(r.Method)
}
