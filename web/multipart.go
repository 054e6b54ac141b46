package web

import (
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"os"

	"transport/internal/bundle"
	"transport/internal/fault"
)

// streamParts hands each part of a multipart form to readPart as it arrives, so that none reaches the disk.
func (s *server) streamParts(w http.ResponseWriter, r *http.Request, readPart func(*multipart.Part) error) error {
	limits := s.Importer.Limits
	maxBodyBytes := limits.Bundle + 2*maxFormBytes
	if r.ContentLength > maxBodyBytes {
		return errBundleTooLarge(maxBodyBytes, limits)
	}
	// An upload holds one of the few import sessions, so its time is limited.
	body := bodyOf(r)
	body.allow(s.UploadTime, maxStall)
	r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
	err := readEachPart(r, readPart)
	if err == io.EOF { //nolint:errorlint // Only a bare EOF ends a form. A wrapped one means that it was cut short.
		// The body lifts its deadline only once it is read to its end.
		_, err = io.Copy(io.Discard, r.Body)
	}

	switch {
	case body.size > maxBodyBytes:
		return errBundleTooLarge(maxBodyBytes, limits)
	case errors.Is(body.err, os.ErrDeadlineExceeded):
		return errUploadTooSlow(s.UploadTime)
	case err != nil && fault.As(err) == nil:
		return errUploadCutShort(err)
	}
	return err
}

// readEachPart returns the first error, which is io.EOF if the whole form was read.
func readEachPart(r *http.Request, readPart func(*multipart.Part) error) error {
	form, err := r.MultipartReader()
	if err != nil {
		return err
	}
	for {
		part, err := form.NextPart()
		if err != nil {
			return err
		}
		if err := readPart(part); err != nil {
			return err
		}
	}
}

// errBundleTooLarge words the refusal of a size that is over the limit, just as the bundle's reader would.
func errBundleTooLarge(size int64, limits bundle.Size) error {
	return bundle.Size{Bundle: size}.CheckLimits(limits)
}
