package web

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"
)

const (
	// maxStall is how long a body may send nothing. It is under the minute after which nginx gives up on a
	// client, so that the answer is Transport's.
	maxStall = 30 * time.Second
	// formTime is how long any body but an upload may take.
	formTime = time.Minute
)

// timedBody is a request's body that may neither stall nor trickle for ever. It ignores the errors of
// SetReadDeadline, since every connection of net/http takes a deadline.
type timedBody struct {
	io.ReadCloser
	connection *http.ResponseController
	stall      time.Duration
	deadline   time.Time
	// atEnd is called once the whole body has been read.
	atEnd func()

	begun bool
	// size is how many bytes have been read.
	size int64
	// err is io.EOF or the body's own failure, kept because the readers above it may reword it.
	err error
}

type bodyKey struct{}

// bodyOf returns the body that [server.manageBody] gave a request.
func bodyOf(r *http.Request) *timedBody { return r.Context().Value(bodyKey{}).(*timedBody) }

// allow gives the rest of the body a time in all, and a time for which it may send nothing.
func (b *timedBody) allow(total, stall time.Duration) {
	b.deadline = time.Now().Add(total)
	b.stall = stall
}

func (b *timedBody) Read(p []byte) (n int, err error) {
	if b.err != nil {
		return 0, b.err
	}
	b.begun = true
	_ = b.connection.SetReadDeadline(time.Now().Add(min(b.stall, time.Until(b.deadline))))
	n, b.err = b.ReadCloser.Read(p)
	b.size += int64(n)
	if b.isAtEnd() {
		// A deadline that was left in place would cancel the work that follows.
		_ = b.connection.SetReadDeadline(time.Time{})
		b.atEnd()
	}
	return n, b.err
}

// interrupt makes the connection's reads fail, a waiting one included.
func (b *timedBody) interrupt() { _ = b.connection.SetReadDeadline(time.Now()) }

func (b *timedBody) isAtEnd() bool { return errors.Is(b.err, io.EOF) }

// manageBody bounds the time of a request's body, and sees to what is left of it when the answer begins.
func (s *server) manageBody(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := &timedBody{ReadCloser: r.Body, connection: http.NewResponseController(w)}
		ctx := context.WithValue(r.Context(), bodyKey{}, body)
		if r.ContentLength == 0 {
			body.err = io.EOF
			next.ServeHTTP(w, r.WithContext(ctx))
			return
		}
		// When a read times out, net/http cancels the request, and no page could then be rendered to say
		// why. So the request ends with its client only from the end of its body on.
		ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		body.atEnd = func() { context.AfterFunc(r.Context(), cancel) }
		body.allow(formTime, maxStall)

		timed := r.WithContext(ctx)
		timed.Body = body
		serveWithHook(next, w, timed, func() {
			if !body.isAtEnd() && (body.begun || !awaitsContinue(r)) {
				s.discardBody(r, body)
			}
			if !body.isAtEnd() {
				// Without these, net/http would itself wait for more of the body, before the answer and after it.
				w.Header().Set("Connection", "close")
				body.interrupt()
			}
		})
	})
}
