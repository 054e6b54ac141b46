package server

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httputil"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"

	"transport/internal/api"
	"transport/internal/audit"
	"transport/internal/control"
	"transport/internal/fault"
	"transport/internal/history"
	"transport/internal/importer"
	"transport/internal/plan"
	"transport/internal/signature"
	"transport/test/kit"
	"transport/web"
)

func TestTheOpenAPIDocumentHasEveryRouteAndMember(t *testing.T) {
	t.Parallel()
	s := serve(t)
	var document struct {
		Paths      map[string]map[string]json.RawMessage
		Components struct {
			Schemas map[string]struct{ Properties map[string]json.RawMessage }
		}
	}
	body := kit.NewClient(t, s.URL).Get("/api/v1/openapi.json").Want(http.StatusOK).Body
	kit.Check(t, json.Unmarshal([]byte(body), &document))

	var described, routed []string
	for path, methods := range document.Paths {
		for method := range methods {
			described = append(described, strings.ToUpper(method)+" /api/v1"+path)
		}
	}
	collect := func(method, route string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		if strings.HasPrefix(route, "/api/") {
			routed = append(routed, method+" "+route)
		}
		return nil
	}
	kit.Check(t, chi.Walk(s.Routes, collect))
	kit.Same(t, "routes", slices.Sorted(slices.Values(described)), slices.Sorted(slices.Values(routed)))

	otherNames := map[string]string{
		"api.Request":          "RequestWithPlan",
		"api.Policy":           "PolicyOfTarget",
		"control.PolicyChange": "Policy",
	}
	for _, message := range []any{
		api.Plan{},
		api.Entity{},
		api.RowCounts{},
		api.Drift{},
		api.Removal{},
		api.Merge{},
		api.Conflict{},
		api.DriftReport{},
		api.DriftSummary{},
		api.DriftedEntity{},
		api.RowChange{},
		api.Column{},
		api.Value{},
		api.Mapping{},
		api.Export{},
		api.History{},
		api.Record{},
		api.Problem{},
		plan.Summary{},
		api.Blocker{},
		plan.Secret{},
		plan.Alteration{},
		history.Import{},
		history.Skipped{},
		history.Approval{},
		api.Comment{},
		api.Requests{},
		api.Request{},
		api.Differences{},
		api.Difference{},
		api.Policy{},
		api.Signers{},
		api.NewSigner{},
		control.Request{},
		control.TypedSecret{},
		control.Replanned{},
		control.Policy{},
		control.PolicyChange{},
		control.TrustedSigner{},
		signature.Signer{},
		audit.Verdict{},
		audit.Finding{},
	} {
		var members []string
		for _, field := range reflect.VisibleFields(reflect.TypeOf(message)) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
				members = append(members, name)
			}
		}
		name := cmp.Or(otherNames[reflect.TypeOf(message).String()], reflect.TypeOf(message).Name())
		properties := document.Components.Schemas[name].Properties
		kit.Same(t, name, slices.Sorted(maps.Keys(properties)), slices.Sorted(slices.Values(members)))
	}
}

func TestAMistakenRequestIsToldWhatIsWrong(t *testing.T) {
	t.Parallel()
	s := serve(t)
	data := source(t).Bundle()
	c := s.Token("admin")
	for _, path := range []string{"/api/v1/preview", "/api/v1/import"} {
		refused(t, c.Send(path, nil), fault.Usage, "No bundle")
		refused(t, c.Post(path, "bundle", "x"), fault.Usage, "multipart")
		refused(t, c.Send(path, []byte("junk")), fault.BadBundle, "not a ZIP")
		refused(t, c.Send(path, data, "choises", "{}"), fault.Usage, `"choises"`)
		refused(t, c.Send(path, data, "choices", "{}", "choices", "{}"), fault.Usage, "twice")
		refused(t, c.Send(path, data, "choices", "\nallow_delete: true"), fault.Usage, "line 2", `"allow_deletes"`)
		const secretFromFile = "values: [{table: external_system, key: [Orders], secrets: {api_key: {file: key.txt}}}]"
		refused(t, c.Send(path, data, "choices", secretFromFile), fault.Usage, "opens no path")
	}
	refused(t, c.Send("/api/v1/import", data, "expect_plan", ""), fault.Usage, "would accept any plan")
	refused(t, c.Send("/api/v1/import", data, "rehearse", "true"), fault.Usage, "Send that field with a preview")
	refused(t, c.Send("/api/v1/preview", data, "rehearse", "maybe"), fault.Usage, "true or false")
	refused(t, c.Send("/api/v1/preview", data, "rehearse", "true"), fault.PlanBlocked)
	refused(t, c.Send("/api/v1/import?rehearse=true", data), fault.Usage, "no part of the address")
	noPassphrase := c.Do(http.MethodPost, "/api/v1/export", "application/json", strings.NewReader(`{"all": true}`))
	refused(t, noPassphrase, fault.Usage, "under 12 characters")
	refused(t, c.Get("/api/v1/history/7"), fault.NotFound)
	refused(t, c.Do(http.MethodPost, "/api/v1/history/7/undo", "", nil), fault.NotFound)
	refused(t, c.Get("/api/v1/nothing"), fault.NotFound)
	c.Send("/api/v1/preview", data).Want(http.StatusOK, `"kind":"missing_secret"`)
	kit.Equal(t, "open sessions", s.Open(), "0")
}

