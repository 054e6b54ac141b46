package web

import (
	"net/http"
	"sync"
)

// serveWithHook runs a handler, and calls hook once, at the last moment when the answer's header can be changed.
func serveWithHook(next http.Handler, w http.ResponseWriter, r *http.Request, hook func()) {
	hooked := hookedWriter{ResponseWriter: w, hook: sync.OnceFunc(hook)}
	next.ServeHTTP(hooked, r)
	// A handler that writes nothing leaves the header to be sent after it.
	hooked.hook()
}

type hookedWriter struct {
	http.ResponseWriter
	hook func()
}

func (w hookedWriter) WriteHeader(status int) {
	w.hook()
	w.ResponseWriter.WriteHeader(status)
}

func (w hookedWriter) Write(p []byte) (int, error) {
	w.hook()
	return w.ResponseWriter.Write(p)
}

// Unwrap lets an [http.ResponseController] reach the connection.
func (w hookedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
