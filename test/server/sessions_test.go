package server

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"transport/internal/database"
	"transport/internal/fault"
	"transport/internal/importer"
	"transport/internal/importsession"
	"transport/test/kit"
)

// plaintext returns the very bytes in which a wizard's session holds its rows and secrets.
func plaintext(s *kit.Server, page kit.Answer) (held [][]byte) {
	s.T.Helper()
	for _, owner := range s.Rows(`SELECT id FROM transport_sign_in`) {
		if session := s.Importer.Sessions.Use(page.Session(), owner); session != nil {
			held = append(held, session.Content.Set.Rows[0].Values)
			if session.Plan != nil {
				held = append(held, session.Plan.Entities[0].Incoming.Values)
			}
			for _, v := range session.Choices.Values {
				held = append(held, v.Secrets["api_key"].Value)
			}
			session.Done()
		}
	}
	kit.Has(s.T, string(bytes.Join(held, nil)), secret)
	return held
}

// zeroed requires that the bytes which [plaintext] returned have been overwritten.
func zeroed(t *testing.T, held [][]byte) {
	t.Helper()
	kit.Equal(t, "what is left of the plaintext", string(bytes.Trim(bytes.Join(held, nil), "\x00")), "")
}

func TestEveryPathReleasesAndZeroes(t *testing.T) {
	t.Parallel()
	data := source(t).Locked()
	for reason, path := range map[string]func(*kit.Server, *kit.Client, kit.Answer){
		"applied": func(_ *kit.Server, _ *kit.Client, page kit.Answer) {
			page.Start().Outcome().Want(http.StatusOK, "1 created")
		},
		"new_upload": func(_ *kit.Server, c *kit.Client, _ kit.Answer) { c.Upload([]byte("junk")) },
		"back": func(_ *kit.Server, _ *kit.Client, page kit.Answer) {
			page.Act("back").Want(http.StatusOK, "Map to").Act("back")
		},
		"reset":    func(_ *kit.Server, _ *kit.Client, page kit.Answer) { page.Act("reset") },
		"sign_out": func(_ *kit.Server, c *kit.Client, _ kit.Answer) { c.Post("/sign-out") },
		"shutdown": func(s *kit.Server, _ *kit.Client, _ kit.Answer) { s.Importer.Close() },
		"expired": func(s *kit.Server, c *kit.Client, _ kit.Answer) {
			s.Clock.Pass(30 * time.Minute)
			c.Get("/import").Want(http.StatusOK, "closed after 30 minutes", "Upload a bundle")
		},
		"lockout": func(_ *kit.Server, _ *kit.Client, page kit.Answer) {
			page = page.Act("unlock", "passphrase", "a")
			page = page.Act("unlock", "passphrase", "b")
			page.Act("unlock", "passphrase", "c").Want(http.StatusLocked, "Upload a bundle")
		},
	} {
		t.Run(reason, func(t *testing.T) {
			s := serve(t)
			c := s.SignIn("admin")
			page := c.Upload(data).Review()
			secretField := page.Find(`type="password" name="(\w+)"`)
			page = page.Act("apply", "digest", digestOf(page), secretField, "typed-secret")
			held := plaintext(s, page)
			kit.Has(t, string(bytes.Join(held, nil)), "typed-secret")
			path(s, c, page)
			zeroed(t, held)
			kit.Equal(t, "released", s.Released(reason), "1")
			kit.Equal(t, "open sessions", s.Open(), "0")
			kit.Lacks(t, s.Log.String(), secret, "typed-secret", kit.Passphrase, kit.Password)
		})
	}
}

func TestARepeatedUnlockZeroesTheEarlierPlaintext(t *testing.T) {
	t.Parallel()
	s := serve(t)
	page := s.SignIn("admin").Upload(source(t).Locked()).Act("unlock", "passphrase", kit.Passphrase)
	held := plaintext(s, page)
	plaintext(s, page.Act("unlock", "passphrase", kit.Passphrase).Want(http.StatusOK, "Map to"))
	zeroed(t, held)
}

func TestAbandonIsIdempotentAndReachesNoOtherSession(t *testing.T) {
	t.Parallel()
	s := serve(t)
	data := source(t).Locked()
	one := s.SignIn("admin").Upload(data).Review()
	other := s.SignIn("admin").Upload(data).Review()
	for _, id := range []string{one.Session(), one.Session(), "", "unknown"} {
		s.Importer.Sessions.Abandon(id, importsession.Reset)
	}
	kit.Equal(t, "released", s.Released("reset"), "1")
	one.Start().Want(http.StatusOK, "no longer open")
	other.Start().Outcome().Want(http.StatusOK, "1 created")
}

