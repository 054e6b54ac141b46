package web

import (
	"io"
	"net/http"
)

func sendOK(w http.ResponseWriter, _ *http.Request) error {
	_, err := io.WriteString(w, "ok\n")
	return err
}

// readiness says whether the database answers. It needs no account, so only the log has the cause of a failure.
func (s *server) readiness(w http.ResponseWriter, r *http.Request) error {
	if err := s.Importer.DB.Check(r.Context()); err != nil {
		s.log.WarnContext(r.Context(), "not ready", "error", err)
		w.Header().Set("Retry-After", "5")
		http.Error(w, "the database does not answer", http.StatusServiceUnavailable)
		return nil
	}
	return sendOK(w, r)
}
