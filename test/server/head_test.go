package server

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"

	"transport/static"
	"transport/test/kit"
)

// getPaths returns a path for each route that answers GET.
func getPaths(t *testing.T, s *kit.Server) (paths []string) {
	t.Helper()
	examples := strings.NewReplacer("{id}", "1", "{run}", "x", "/static/*", static.URL("htmx.LICENSE.txt"))
	collect := func(method, route string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		if method == http.MethodGet {
			paths = append(paths, examples.Replace(route))
		}
		return nil
	}
	kit.Check(t, chi.Walk(s.Routes, collect))
	kit.Equal(t, "the walk found the routes", len(paths) > 30, true)
	return paths
}

func TestHeadIsAnsweredAsGetIs(t *testing.T) {
	t.Parallel()
	s := serve(t)
	for who, c := range map[string]*kit.Client{
		"nobody":    kit.NewClient(t, s.URL),
		"a viewer":  s.SignIn("viewer"),
		"an admin":  s.SignIn("admin"),
		"a program": s.Token("admin"),
	} {
		c.HTTP.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		for _, path := range append(getPaths(t, s), "/nowhere", "/api/v1/import", "/sign-out") {
			head, get := c.Do(http.MethodHead, path, "", nil), c.Get(path)
			what := " of " + path + " for " + who
			kit.Equal(t, "the status"+what, head.Status, get.Status)
			for _, name := range []string{"Content-Type", "Location", "Cache-Control"} {
				kit.Equal(t, name+what, head.Header.Get(name), get.Header.Get(name))
			}
			kit.Equal(t, "the cookie"+what, head.Header.Get("Set-Cookie"), "")
		}
	}
}

func TestHeadNeitherKeepsNorReleasesAnImportSession(t *testing.T) {
	t.Parallel()
	s := serve(t)
	c := s.SignIn("admin")
	c.Upload(source(t).Locked()).Review()
	s.Clock.Pass(s.Importer.SessionTTL - time.Minute)
	for _, path := range getPaths(t, s) {
		c.Do(http.MethodHead, path, "", nil)
	}
	c.Do(http.MethodHead, "/import", "", nil).Want(http.StatusOK)
	kit.Equal(t, "open sessions", s.Open(), "1")
	s.Clock.Pass(2 * time.Minute)
	kit.Equal(t, "open sessions once the time is over", s.Open(), "0")
}

func TestHeadLeavesADownloadToBeStarted(t *testing.T) {
	t.Parallel()
	c := source(t).Serve(kit.Options{}).SignIn("admin")
	address := submitExport(c, c.Get("/export"), "external_system", "download", "yes").Find(`id="fetch" href="([^"]*)"`)
	head := c.Do(http.MethodHead, address, "", nil).Want(http.StatusOK)
	kit.Equal(t, "the header that starts the download", c.Get("/export").Header.Get("Refresh"), "0; url="+address)
	kit.Equal(t, "the length", head.Header.Get("Content-Length"), c.Get(address).Header.Get("Content-Length"))
}