func TestAStaleTabCannotActOnANewerUpload(t *testing.T) {
	t.Parallel()
	s := serve(t)
	data := source(t).Locked()
	c := s.SignIn("admin")
	stale := c.Upload(data).Review()
	c.Upload(data).Review()
	stale.Start().Want(http.StatusBadRequest, "earlier upload")
	c.Post("/import/reset").Want(http.StatusBadRequest)
	s.Want(`SELECT name FROM external_system`)
	kit.Equal(t, "open sessions", s.Open(), "1")
}

func TestEveryPageWorksOnEveryDialect(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		s := kit.Plant(t, d).Serve(kit.Options{})
		c := s.SignIn("admin")
		c.Upload(source(t).Locked()).Review().Start().Outcome().Want(http.StatusOK, "1 created")
		for path, words := range map[string]string{
			"/history?q=ADM":        "1 created",
			"/history/1":            "Orders",
			"/history/1/entity?n=0": "timeout_seconds",
			"/audit?q=import":       "import 1 from test",
			"/audit.csv":            "sign_in",
			"/browse":               "external_system",
			"/export":               "Orders",
			"/accounts":             "viewer",

			"/browse/entity?table=external_system&key=Orders": "secret, not shown",
		} {
			kit.Lacks(t, c.Get(path).Want(http.StatusOK, words).Body, secret)
		}
		c.Post("/history/1/undo").Start().Outcome().Want(http.StatusOK, "1 deleted")
		kit.Equal(t, "after signing out", c.Post("/sign-out").Path, "/sign-in")
		kit.Lacks(t, s.Log.String(), "WARN", "ERROR")
	})
}

func TestApplyLeavesNoChoiceOfItsPageBehind(t *testing.T) {
	t.Parallel()
	s := serve(t)
	src := source(t)
	src.Exec(`INSERT INTO external_system VALUES (2, 'New', 'https://new.example', 5, 'k')`)
	s.Exec(`INSERT INTO external_system VALUES (1, 'Orders', 'u', 99, 'ours')`)
	c := s.SignIn("admin")
	page := c.Upload(src.Locked()).Review()
	c.Get("/import?values=9").Want(http.StatusOK, "https://new.example")
	page = page.Act("apply", "do", "apply", "confirm", "on", "on_conflict", "skip", "digest", digestOf(page))
	page.Want(http.StatusConflict, "nothing was applied yet")
	page.Start().Outcome().Want(http.StatusOK, "1 created")
	s.Want(`SELECT timeout_seconds, api_key FROM external_system WHERE name = 'Orders'`, "99|ours")
}

func TestTheWizardReplacesASecretOnlyOnceItsBoxIsTicked(t *testing.T) {
	t.Parallel()
	s := serve(t)
	data := source(t).Locked()
	s.Exec(`INSERT INTO external_system VALUES (1, 'Orders', 'u', 5, 'ours')`)
	page := s.SignIn("admin").Upload(data).Review().Want(http.StatusOK, "api_key of external_system “Orders”: kept")
	page = page.Act("apply", "secrets", "asked", "overwrite_secrets", "on", "digest", digestOf(page))
	page.Want(http.StatusOK, ": replaced")
	kit.Lacks(t, page.Body, secret, ">ours<")
	page.Start().Outcome().Want(http.StatusOK, "1 updated")
	s.Want(`SELECT api_key FROM external_system`, secret)
}

func TestASessionOnAnotherNodeIsExplained(t *testing.T) {
	t.Parallel()
	e := kit.Plant(t, kit.SQLite)
	standby := e.Serve(kit.Options{})
	c := e.Serve(kit.Options{}).SignIn("admin")
	page := c.Upload(source(t).Locked())
	c.URL = standby.URL
	page = page.Act("unlock", "passphrase", kit.Passphrase)
	page.Want(http.StatusOK, "another node has taken over", "Upload a bundle")
}