func TestTheWizardsChoicesReplayInAPipeline(t *testing.T) {
	t.Parallel()
	src := source(t)
	src.Exec(`INSERT INTO site (name) VALUES ('007: a/b')`)
	rehearsal := serve(t)
	production := serve(t)
	data := src.Locked()
	c := rehearsal.SignIn("admin")
	page := c.Upload(data).Review()
	page = page.Act("apply",
		"digest", digestOf(page),
		page.Find(`type="password" name="(\w+)"`), "typed-secret",
		page.Find(`name="(\w+)" value="https`), "https://here.example")
	file := c.Get("/import/choices.yaml").Want(http.StatusOK).Body
	kit.Lacks(t, file, "typed-secret")
	page.Start().Outcome()
	// History's file also has the consent to deletes, which was given with Apply.
	kit.Equal(t, "history's file", c.Get("/history/1/choices.yaml").Body,
		strings.Replace(file, "create_missing: true\n", "create_missing: true\nallow_deletes: true\n", 1))

	replay := func(choices string) kit.Answer {
		return production.Token("admin").Send("/api/v1/import", data,
			"passphrase", kit.Passphrase+"\r\n",
			"choices", choices,
			"expect_plan", digestOf(page))
	}
	replay(file).Want(http.StatusConflict, "missing_secret", "ask for its secret api_key")
	replay(strings.ReplaceAll(file, "{ask: true}", "{value: other-secret}")).Want(http.StatusOK, `"import_id":1`)
	production.Want(`SELECT api_key FROM external_system`, "other-secret")
	production.Want(`SELECT url, name FROM external_system UNION SELECT name, 'site' FROM site`,
		"https://here.example|Orders", "007: a/b|site")
}

// answerOn reads the answer to a request that was written straight to a connection.
func answerOn(t *testing.T, conn net.Conn) string {
	t.Helper()
	defer conn.Close()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	kit.Check(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	kit.Check(t, err)
	return string(body)
}

func TestAnEndlessUploadIsRefusedAndFreesItsSlot(t *testing.T) {
	t.Parallel()
	s := kit.Plant(t, kit.SQLite).Serve(kit.Options{Importer: func(c *importer.Config) { c.Limits.Bundle = 1 << 20 }})
	const part = "--x\r\nContent-Disposition: form-data; name=%s\r\n\r\n"
	for start, words := range map[string]string{
		fmt.Sprintf(part, "bundle"):  "--max-bundle-mib",
		fmt.Sprintf(part, "choices"): "limit of 8 MiB",
		"":                           "--max-bundle-mib",
	} {
		conn := beginImport(s, "Content-Type: multipart/form-data; boundary=x\r\nTransfer-Encoding: chunked", nil)
		go func() {
			body := httputil.NewChunkedWriter(conn)
			_, err := io.WriteString(body, start)
			for err == nil {
				_, err = io.WriteString(body, strings.Repeat("endless\r\n", 1000))
			}
		}()
		kit.Has(t, answerOn(t, conn), `"too_large"`, words)
	}
	kit.Equal(t, "open sessions", s.Open(), "0")
}

func TestASlowUploadIsRefusedAndFreesItsSlot(t *testing.T) {
	// This test is not parallel, since it depends on short waits.
	s := kit.Plant(t, kit.SQLite).Serve(kit.Options{Web: func(c *web.Config) { c.UploadTime = 50 * time.Millisecond }})
	kit.Has(t, answerOn(t, halfUpload(s, source(t).Locked())), `"too_large"`, "--max-upload-seconds")
	kit.Equal(t, "open sessions", s.Open(), "0")
}

func TestNoPageOfALargeImportIsOver200KB(t *testing.T) {
	t.Parallel()
	src := kit.Plant(t, kit.SQLite)
	s := serve(t)
	const numbers = `WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 400) `
	fill := func(e *kit.Env, mark string) {
		e.Exec(
			numbers+`INSERT INTO site (name) SELECT '`+mark+` site of the northern region ' || i FROM n`,
			`INSERT INTO template (id, name) VALUES (1, 'Large')`,
			numbers+`
				INSERT INTO template_attribute (template_id, name, data_type)
				SELECT 1, '`+mark+` attribute ' || i, 'float' FROM n`,
			`INSERT INTO shared_script (name, code) VALUES
				('lines', replace(hex(zeroblob(4000)), '00', '<`+mark+`>' || char(10))),
				('line', replace(hex(zeroblob(99999)), '00', '<`+mark+`'))`,
		)
	}
	fill(src, "new")
	fill(s.Env, "old")
	c := s.SignIn("admin")
	small := func(a kit.Answer, words ...string) kit.Answer {
		t.Helper()
		kit.Equal(t, fmt.Sprintf("%s, of %d bytes, is too large", a.Path, len(a.Body)), len(a.Body) > 200_000, false)
		return a.Want(http.StatusOK, words...)
	}
	page := small(c.Upload(src.Bundle()).Act("unlock"), "1–25 of 400", "type the key")
	page = small(page.Act("map", "do", "create")).Act("map", "do", "continue")
	small(c.Get("/import?open=0"), "Too long to show whole")
	small(c.Get("/import?open=1"), "Too long to show whole")
	small(c.Get("/import?open=2"), "Same row, renamed", "Show more rows")
	small(c.Get("/import/entity?n=2&from=790"), "old attribute 99")
	kit.Equal(t, "lines in the report", strings.Count(c.Get("/import/report").Body, "+ &lt;new&gt;"), 4000)
	page.Start().Outcome()
	small(c.Get("/history/1"))
	small(c.Get("/browse/entity?table=shared_script&key=line"))
}
