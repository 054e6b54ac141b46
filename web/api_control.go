package web

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"transport/internal/api"
	"transport/internal/audit"
	"transport/internal/control"
)

// call answers one request of the API with a message.
type call[T any] func(service api.Local, r *http.Request) (T, error)

func handleJSON[T any](s *server, answer call[T]) http.HandlerFunc {
	return s.handle(func(w http.ResponseWriter, r *http.Request) error {
		r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
		message, err := answer(s.service(r), r)
		if err != nil {
			return err
		}
		return sendJSON(w, http.StatusOK, "application/json", message)
	})
}

// readJSON takes a request without a body for an empty message. The example goes into the refusal of any other.
func readJSON[T any](r *http.Request, example string) (message T, err error) {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&message); err != nil && !errors.Is(err, io.EOF) {
		return message, errNotJSONLike(example)
	}
	return message, nil
}

func apiRequests(service api.Local, r *http.Request) (api.Requests, error) {
	search, err := parseSearch(r.URL.Query())
	if err != nil {
		return api.Requests{}, err
	}
	return service.Requests(r.Context(), search)
}

func apiRequest(service api.Local, r *http.Request) (*api.Request, error) {
	id, err := requestIDOf(r)
	if err != nil {
		return nil, err
	}
	detail, err := parseDetail(r.URL.Query().Get("detail"))
	if err != nil {
		return nil, err
	}
	return service.Request(r.Context(), id, detail)
}

func apiAnswer(answer control.Answer) call[control.Request] {
	return func(service api.Local, r *http.Request) (control.Request, error) {
		id, err := requestIDOf(r)
		if err != nil {
			return control.Request{}, err
		}
		said, err := readJSON[api.Comment](r, `{"comment": "…"}`)
		if err != nil {
			return control.Request{}, err
		}
		return service.Answer(r.Context(), id, answer, said.Comment)
	}
}

func apiAskAgain(service api.Local, r *http.Request) (control.Request, error) {
	id, err := requestIDOf(r)
	if err != nil {
		return control.Request{}, err
	}
	return service.AskAgain(r.Context(), id)
}

func apiPolicy(service api.Local, r *http.Request) (api.Policy, error) {
	return service.Policy(r.Context())
}

func apiSetPolicy(service api.Local, r *http.Request) (api.Policy, error) {
	const example = `{"approvals": 1, "require_reason": true}`
	change, err := readJSON[control.PolicyChange](r, example)
	if err != nil || change == (control.PolicyChange{}) {
		return api.Policy{}, errNotJSONLike(example)
	}
	return service.SetPolicy(r.Context(), change)
}

func apiSigners(service api.Local, r *http.Request) (api.Signers, error) {
	return service.Signers(r.Context())
}

func apiAddSigner(service api.Local, r *http.Request) (control.TrustedSigner, error) {
	signer, err := readJSON[api.NewSigner](r, `{"name": "staging", "key": "ssh-ed25519 AAAA…"}`)
	if err != nil {
		return control.TrustedSigner{}, err
	}
	return service.AddSigner(r.Context(), signer)
}

func apiRemoveSigner(service api.Local, r *http.Request) (control.TrustedSigner, error) {
	return service.RemoveSigner(r.Context(), r.URL.Query().Get("name"))
}

func apiVerifyAudit(service api.Local, r *http.Request) (audit.Verdict, error) {
	query := r.URL.Query()
	if query.Has("head") && query.Get("head") == "" {
		return audit.Verdict{}, errEmptyHead()
	}
	return service.VerifyAudit(r.Context(), query.Get("head"))
}
