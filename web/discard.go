package web

import (
	"context"
	"net/http"
	"strings"
	"time"
)

// These bound the reading of a body that nobody wants.
const (
	// discardTime is how long an answer waits for the end of a body.
	discardTime = 5 * time.Second
	// longDiscardTime takes its place for a body whose pace shows that it will end by then.
	longDiscardTime = 30 * time.Second
	discardStall    = 2 * time.Second
	// discardMargin is how far beyond the largest bundle a body is read, so that its sender learns the limit.
	discardMargin = 128 << 20
)

type stoppingKey struct{}

// BaseContext returns the context for the requests of a server that stops when stopping ends.
// Requests then run on, but none waits any longer for a body that nobody wants.
func BaseContext(stopping context.Context) context.Context {
	return context.WithValue(context.Background(), stoppingKey{}, stopping)
}

func stoppingOf(r *http.Request) context.Context {
	if stopping, ok := r.Context().Value(stoppingKey{}).(context.Context); ok {
		return stopping
	}
	return context.Background()
}

// awaitsContinue reports whether a client looks for an answer before it uploads. nginx keeps the Expect
// header to itself, so the documented configuration passes it on under another name.
func awaitsContinue(r *http.Request) bool {
	expectations := r.Header.Get("Expect") + r.Header.Get("X-Forwarded-Expect")
	return strings.Contains(strings.ToLower(expectations), "100-continue")
}

// discardBody reads the rest of a body, if that comes soon. Many clients read no answer until they have sent
// everything, and some proxies hang up on them if the answer comes sooner. A handler has released its import
// session by the time that it answers, so none is held meanwhile.
func (s *server) discardBody(r *http.Request, body *timedBody) {
	stopping := stoppingOf(r)
	defer context.AfterFunc(stopping, body.interrupt)()
	body.allow(longDiscardTime, discardStall)
	start, sizeAtStart := time.Now(), body.size
	isWorthWaitingFor := func() bool {
		waited, discarded := time.Since(start), body.size-sizeAtStart
		expected := float64(discarded) / waited.Seconds() * longDiscardTime.Seconds()
		endsInTime := r.ContentLength > 0 && expected >= float64(r.ContentLength-sizeAtStart)
		return discarded < s.Importer.Limits.Bundle+discardMargin && (waited < discardTime || endsInTime)
	}
	buffer := make([]byte, 64<<10)
	defer clear(buffer) // It may hold a passphrase, or part of an unencrypted bundle.
	for body.err == nil && stopping.Err() == nil && isWorthWaitingFor() {
		_, _ = body.Read(buffer) // The body keeps its error.
	}
}
