package cluster

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"fmt"
	"html"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"transport/test/kit"
)

// These tests are not parallel. Some set environment variables, and a node waits only seconds for a refused body.

const mebibyte = 1 << 20

// upload is a request as it is written on a connection, so that no library decides when its answer is read.
type upload struct {
	path   string
	header string
	// start is the beginning of the body, which letters fill up to its size.
	start   string
	size    int
	chunked bool
}

const multipartHeader = "Content-Type: multipart/form-data; boundary=x\r\n"

func partNamed(name string) string {
	return "--x\r\nContent-Disposition: form-data; name=" + name + "\r\n\r\n"
}

// begin sends the request's header. It returns the connection, and where to write the body.
func (n *plantNetwork) begin(t *testing.T, front string, u upload) (net.Conn, io.Writer) {
	t.Helper()
	scheme, address, _ := strings.Cut(front, "://")
	conn, err := net.Dial("tcp", address)
	kit.Check(t, err)
	if scheme == "https" {
		config := &tls.Config{RootCAs: n.certificate.Roots, ServerName: "127.0.0.1", MinVersion: tls.VersionTLS12}
		conn = tls.Client(conn, config)
	}
	// Closing fails where the other side has hung up first.
	t.Cleanup(func() { _ = conn.Close() })
	length, body := fmt.Sprint("Content-Length: ", u.size), io.Writer(conn)
	if u.chunked {
		length, body = "Transfer-Encoding: chunked", httputil.NewChunkedWriter(conn)
	}
	_, err = fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: %s\r\n%s%s\r\n\r\n", u.path, address, u.header, length)
	kit.Check(t, err)
	return conn, body
}

// send writes so many bytes of an upload, and reads nothing meanwhile, as browsers and many libraries do.
func (n *plantNetwork) send(t *testing.T, front string, u upload, sent int) net.Conn {
	t.Helper()
	conn, body := n.begin(t, front, u)
	_, err := body.Write(append([]byte(u.start), bytes.Repeat([]byte("a"), sent-len(u.start))...))
	kit.Check(t, err)
	if u.chunked && sent == u.size {
		_, err = io.WriteString(conn, "0\r\n\r\n")
		kit.Check(t, err)
	}
	return conn
}

// wantAnswer requires Transport's own answer, whole. It skips any 100 Continue, and reports whether one came.
func wantAnswer(t *testing.T, conn net.Conn, status int, words string) (continued bool) {
	t.Helper()
	reader := bufio.NewReader(conn)
	for {
		response, err := http.ReadResponse(reader, nil)
		kit.Check(t, err)
		body, err := io.ReadAll(response.Body)
		kit.Check(t, err)
		kit.Check(t, response.Body.Close())
		if response.StatusCode == http.StatusContinue {
			continued = true
			continue
		}
		kit.Equal(t, "the status", response.StatusCode, status)
		kit.Equal(t, "Transport answered", response.Header.Get("X-Correlation-Id") != "", true)
		kit.Has(t, response.Header.Get("Location")+html.UnescapeString(string(body)), words)
		return continued
	}
}

// cookieOf signs in, and returns the header line of that sign-in.
func (n *plantNetwork) cookieOf(account string) string {
	c := n.node(0)
	c.SignIn(account, kit.Password).Want(http.StatusOK, "Sign out")
	return "Cookie: " + c.HTTP.Jar.Cookies(&url.URL{Scheme: "http", Host: n.addresses[0]})[0].String() + "\r\n"
}

// refusal is an upload that is answered before it has been read.
type refusal struct {
	upload
	status int
	words  string
}

func (n *plantNetwork) refusals() map[string]refusal {
	passwordFile := kit.Write(n.t, "password", kit.Password)
	transport(n.t, "user", "add", "viewer", "--role", "viewer", "--db", n.limited(), "--password-file", passwordFile)
	token, admin := "Authorization: Bearer "+n.token+"\r\n", n.cookieOf("admin")
	form := func(path, header string) upload {
		return upload{path: path, header: multipartHeader + header, start: partNamed("bundle")}
	}
	const api, wizard = "/api/v1/import", "/import/upload"
	return map[string]refusal{
		"bad token":  {form(api, "Authorization: Bearer x\r\n"), 401, "unauthenticated"},
		"signed out": {form(wizard, ""), 303, "/sign-in?ended=1"},
		"viewer":     {form(wizard, n.cookieOf("viewer")), 403, "needs the admin role"},
		"cross-site": {form(wizard, admin+"Sec-Fetch-Site: cross-site\r\n"), 403, "</html>"},
		"no route":   {form("/nowhere", ""), 404, "nothing to POST"},
		"API":        {form(api, token), 413, "--max-bundle-mib"},
		"wizard":     {form(wizard, admin), 413, "--max-bundle-mib"},
		"beacon":     {upload{path: "/import/leave"}, 204, ""},
	}
}

func TestARefusalOfAnyBodyReachesTheClientThroughAnyProxy(t *testing.T) {
	t.Setenv("TRANSPORT_MAX_BUNDLE_MIB", "1")
	n := deploy(t)
	refusals := n.refusals()
	try := func(t *testing.T, front, name string, r refusal, size int) {
		for _, r.chunked = range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, %d MiB, chunked %t", name, size, r.chunked), func(t *testing.T) {
				r.size = size * mebibyte
				wantAnswer(t, n.send(t, front, r.upload, r.size), r.status, r.words)
			})
		}
	}
	badField := refusals["API"]
	badField.start = partNamed("expect_plan") + "\r\n" + partNamed("bundle")
	badField.status, badField.words = 400, "would accept any plan"
	signIn := upload{path: "/sign-in", header: "Content-Type: application/x-www-form-urlencoded\r\n"}
	for name, front := range n.fronts() {
		t.Run(name, func(t *testing.T) {
			for name, r := range refusals {
				try(t, front, name, r, 3)
			}
			try(t, front, "bad field", badField, 12)
			try(t, front, "large form", refusal{signIn, 400, "too large"}, 12)
			try(t, front, "API", refusals["API"], 24)
			n.clientAt(front, "127.0.0.1").Get("/readyz").Want(http.StatusOK)
		})
	}
}