func TestARestartIsToldOnceAndOnlyIfItClosedAnImport(t *testing.T) {
	t.Parallel()
	e := kit.Plant(t, kit.SQLite)
	data := source(t).Locked()
	before := e.Serve(kit.Options{})
	interrupted, finished := before.SignIn("admin"), before.SignIn("admin")
	interrupted.Upload(data).Review()
	finished.Upload(data).Review().Start().Outcome().Want(http.StatusOK, "1 created")

	e.Clock.Pass(time.Minute)
	restarted := e.Serve(kit.Options{})
	interrupted.URL, finished.URL = restarted.URL, restarted.URL
	interrupted.Get("/import").Want(http.StatusOK, "Transport has restarted, which closed your earlier import")
	for _, c := range []*kit.Client{interrupted, finished} {
		kit.Lacks(t, c.Get("/import").Want(http.StatusOK, "Upload a bundle").Body, "earlier import")
	}
}

func TestASecondPressOfApplyShowsTheResultOfTheFirst(t *testing.T) {
	t.Parallel()
	s := serve(t)
	page := s.SignIn("admin").Upload(source(t).Locked()).Review()
	page.Start().Outcome()
	page.Start().Want(http.StatusOK, "Import 1", "1 created")
	s.Want(`SELECT COUNT(*) FROM transport_import`, "1")
}

func TestASecondPressOfBackOnTheReviewKeepsTheSession(t *testing.T) {
	t.Parallel()
	s := serve(t)
	page := s.SignIn("admin").Upload(source(t).Locked()).Review()
	for range 2 {
		page.Act("back", "step", page.Find(`name="step" value="(\d)"`)).Want(http.StatusOK, "Map to")
	}
}

func TestARefusedApplyKeepsTheSession(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.Exec(`
		CREATE TRIGGER no BEFORE INSERT ON external_system
		BEGIN SELECT RAISE(ABORT, 'not with key ' || NEW.api_key); END`)
	page := s.SignIn("admin").Upload(source(t).Locked()).Review()
	page.Act("apply", "do", "apply", "digest", digestOf(page)).Want(http.StatusConflict, "Tick that you mean")
	page = page.Start().Outcome()
	page.Want(http.StatusConflict, "refused external_system “Orders”", "not with key [secret]", "Review and apply")
	kit.Lacks(t, page.Body+s.Log.String(), secret)
	s.Exec(`DROP TRIGGER no`)
	page.Start().Outcome().Want(http.StatusOK, "1 created")
}

func TestAReleaseDuringAnApplyWaitsForItsEnd(t *testing.T) {
	t.Parallel()
	s := serve(t)
	c := s.SignIn("admin")
	page := c.Upload(source(t).Locked()).Review()
	held := plaintext(s, page)
	var progress kit.Answer
	// This transaction holds the apply up. It would hold up a poll too, if a poll wrote anything.
	kit.Check(t, s.DB.Write(t.Context(), func(*database.Tx) error {
		progress = page.Start().Want(http.StatusOK, "Applying to")
		c.Get("/import").Want(http.StatusOK, "Applying to")
		pageID := page.Find(`data-page="(\w+)"`)
		c.Do(http.MethodPost, "/import/leave", "", strings.NewReader(pageID)).Want(http.StatusNoContent)
		s.Importer.Sessions.Abandon(page.Session(), importsession.Reset)
		s.Clock.Pass(time.Hour)
		kit.Equal(t, "open sessions", s.Open(), "1")
		return nil
	}))
	progress.Outcome().Want(http.StatusOK, "1 created")
	s.Want(`SELECT api_key FROM external_system`, secret)
	zeroed(t, held)

	// Another node can show the outcome too.
	c.URL = s.Serve(kit.Options{}).URL
	c.Get(progress.Path).Want(http.StatusOK, "1 created")
}

func TestTheTimeToLiveCountsFromTheLastActAndNotFromAPoll(t *testing.T) {
	t.Parallel()
	s := serve(t)
	c := s.SignIn("admin")
	page := c.Upload(source(t).Locked())
	s.Clock.Pass(29 * time.Minute)
	page.Act("unlock", "passphrase", kit.Passphrase).Want(http.StatusOK, "Map to")
	s.Clock.Pass(29 * time.Minute)
	c.Get("/import/runs/unknown").Want(http.StatusNotFound)
	kit.Equal(t, "open sessions", s.Open(), "1")
	s.Clock.Pass(time.Minute)
	kit.Equal(t, "open sessions", s.Open(), "0")
	kit.Equal(t, "released by a scrape", s.Released("expired"), "0")
}

