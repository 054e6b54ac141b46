package server

import (
	"bufio"
	"bytes"
	"fmt"
	"html"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"transport/test/kit"
	"transport/web"
)

// longestStall is how long the manual says that an upload may send nothing.
const longestStall = 30 * time.Second

// hurriedListener gives connections on which [longestStall] passes in a moment, and no longer time ever does.
type hurriedListener struct{ net.Listener }

func (l hurriedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return hurriedConn{conn}, err
}

type hurriedConn struct{ net.Conn }

func (c hurriedConn) SetReadDeadline(deadline time.Time) error {
	const moment = 100 * time.Millisecond
	switch left := time.Until(deadline); {
	case left > longestStall:
		deadline = time.Time{}
	case left > moment:
		deadline = time.Now().Add(moment)
	}
	return c.Conn.SetReadDeadline(deadline)
}

// stall sends half of an upload as a client would and then nothing, and returns the answer.
func stall(s *kit.Server, c *kit.Client, path string, data []byte) (status int, text string) {
	t := s.T
	t.Helper()
	hurried := httptest.NewUnstartedServer(s.Routes)
	hurried.Listener = hurriedListener{hurried.Listener}
	hurried.Start()
	defer hurried.Close()
	conn, err := net.Dial("tcp", hurried.Listener.Addr().String())
	kit.Check(t, err)
	defer conn.Close()
	// A server that does not notice the stall never answers.
	kit.Check(t, conn.SetDeadline(time.Now().Add(time.Minute)))

	contentType, body := kit.Form(data)
	request := httptest.NewRequest(http.MethodPost, s.URL+path, nil)
	request.Header = c.Header.Clone()
	for _, cookie := range c.HTTP.Jar.Cookies(request.URL) {
		request.AddCookie(cookie)
	}
	var sent bytes.Buffer
	fmt.Fprintf(&sent, "POST %s HTTP/1.1\r\nHost: test\r\n", path)
	kit.Check(t, request.Header.Write(&sent))
	fmt.Fprintf(&sent, "Content-Type: %s\r\nContent-Length: %d\r\n\r\n%s", contentType, len(body), body[:len(body)/2])
	_, err = sent.WriteTo(conn)
	kit.Check(t, err)

	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	kit.Check(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	kit.Check(t, err)
	return response.StatusCode, html.UnescapeString(string(answer))
}

func TestAnUploadThatStallsIsToldSoAndFreesItsSession(t *testing.T) {
	t.Parallel()
	for name, way := range map[string]struct {
		client      func(*kit.Server, string) *kit.Client
		path, words string
	}{
		"wizard": {(*kit.Server).SignIn, "/import/upload", "Upload a bundle"},
		"API":    {(*kit.Server).Token, "/api/v1/import", `"too_large"`},
	} {
		t.Run(name, func(t *testing.T) {
			// The limit on the whole upload is out of reach, so only the stall can end it.
			s := kit.Plant(t, kit.SQLite).Serve(kit.Options{Web: func(c *web.Config) { c.UploadTime = time.Hour }})
			status, text := stall(s, way.client(s, "admin"), way.path, source(t).Locked())
			kit.Equal(t, "the status", status, http.StatusRequestEntityTooLarge)
			kit.Has(t, text, "The upload stalled", way.words)
			kit.Equal(t, "released sessions", s.Released("bad_bundle"), "1")
			kit.Equal(t, "open sessions", s.Open(), "0")
		})
	}
}
