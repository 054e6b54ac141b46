package kit

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"testing"
)

// Link stands between a browser and a server. It is as slow as a test needs, with no waiting on a clock.
type Link struct {
	T   testing.TB
	URL string

	mu     sync.Mutex
	server *url.URL
	// released is open while answers are held back, and held counts those.
	released chan struct{}
	held     int
	cut      bool
	// lost has the path of each request that came while the link was cut.
	lost []string
}

// NewLink returns a link to a server, which passes everything on at once.
func NewLink(t testing.TB, server string) *Link {
	t.Helper()
	link := &Link{T: t}
	link.LeadTo(server)
	proxy := &httputil.ReverseProxy{Rewrite: link.address, ModifyResponse: link.delay}
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	listening := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if link.loses(r) {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	link.URL = listening.URL
	t.Cleanup(listening.Close)
	t.Cleanup(link.Release)
	return link
}

// LeadTo has the link lead to another server, as after a restart or a failover.
func (l *Link) LeadTo(server string) {
	l.T.Helper()
	address, err := url.Parse(server)
	Check(l.T, err)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.server = address
}

func (l *Link) address(request *httputil.ProxyRequest) {
	l.mu.Lock()
	defer l.mu.Unlock()
	request.SetURL(l.server)
	request.Out.Host = request.In.Host
}

func (l *Link) delay(answer *http.Response) error {
	l.mu.Lock()
	released := l.released
	l.held++
	l.mu.Unlock()
	if released != nil {
		select {
		case <-released:
		case <-answer.Request.Context().Done():
		}
	}
	return nil
}

// Hold lets requests reach the server, and holds its answers back. It runs act, and waits for the first of those.
func (l *Link) Hold(act func()) {
	l.T.Helper()
	l.mu.Lock()
	l.released = make(chan struct{})
	l.held = 0
	l.mu.Unlock()
	act()
	Eventually(l.T, "an answer is held back", func() bool { return l.Held() > 0 })
}

// Held counts the answers that the server has given since [Link.Hold].
func (l *Link) Held() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.held
}

// Release passes on what was held back, and all that follows.
func (l *Link) Release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.released != nil {
		close(l.released)
		l.released = nil
	}
}

// Cut says whether the link answers as a proxy does that cannot reach its server.
func (l *Link) Cut(cut bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut = cut
}

func (l *Link) loses(r *http.Request) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cut {
		l.lost = append(l.lost, r.URL.Path)
	}
	return l.cut
}

// Lost reports whether a request for a path came while the link was cut.
func (l *Link) Lost(path string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Contains(l.lost, path)
}