func TestAtTheCapExpiredSessionsAreReclaimedSilently(t *testing.T) {
	t.Parallel()
	s := kit.Plant(t, kit.SQLite).Serve(kit.Options{Importer: func(c *importer.Config) { c.SessionCap = 2 }})
	data := source(t).Locked()
	fill := func() {
		s.SignIn("admin").Upload(data).Want(http.StatusOK)
		s.SignIn("admin").Upload(data).Want(http.StatusOK)
	}
	fill()
	s.Clock.Pass(30 * time.Minute)
	fill()
	kit.Lacks(t, s.Log.String(), "WARN")
	s.SignIn("admin").Upload(data).Want(http.StatusServiceUnavailable, "already has 2 imports open", "30 minutes")
	refused(t, preview(s.Token("admin"), data, kit.Passphrase), fault.SessionsFull)
	kit.Has(t, s.Log.String(), `level=WARN msg="import session refused: every slot is taken" open=2 cap=2 ttl=30m0s`)
	kit.Equal(t, "refusals", kit.Metric(t, s.URL, "import_session_refusals_total"), "2")
	kit.Equal(t, "the cap", kit.Metric(t, s.URL, "import_sessions_max"), "2")
}

func TestTheGaugeSurvivesTheLateStopOfAnOlderSweeper(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.SignIn("admin").Upload(source(t).Locked())
	older := s.Importer.Sessions.StartSweeper()
	newer := s.Importer.Sessions.StartSweeper()
	older()
	kit.Equal(t, "open sessions", s.Open(), "1")
	newer()
	kit.Equal(t, "open sessions with no sweeper", s.Open(), "0")
}

func TestPreviewsAndRefusedImportsLeaveNoSessionOpen(t *testing.T) {
	t.Parallel()
	src := source(t)
	src.Exec(`INSERT INTO site (name) VALUES ('North')`)
	s := kit.Plant(t, kit.SQLite).Serve(kit.Options{Importer: func(c *importer.Config) { c.Guards.PerClient = 100 }})
	data := src.Locked()
	c := s.Token("admin")
	for range 25 {
		spend(c, data, 2)
		refused(t, c.Send("/api/v1/import", data, "passphrase", kit.Passphrase), fault.PlanBlocked)
		stale := c.Send("/api/v1/import", data, "passphrase", kit.Passphrase, "expect_plan", "other")
		refused(t, stale, fault.PlanStale)
	}
	kit.Equal(t, "open sessions", s.Open(), "0")
	kit.Equal(t, "released", s.Released("request_ended"), "100")
}

// beginImport sends the start of a request, and leaves the connection open.
func beginImport(s *kit.Server, headers string, body []byte) net.Conn {
	s.T.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
	kit.Check(s.T, err)
	authorization := s.Token("admin").Header.Get("Authorization")
	_, err = fmt.Fprintf(conn, "POST /api/v1/import HTTP/1.1\r\nHost: test\r\nAuthorization: %s\r\n%s\r\n\r\n%s",
		authorization, headers, body)
	kit.Check(s.T, err)
	return conn
}

// halfUpload announces a whole bundle, and sends only the first half of the request's body.
func halfUpload(s *kit.Server, data []byte) net.Conn {
	s.T.Helper()
	contentType, body := kit.Form(data)
	headers := fmt.Sprintf("Content-Type: %s\r\nContent-Length: %d", contentType, len(body))
	return beginImport(s, headers, body[:len(body)/2])
}

func TestADroppedConnectionFreesItsSlot(t *testing.T) {
	t.Parallel()
	s := serve(t)
	conn := halfUpload(s, source(t).Locked())
	kit.Eventually(t, "the upload holds a slot", func() bool { return s.Open() == "1" })
	kit.Check(t, conn.Close())
	kit.Eventually(t, "the slot is free", func() bool { return s.Open() == "0" })
}

func TestAnInternalErrorShowsOnlyItsCorrelationIDAndFreesItsSlot(t *testing.T) {
	t.Parallel()
	s := serve(t)
	data := source(t).Locked()
	c := s.Token("admin")
	// Without a catalog, reading a bundle panics.
	s.Importer.Catalog = nil
	for _, path := range []string{"/api/v1/preview", "/api/v1/import"} {
		p := refused(t, c.Send(path, data), fault.Internal, "correlation id")
		kit.Lacks(t, p.Detail, "nil pointer")
		kit.Has(t, s.Log.String(), "nil pointer", "correlation_id="+p.CorrelationID)
		kit.Has(t, p.Detail, p.CorrelationID)
	}
	s.SignIn("admin").Upload(data).Want(http.StatusInternalServerError, "correlation id")
	kit.Equal(t, "open sessions", s.Open(), "0")
}
