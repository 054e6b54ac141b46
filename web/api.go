package web

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"transport/internal/api"
	"transport/internal/database"
)

func openAPI(w http.ResponseWriter, _ *http.Request) error {
	document, err := api.OpenAPI()
	if err != nil {
		return err
	}
	send(w, http.StatusOK, "application/json", document)
	return nil
}

func (s *server) apiExport(w http.ResponseWriter, r *http.Request) error {
	var export api.Export
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxFormBytes))
	decoder.DisallowUnknownFields()
	if decoder.Decode(&export) != nil {
		// The decoder's own error is dropped, because it could quote the passphrase.
		return errNotExportJSON()
	}
	return s.exportAndSend(w, r, export)
}

func (s *server) apiHistory(w http.ResponseWriter, r *http.Request) error {
	search, err := parseSearch(r.URL.Query())
	if err != nil {
		return err
	}
	imports, err := s.service(r).History(r.Context(), search)
	if err != nil {
		return err
	}
	return sendJSON(w, http.StatusOK, "application/json", imports)
}

func parseSearch(query url.Values) (database.Search, error) {
	limit, err := strconv.ParseUint(cmp.Or(query.Get("limit"), "100"), 10, 31)
	if err != nil || limit == 0 {
		return database.Search{}, errBadLimitOrOffset()
	}
	offset, err := strconv.ParseUint(cmp.Or(query.Get("offset"), "0"), 10, 31)
	if err != nil {
		return database.Search{}, errBadLimitOrOffset()
	}
	return database.Search{Text: query.Get("q"), Skip: int(offset), Limit: int(limit)}, nil
}

func (s *server) apiRecord(w http.ResponseWriter, r *http.Request) error {
	id, err := importIDOf(r)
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

func parseDetail(text string) (api.Detail, error) {
	detail := api.Detail(cmp.Or(text, string(api.AllRows)))
	if !slices.Contains([]api.Detail{api.AllRows, api.ChangedRows, api.Summary}, detail) {
		return "", errUnknownDetail()
	}
	return detail, nil
}
