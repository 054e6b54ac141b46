package web

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"mime/multipart"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-chi/chi/v5"

	"transport/internal/api"
	"transport/internal/auth"
	"transport/internal/database"
	"transport/internal/exporter"
	"transport/internal/fault"
	"transport/internal/importer"
	"transport/internal/plan"
)

func (s *server) apiRoutes(r chi.Router) {
	r.Get("/openapi.json", s.handle(openAPI))
	previewing := importer.Request{}
	// A program that calls an applying route means to apply, so it is asked nothing more.
	applying := importer.Request{Apply: true, Consent: importer.Consent{Confirmed: true}}
	viewer, admin := r.With(s.bearer(auth.Viewer)), r.With(s.bearer(auth.Admin))
	admin.Post("/preview", s.runJob(previewing))
	admin.Post("/import", s.runJob(applying))
	admin.Post("/export", s.handle(s.apiExport))
	viewer.Get("/history", s.handle(s.apiHistory))
	viewer.Get("/history/{id}", s.handle(s.apiRecord))
	admin.Post("/history/{id}/undo/preview", s.runJob(previewing))
	admin.Post("/history/{id}/undo", s.runJob(applying))
}

func openAPI(w http.ResponseWriter, _ *http.Request) error {
	document, err := api.OpenAPI()
	if err == nil {
		send(w, http.StatusOK, "application/json", document)
	}
	return err
}

func (s *server) bearer(role auth.Role) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return s.handle(func(w http.ResponseWriter, r *http.Request) (err error) {
			scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
			if !strings.EqualFold(scheme, "Bearer") {
				token = ""
			}
			v := visitOf(r)
			if v.user, err = s.Gate.ByToken(r.Context(), strings.TrimSpace(token)); err == nil {
				err = permits(v.user, role)
			}
			if err == nil {
				next.ServeHTTP(w, r)
			}
			return err
		})
	}
}