func TestARefusalAtTheCapReachesTheClientThroughAnyProxy(t *testing.T) {
	t.Setenv("TRANSPORT_MAX_CONCURRENT_IMPORT_SESSIONS", "1")
	n := deploy(t)
	source, _ := kit.Demo(t)
	for i := range n.nodes {
		c := n.node(i)
		c.SignIn("admin", kit.Password)
		c.Upload(source.Bundle()).Want(http.StatusOK)
	}
	r := n.refusals()["API"]
	r.size = 12 * mebibyte
	for name, front := range n.fronts() {
		t.Run(name, func(t *testing.T) {
			wantAnswer(t, n.send(t, front, r.upload, r.size), http.StatusServiceUnavailable, "sessions_full")
		})
	}
}

func TestAClientThatStallsIsRefusedAndMayStillFinish(t *testing.T) {
	t.Setenv("TRANSPORT_MAX_BUNDLE_MIB", "1")
	n := deploy(t)
	refusals, fronts := n.refusals(), n.fronts()
	// Unless it is full duplex, that proxy's own server holds any answer back for as long as a client stalls.
	delete(fronts, "ReverseProxy")
	for name, front := range fronts {
		t.Run(name, func(t *testing.T) {
			// All of them stall at once, so that the test waits only once.
			stalled := map[net.Conn]refusal{}
			for _, r := range []refusal{refusals["bad token"], refusals["signed out"], refusals["wizard"]} {
				for _, r.chunked = range []bool{false, true} {
					r.size = 16 * mebibyte
					stalled[n.send(t, front, r.upload, 2*mebibyte)] = r
				}
			}
			for conn, r := range stalled {
				wantAnswer(t, conn, r.status, r.words)
				if name == "no proxy" {
					_, err := conn.Write(make([]byte, 14*mebibyte))
					kit.Check(t, err)
				}
			}
			kit.Equal(t, "open sessions", kit.Metric(t, "http://"+n.addresses[0], "import_sessions_open"), "0")
		})
	}
}

func TestAnUploadThatTakesTooLongIsToldSo(t *testing.T) {
	t.Setenv("TRANSPORT_MAX_UPLOAD_SECONDS", "1")
	n := deploy(t)
	refusals := n.refusals()
	for _, r := range []refusal{refusals["API"], refusals["wizard"]} {
		r.size = 3 * mebibyte
		wantAnswer(t, n.send(t, "https://"+n.proxy, r.upload, mebibyte), r.status, "--max-upload-seconds")
	}
}

func TestAClientThatAsksFirstNeedNotUpload(t *testing.T) {
	n := deploy(t)
	refusals, fronts := n.refusals(), n.fronts()
	for _, r := range []refusal{refusals["bad token"], refusals["signed out"], refusals["API"]} {
		r.size = 500 * mebibyte
		r.header += "Expect: 100-continue\r\n"
		for _, name := range []string{"no proxy", "HAProxy", "documented nginx"} {
			conn, _ := n.begin(t, fronts[name], r.upload)
			// nginx says 100 Continue by itself.
			kit.Equal(t, name+" asks for the body", wantAnswer(t, conn, r.status, r.words), name == "documented nginx")
		}
	}
}

func TestAnEndlessBodyIsCutOff(t *testing.T) {
	t.Setenv("TRANSPORT_MAX_BUNDLE_MIB", "1")
	n := deploy(t)
	_, body := n.begin(t, "http://"+n.addresses[0], upload{path: "/nowhere", chunked: true})
	block := make([]byte, mebibyte)
	for range 400 {
		if _, err := body.Write(block); err != nil {
			return
		}
	}
	t.Fatal("the node read 400 MiB that nobody wants")
}

func TestALongAddressMakesNoAnswerTooLongForNginx(t *testing.T) {
	n := deploy(t)
	c := n.clientAt(n.nginxURL(bareSite), "127.0.0.1")
	long := strings.Repeat("/", 7000)
	c.Get("/history?q="+long).Want(http.StatusOK, "Sign in")
	c.Get("/static/index.html?" + long).Want(http.StatusOK)
	c.Header.Set("Referer", "http://transport.example/history"+long)
	c.Post("/import/reset").Want(http.StatusOK, "Sign in")
	c.Header.Set("HX-Request", "true")
	c.Post("/import/reset").Want(http.StatusUnauthorized)
}

func TestAPanicIsAnsweredThroughNginx(t *testing.T) {
	s := kit.Plant(t, kit.SQLite).Serve(kit.Options{})
	s.Routes.Post("/api/panic", func(http.ResponseWriter, *http.Request) { panic("on purpose") })
	address := strings.TrimPrefix(s.URL, "http://")
	n := &plantNetwork{t: t, addresses: [2]string{address, address}}
	u := upload{path: "/api/panic", size: 24 * mebibyte}
	wantAnswer(t, n.send(t, n.nginxURL(bareSite), u, u.size), http.StatusInternalServerError, "correlation id")
}
