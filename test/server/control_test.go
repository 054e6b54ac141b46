package server

import (
	"archive/zip"
	"bytes"
	"crypto/ed25519"
	"errors"
	"io/fs"
	"net/http"
	"strings"
	"testing"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"transport/internal/api"
	"transport/internal/auth"
	"transport/internal/control"
	"transport/internal/fault"
	"transport/test/kit"
)

// controlled returns a server that needs one approval, and has an account of each role.
func controlled(t *testing.T) *kit.Server {
	t.Helper()
	s := serve(t)
	addAccount(s, "operator", auth.Operator)
	addAccount(s, "approver", auth.Approver)
	s.Require(control.Policy{Approvals: 1})
	return s
}

// toReview goes from the unlock step to a review that ends in a request.
func toReview(unlockStep kit.Answer) kit.Answer {
	page := unlockStep.Act("unlock", "passphrase", kit.Passphrase).Want(http.StatusOK)
	return page.Act("map", "do", "continue").Want(http.StatusOK, "Review and ask for approval")
}

func press(review kit.Answer, button string, pairs ...string) kit.Answer {
	return review.Act("apply", append(pairs, "do", button, "confirm", "on", "digest", digestOf(review))...)
}

func postJSON(c *kit.Client, path, body string) kit.Answer {
	return c.Do(http.MethodPost, path, "application/json", strings.NewReader(body))
}

func TestTheWizardTakesNoFormThatItsPageDoesNotOffer(t *testing.T) {
	t.Parallel()
	s := controlled(t)
	operator := s.SignIn("operator")
	review := toReview(operator.Upload(source(t).Locked()))
	kit.Lacks(t, review.Body, `value="apply"`, `value="emergency"`)
	press(review, "apply", "reason", "why").Want(http.StatusConflict, "needs 1 approval", `value="why"`)
	press(review, "emergency", "reason", "why").Want(http.StatusForbidden, "admin role")
	press(review, "ask", "reason", " ").Want(http.StatusBadRequest, "needs a reason")
	press(review, "rehearse").Outcome()
	s.Want(`SELECT actor FROM transport_audit WHERE event = 'rehearsal'`, "operator")

	const markup = `<script>alert("why")</script>`
	asked := press(review, "ask", "reason", markup).Want(http.StatusOK, "Request 1", markup)
	kit.Equal(t, "a second click leads to", press(review, "ask", "reason", markup).Path, "/requests")
	kit.Equal(t, "sessions", s.Open()+" open, "+s.Released("approval_requested")+" released", "0 open, 1 released")
	for _, page := range []kit.Answer{asked, operator.Get("/requests"), operator.Get("/requests/1/report")} {
		kit.Lacks(t, page.Want(http.StatusOK, markup).Body, markup, secret)
	}
	apply := []string{"passphrase", kit.Passphrase, "confirm", "on"}
	operator.Post("/requests/1/apply", apply...).Want(http.StatusConflict, "0 of the 1 approval")
	s.Want(`SELECT name FROM external_system`)

	s.SignIn("approver").Post("/requests/1/approve").Want(http.StatusOK, "approved by approver")
	operator.Post("/requests/1/apply", "passphrase", kit.Passphrase).Want(http.StatusConflict, "Tick that you mean")
	operator.Post("/requests/1/apply", "passphrase", "wrong", "confirm", "on").
		Want(http.StatusUnprocessableEntity, "Wrong passphrase", `name="passphrase"`)
	operator.Post("/requests/1/apply", apply...).Outcome().Want(http.StatusOK, "Import 1")
	operator.Post("/requests/1/apply", apply...).Want(http.StatusConflict, "applied already")
	kit.Equal(t, "open sessions", s.Open(), "0")

	undo := operator.Post("/history/1/undo").Want(http.StatusOK, "Ask for approval")
	undo.Start().Want(http.StatusConflict, "needs 1 approval")
	s.Want(`SELECT api_key FROM external_system`, secret)
	s.WantNowhere(secret, kit.Passphrase)
}