// refuse sends a fault, with the plan that it is about if there is one.
func (s *server) refuse(w http.ResponseWriter, r *http.Request, err error, about *api.Plan) {
	p := s.problem(w, r, err)
	if p.Plan = about; p.Code == fault.Unauthenticated {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	_ = sendJSON(w, p.Status, "application/problem+json", p) // a problem always marshals
}

func importID(r *http.Request) (int64, error) {
	id, err := strconv.ParseInt(chi.URLParam(r, "id"), 10, 64)
	if err != nil || id < 1 {
		return 0, fault.New(fault.NotFound, "That is not the number of an import. Take it from the list of imports.")
	}
	return id, nil
}

// runJob answers a preview or an apply: of an undo where the route has an id.
func (s *server) runJob(start importer.Request) http.HandlerFunc {
	return s.handle(func(w http.ResponseWriter, r *http.Request) error {
		p, err := s.service(r).RunStreamed(r.Context(), func(load func(io.Reader) error) (job api.Job, err error) {
			if job.Request = start; chi.URLParam(r, "id") != "" {
				if job.Undo, err = importID(r); err != nil || r.ContentLength == 0 {
					return job, err
				}
			}
			err = s.readJob(w, r, &job, load)
			return job, err
		})
		if err != nil {
			s.refuse(w, r, err, p)
			return nil
		}
		return sendJSON(w, http.StatusOK, "application/json", p)
	})
}

func (s *server) readJob(w http.ResponseWriter, r *http.Request, job *api.Job, load func(io.Reader) error) error {
	seen := map[string]bool{}
	err := s.readParts(w, r, func(part *multipart.Part) error {
		name := part.FormName()
		if seen[name] {
			return fault.New(fault.Usage, "The field %q is sent twice. Send it once.", name)
		}
		if seen[name] = true; name == "bundle" && job.Undo == 0 {
			return load(part)
		}
		value, err := io.ReadAll(io.LimitReader(part, mostFormBytes+1))
		defer clear(value)
		switch {
		case err != nil:
			return err
		case len(value) > mostFormBytes:
			return fault.New(fault.TooLarge, "The field %q is over the limit of %d MiB. Check that it is the right file.", name, mostFormBytes>>20)
		}
		return setField(job, name, value, part.FileName() != "")
	})
	if err == nil && job.Undo == 0 && !seen["bundle"] {
		return errNoBundle
	}
	return err
}

func setField(job *api.Job, name string, value []byte, isFile bool) (err error) {
	switch {
	case name == "passphrase":
		// curl sends a file's line end along, whether as a file or as text.
		job.Passphrase = api.WithoutLineEnd(string(value))
	case name == "choices" && (isFile || len(value) > 0):
		job.Choices, err = plan.ParseChoices("The field “choices”", value)
	case name == "choices":
	case name == "detail":
		job.Detail, err = parseDetail(string(value))
	case name == "expect_plan" && job.Apply:
		if job.Expect = strings.TrimSpace(string(value)); job.Expect == "" {
			err = fault.New(fault.Usage, "The field “expect_plan” is empty, which would accept any plan. Give the digest that a preview showed.")
		}
	default:
		err = fault.New(fault.Usage, "This request has no field %q. The OpenAPI document lists those that it has.", name)
	}
	return err
}

func parseDetail(text string) (api.Detail, error) {
	detail := api.Detail(cmp.Or(text, string(api.AllRows)))
	if detail != api.AllRows && detail != api.ChangedRows {
		return "", fault.New(fault.Usage, "“detail” must be all or changed.")
	}
	return detail, nil
}

func (s *server) apiExport(w http.ResponseWriter, r *http.Request) error {
	var e api.Export
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, mostFormBytes))
	decoder.DisallowUnknownFields()
	if decoder.Decode(&e) != nil { // whose error could quote the passphrase
		return fault.New(fault.Usage, `The body is not the JSON of an export. Send one like {"select": ["template:*"], "passphrase": "…"}; the OpenAPI document lists its members.`)
	}
	var file bytes.Buffer
	result, err := s.service(r).Export(r.Context(), &file, e)
	if err == nil {
		sendBundle(w, result, file.Bytes())
	}
	return err
}

func sendBundle(w http.ResponseWriter, result exporter.Result, data []byte) {
	defer clear(data)
	h, m := w.Header(), result.Manifest
	h.Set(api.SelectedHeader, strconv.Itoa(result.Selected))
	h.Set(api.DependenciesHeader, strconv.Itoa(result.Dependencies))
	h[api.WarningHeader] = result.Warnings
	attach(w, unsafeInName.ReplaceAllString(m.Environment, "-")+m.Created.Format("-20060102-150405")+".bundle")
	send(w, http.StatusOK, "application/octet-stream", data)
}

func (s *server) apiHistory(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	limit, badLimit := strconv.ParseUint(cmp.Or(query.Get("limit"), "100"), 10, 31)
	offset, badOffset := strconv.ParseUint(cmp.Or(query.Get("offset"), "0"), 10, 31)
	if badLimit != nil || badOffset != nil || limit == 0 {
		return fault.New(fault.Usage, "“limit” must be a whole number from 1, and “offset” one from 0.")
	}
	h, err := s.service(r).History(r.Context(), database.Search{Text: query.Get("q"), Skip: int(offset), Limit: int(limit)})
	if err != nil {
		return err
	}
	return sendJSON(w, http.StatusOK, "application/json", h)
}

func (s *server) apiRecord(w http.ResponseWriter, r *http.Request) error {
	id, err := importID(r)
	if err != nil {
		return err
	}
	detail, err := parseDetail(r.URL.Query().Get("detail"))
	if err != nil {
		return err
	}
	record, err := s.service(r).Record(r.Context(), id, detail)
	if err != nil {
		return err
	}
	return sendJSON(w, http.StatusOK, "application/json", record)
}