func TestNobodyApprovesTheirOwnRequestByPageOrByToken(t *testing.T) {
	t.Parallel()
	s := controlled(t)
	browser, token := s.SignIn("Admin"), s.Token("ADMIN")
	data := source(t).Locked()
	press(toReview(browser.Upload(data)), "ask", "reason", "by page").Want(http.StatusOK, "Request 1")
	token.Send("/api/v1/requests", data, "passphrase", kit.Passphrase, "reason", "by token").
		Want(http.StatusOK, `"request_id":2`)
	for _, path := range []string{"/requests/1", "/requests/2"} {
		kit.Lacks(t, browser.Get(path).Body, `id="approve"`)
		browser.Post(path+"/approve").Want(http.StatusForbidden, "your own")
		refused(t, postJSON(token, "/api/v1"+path+"/approve", ""), fault.Forbidden, "your own")
	}
	s.Want(`SELECT request_id FROM transport_approval`)

	refused(t, token.Send("/api/v1/import", data, "passphrase", kit.Passphrase), fault.ApprovalRequired)
	refused(t, token.Send("/api/v1/requests/1/apply", data), fault.Usage, `no field "bundle"`)
	refused(t, token.Send("/api/v1/requests", data, "reason", "x", "emergency", "true"), fault.Usage, `"emergency"`)
	refused(t, token.Send("/api/v1/preview", data, "emergency", "true"), fault.Usage, `"emergency"`)
	refused(t, postJSON(s.Token("approver"), "/api/v1/requests/1/reject", `{"coment": ""}`), fault.Usage, "comment")
	refused(t, postJSON(token, "/api/v1/policy", `{}`), fault.Usage, "approvals")
	refused(t, postJSON(token, "/api/v1/policy", `{"approvals": 11}`), fault.Usage, "from 0 to 10")

	review := toReview(browser.Upload(data))
	press(review, "emergency").Want(http.StatusBadRequest, "an emergency needs a reason")
	press(review, "emergency", "reason", "The line is down").Outcome().Want(http.StatusOK, "marked as an emergency")
	for _, path := range []string{"/history", "/history/1", "/history/1/report", "/audit"} {
		browser.Get(path).Want(http.StatusOK, "emergency", "The line is down")
	}
}

func TestAnApproverSeesAllOfAMappedRowThatIsCreated(t *testing.T) {
	t.Parallel()
	const tables = `
		CREATE TABLE script (id $ID, name $TEXT NOT NULL);
		CREATE TABLE site (id $ID, name $TEXT NOT NULL, boot_id int REFERENCES script (id));
		CREATE TABLE access (id $ID, site_id int NOT NULL REFERENCES site (id), who $TEXT NOT NULL);
		INSERT INTO script (name) VALUES ('Cold start')`
	const catalog = `{name: test, tables: {
		script: {key: [name]}, site: {key: [name], mapped: true}, access: {key: [site_id, who], owner: site_id}}}`
	data := kit.New(t, kit.SQLite, catalog, tables, `
		INSERT INTO site (name, boot_id) VALUES ('North', 1);
		INSERT INTO access (site_id, who) VALUES (1, 'Contractor')`).Bundle()
	s := kit.New(t, kit.SQLite, catalog, tables).Serve(kit.Options{})
	s.As("olga", auth.Operator).Ask(data, "create_missing: true")
	viewer := s.SignIn("viewer")
	rows := viewer.Get("/requests/1").Want(http.StatusOK, "mapped row").Find(`href="(/requests/1/entity[^"]*)"`)
	for _, path := range []string{rows, "/requests/1/report"} {
		viewer.Get(path).Want(http.StatusOK, "boot_id", "Cold start", "Contractor")
	}
}

// signedForGit returns a bundle whose manifest a key that a server trusts has signed, but in another namespace.
func signedForGit(t *testing.T, data []byte, s *kit.Server) []byte {
	t.Helper()
	key, err := ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	kit.Check(t, err)
	publicKey := string(ssh.MarshalAuthorizedKey(key.PublicKey()))
	_, err = s.AddSigner(t.Context(), api.NewSigner{Name: "git", Key: publicKey})
	kit.Check(t, err)
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	kit.Check(t, err)
	manifest, err := fs.ReadFile(archive, "manifest.json")
	kit.Check(t, err)
	made, err := sshsig.Sign(bytes.NewReader(manifest), key, sshsig.HashSHA512, "git")
	kit.Check(t, err)
	var signed bytes.Buffer
	writer := zip.NewWriter(&signed)
	for _, entry := range archive.File {
		kit.Check(t, writer.Copy(entry))
	}
	kit.Check(t, errors.Join(writer.SetComment(string(sshsig.Armor(made))), writer.Close()))
	return signed.Bytes()
}

func TestAnUntrustedBundleSpendsNoUnlockAttempt(t *testing.T) {
	t.Parallel()
	s := serve(t)
	src := source(t)
	unsigned := src.Locked()
	src.Sign("stranger")
	ofStranger := src.Locked()
	src.Sign("staging", s.Env)
	signed := src.Locked()
	s.Require(control.Policy{RequireSignature: true})
	// The archive ends with the armour's last line, before which stand the signature's own bytes.
	edited := bytes.Clone(signed)
	edited[len(edited)-len("\n-----END SSH SIGNATURE-----\n")-20] ^= 1
	browser, token := s.SignIn("admin"), s.Token("admin")
	untrusted := map[string][]byte{
		"nobody has signed": unsigned,
		"not trust":         ofStranger,
		"signature":         edited,
		"namespace “git”":   signedForGit(t, unsigned, s),
	}
	for words, data := range untrusted {
		refused(t, preview(token, data, "wrong"), fault.UntrustedBundle, words)
		browser.Upload(data).Want(http.StatusUnprocessableEntity, words, "Upload a bundle")
	}

	unlockStep := browser.Upload(signed).Want(http.StatusOK, "Signed by", "staging")
	token.Do(http.MethodDelete, "/api/v1/signers?name=staging", "", nil).Want(http.StatusOK)
	unlockStep.Act("unlock", "passphrase", "wrong").Want(http.StatusUnprocessableEntity, "not trust", "Upload a bundle")
	s.Want(`SELECT client FROM transport_bundle_unlock_attempt`)
	s.Want(`SELECT strikes FROM transport_bundle_lockout`)
	kit.Equal(t, "open sessions", s.Open(), "0")
}

func TestNoChangedByteOfASignedBundleGetsOtherContentPast(t *testing.T) {
	t.Parallel()
	s := kit.Plant(t, kit.SQLite)
	src := source(t)
	src.Sign("staging", s)
	s.Require(control.Policy{RequireSignature: true})
	signed := src.BundleOf(api.Export{Select: []string{"external_system:*"}, NoEncrypt: true})
	want := s.Preview(signed, "").Digest
	refusals := 0
	for at := 0; at < len(signed); at += 7 {
		edited := bytes.Clone(signed)
		edited[at] ^= 4
		p, err := s.Run(t.Context(), s.Job(edited, "", false))
		if fault.Is(err, fault.BadBundle) || fault.Is(err, fault.UntrustedBundle) {
			refusals++
			continue
		}
		// What is left is the archive's own wrapping, such as an entry's date.
		kit.Check(t, err)
		kit.Equal(t, "the plan", p.Digest, want)
	}
	kit.Equal(t, "most bytes count", refusals > len(signed)/7*8/10, true)
}

func TestAnOlderPolicyPagePutsNoOldValueBack(t *testing.T) {
	t.Parallel()
	s := serve(t)
	admin := s.SignIn("admin")
	kit.Lacks(t, admin.Get("/policy").Body, `href="/requests"`)
	s.Require(control.Policy{Approvals: 2})
	admin.Post("/policy", "approvals", "0", "was_approvals", "0", "require_reason", "on", "was_require_reason", "").
		Want(http.StatusOK, "needs 2 approvals and a reason", `href="/requests"`)
	const private = "-----BEGIN OPENSSH PRIVATE KEY-----\nmy-own-secret"
	refusal := admin.Post("/policy/add-signer", "name", "typed", "key", private)
	kit.Lacks(t, refusal.Want(http.StatusBadRequest, "private key", `value="typed"`).Body, "my-own-secret")
}

// The pages read parts of a stored plan that the API's JSON lacks.
func TestAFrozenRequestShowsAllThatItDid(t *testing.T) {
	t.Parallel()
	frozen := func(name string) []byte { return kit.Read(t, kit.Root("test", "cli", "testdata", "control-1", name)) }
	database := kit.Write(t, "production.db", frozen("production.db"))
	approver := kit.Open(t, database, "production", string(frozen("catalog.yaml"))).Serve(kit.Options{}).SignIn("anna")
	approver.Get("/requests/1").Want(http.StatusOK, "mapped row", "Bench/plc in the bundle", "R1 (Pale ale)",
		"opc://works", "The bundle lacks it", "Reload the recipes.")
	approver.Get("/requests/1/entity?n=1").Want(http.StatusOK, "against import 1", api.MadeAgainRemark, "Settled")
	approver.Get("/requests/1/report").Want(http.StatusOK, "address", "R4 (Lager) (1 row new)")
}
