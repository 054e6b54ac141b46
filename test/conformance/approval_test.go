package conformance

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"transport/internal/api"
	"transport/internal/auth"
	"transport/internal/control"
	"transport/internal/database"
	"transport/internal/fault"
	"transport/internal/history"
	"transport/test/kit"
)

// plantUnderControl is a target that needs one approval, as its holder and three accounts reach it.
type plantUnderControl struct {
	*kit.Env
	operator, approver, admin *kit.Env
}

func underControl(target *kit.Env) plantUnderControl {
	target.Require(control.Policy{Approvals: 1})
	return plantUnderControl{
		Env:      target,
		operator: target.As("olga", auth.Operator),
		approver: target.As("anna", auth.Approver),
		admin:    target.As("root", auth.Admin),
	}
}

// approved returns a request that the operator has made, and the approver has approved.
func (p plantUnderControl) approved(data []byte, choices string) int64 {
	p.T.Helper()
	id := p.operator.Ask(data, choices)
	p.approver.Approve(id)
	return id
}

// apply requires that the operator can apply a request.
func (p plantUnderControl) apply(id int64, choices string) *api.Plan {
	p.T.Helper()
	applied, err := p.operator.TryRequest(id, choices)
	kit.Check(p.T, err)
	return applied
}

// refuses requires that a job ends with a fault, and changes nothing of the application's.
func refuses(e *kit.Env, job api.Job, code fault.Code, words ...string) {
	e.T.Helper()
	before := e.Dump()
	_, err := e.Run(e.T.Context(), job)
	kit.Fault(e.T, err, code, words...)
	kit.Same(e.T, "the target after a refusal", e.Dump(), before)
}

func answer(e *kit.Env, id int64, answer control.Answer) error {
	_, err := e.Answer(e.T.Context(), id, answer, "a comment")
	return err
}

func jsonOf(t *testing.T, message any) string {
	t.Helper()
	text, err := json.Marshal(message)
	kit.Check(t, err)
	return string(text)
}

const (
	storedBundles = `SELECT request_id FROM transport_request_part WHERE name = 'bundle'`
	typedPassword = "values: [{table: device, key: [North, P1], secrets: {password: {value: typed-at-the-keyboard}}}]"
)

func TestARequestIsApprovedByAnotherAndSpentByItsApply(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := pair(t, d, twoPoint+`
			INSERT INTO device (site_id, name, password) VALUES (1, 'P2', 'carried-in-the-bundle')`, north)
		source.Sign("head office", target)
		p := underControl(target)
		data := source.Locked()
		previewed := p.operator.Preview(data, typedPassword)
		job := p.operator.AskingJob(data, typedPassword)
		job.Ticket = " CHG-7\n"
		asked, err := p.operator.Run(t.Context(), job)
		kit.Check(t, err)
		kit.Equal(t, "open sessions", p.operator.Importer.Sessions.Count(), 0)
		secrets := []string{kit.Passphrase, "typed-at-the-keyboard", "carried-in-the-bundle"}
		p.WantNowhere(secrets...)
		kit.Has(t, p.Stored(), "speed", "age-encryption.org")
		stored := p.Rows(`SELECT data FROM transport_request_part WHERE name = 'bundle'`)
		kit.Equal(t, "the bundle is stored as it was uploaded", bytes.Equal([]byte(stored[0]), data), true)

		request := p.approver.Requested(asked.RequestID)
		previewed.Policy = nil
		kit.Equal(t, "the approver's plan", jsonOf(t, request.Plan), jsonOf(t, previewed))
		kit.Equal(t, "typed secrets", request.TypedSecrets[0].Name(), "password of device “North/P1”")
		refuses(p.operator, p.RequestJob(request.ID, typedPassword), fault.ApprovalRequired, "0 of the 1 approval")

		p.approver.Approve(request.ID)
		applied := p.apply(request.ID, typedPassword)
		p.Want(`SELECT password FROM device`, "typed-at-the-keyboard", "carried-in-the-bundle")
		past, err := history.Get(t.Context(), p.DB, applied.ImportID)
		kit.Check(t, err)
		remarks := []string{
			"request 1 by olga", "approved by anna", "signed by head office",
			"ticket “CHG-7”", "reason “" + kit.Reason + "”",
		}
		kit.Same(t, "history", past.Remarks(), remarks)
		kit.Has(t, p.Rows(`SELECT detail FROM transport_audit WHERE event = 'import'`)[0], remarks...)
		p.Want(storedBundles)
		p.WantNowhere(secrets...)
		p.WantIntact()

		refuses(p.operator, p.RequestJob(request.ID, typedPassword), fault.ApprovalRequired, "already, as import 1")
		kit.Fault(t, answer(p.admin, request.ID, control.Approve), fault.RequestClosed)
	})
}

func TestNoChangeGetsThroughWithoutApproval(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := pair(t, d, twoPoint+`INSERT INTO kind (name) VALUES ('Old')`, north)
		target.Import(source.Bundle(), "")
		source.Exec(`DELETE FROM kind WHERE name = 'Old'; UPDATE kind SET note = 'b'`)
		data := source.Bundle()
		p := underControl(target)
		undo := p.Job(nil, "allow_deletes: true", true)
		undo.Undo = 1
		// The target itself is the holder of the database, as with --db.
		for _, user := range []*kit.Env{p.operator, p.admin, target} {
			refuses(user, p.Job(data, "", true), fault.ApprovalRequired, "needs 1 approval")
			refuses(user, p.Job(data, "prune: true\nallow_deletes: true", true), fault.ApprovalRequired)
			refuses(user, undo, fault.ApprovalRequired)
		}
		refuses(p.approver, p.Job(data, "", true), fault.Forbidden, "the operator role")
		refuses(p.approver, p.AskingJob(data, ""), fault.Forbidden)
		refuses(target, p.AskingJob(data, ""), fault.Usage, "--db has none")

		// The policy may be set after an import has looked at it, and before that has the lock.
		target.Require(control.Policy{})
		late := p.Job(data, "", true)
		late.Consent.Confirmed = false
		late.Confirm = func(*api.Plan) error {
			target.Require(control.Policy{Approvals: 1})
			return nil
		}
		refuses(p.operator, late, fault.ApprovalRequired)

		rehearsal := p.Job(data, "", false)
		rehearsal.Rehearse = true
		refuses(p.approver, rehearsal, fault.Forbidden)
		rehearsed, err := p.operator.Run(t.Context(), rehearsal)
		kit.Check(t, err)
		kit.Equal(t, "rehearsed", rehearsed.Rehearsed, true)
		p.Want(`SELECT actor FROM transport_audit WHERE event = 'rehearsal'`, "olga")
		p.Want(`SELECT note FROM kind WHERE name = 'Pump'`, "a")

		undo.Apply, undo.AskApproval, undo.Reason = false, true, kit.Reason
		asked, err := p.operator.Run(t.Context(), undo)
		kit.Check(t, err)
		twice, err := p.operator.Run(t.Context(), undo)
		kit.Check(t, err)
		p.approver.Approve(asked.RequestID)
		kit.Equal(t, "undoes", p.apply(asked.RequestID, "").Undoes, 1)
		kit.Has(t, strings.Join(p.Requested(twice.RequestID).Cautions, " "), "Import 1 is undone already")
		p.Want(`SELECT name FROM kind`)
		p.WantIntact()
	})
}

func TestAnApprovalIsForItsOwnBundleChoicesAndCatalogAlone(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := pair(t, d, twoPoint, north)
		p := underControl(target)
		id := p.approved(source.Locked(), typedPassword)
		for _, other := range []string{
			"allow_deletes: true", "overwrite_secrets: true", "prune: true", "on_conflict: skip",
			"create_missing: true", "remembered_mappings: true",
			"mappings: [{table: site, from: [North], to: [North]}]",
			"entities: [{table: kind, key: [Pump], action: skip}]",
		} {
			refuses(p.operator, p.RequestJob(id, typedPassword+"\n"+other), fault.ApprovalRequired, "its own choices")
		}
		withValue := strings.Replace(typedPassword, "secrets:", "set: {enabled: true}, secrets:", 1)
		refuses(p.operator, p.RequestJob(id, withValue), fault.ApprovalRequired, "its own choices")
		ofAnotherRow := strings.Replace(typedPassword, "P1", "P2", 1)
		refuses(p.operator, p.RequestJob(id, ofAnotherRow), fault.ApprovalRequired, "has no typed secret")
		refuses(p.operator, p.RequestJob(id, ""), fault.PlanBlocked, "password of device “North/P1”")

		for _, change := range []struct {
			make func(*api.Job)
			code fault.Code
		}{
			{make: func(job *api.Job) { job.Bundle = bytes.NewReader(source.Locked()) }, code: fault.ApprovalRequired},
			{make: func(job *api.Job) { job.Undo = 1 }, code: fault.ApprovalRequired},
			{make: func(job *api.Job) { job.Consent.Deletes = true }, code: fault.ApprovalRequired},
			{make: func(job *api.Job) { job.Expect = "another" }, code: fault.ApprovalRequired},
			{make: func(job *api.Job) { job.Reason = "another" }, code: fault.Usage},
			{make: func(job *api.Job) { job.Consent.Confirmed = false }, code: fault.PlanBlocked},
			{make: func(job *api.Job) { job.Passphrase = "" }, code: fault.PassphraseRequired},
			{make: func(job *api.Job) { job.Passphrase = "wrong" }, code: fault.WrongPassphrase},
		} {
			job := p.RequestJob(id, typedPassword)
			change.make(&job)
			refuses(p.operator, job, change.code)
		}
		p.Want(`SELECT strikes FROM transport_bundle_lockout`, "1")
		if d != kit.SQLite {
			tooLong := strings.Replace(typedPassword, "typed-at", strings.Repeat("x", 200), 1)
			refuses(p.operator, p.RequestJob(id, tooLong), fault.PlanBlocked, "stays approved")
		}
		switchedOn := target.Under(strings.Replace(siteCatalog, "enabled: false", "enabled: true", 1))
		refuses(switchedOn, p.RequestJob(id, typedPassword), fault.ApprovalRequired, "another catalog")

		// None of that has cost the approval, and a catalog that is only saved in another way is the same.
		resaved := target.Under("\ufeff# A comment\r\n" + strings.ReplaceAll(siteCatalog, "\n", "\r\n"))
		_, err := resaved.TryRequest(id, typedPassword)
		kit.Check(t, err)
		p.Want(points, "1|P1|flow|1", "2|P1|speed|2")
	})
}

func TestApprovalsComeFromDifferentAccountsAndNeverTheRequesters(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := pair(t, d, pump, north)
		p := underControl(target)
		id := p.admin.Ask(source.Bundle(), "")
		kit.Fault(t, answer(p.admin, id, control.Approve), fault.Forbidden, "your own")
		kit.Fault(t, answer(p.operator, id, control.Approve), fault.Forbidden, "the approver role")
		kit.Fault(t, answer(p.operator, id, control.Withdraw), fault.Forbidden, "Only “root”")
		kit.Fault(t, answer(target, id, control.Approve), fault.Usage, "--db has none")
		kit.Fault(t, answer(p.approver, 7, control.Approve), fault.NotFound)
		p.approver.Approve(id)
		p.approver.Approve(id)
		kit.Equal(t, "state", p.Requested(id).State, control.Approved)

		target.Require(control.Policy{Approvals: 2})
		refuses(p.operator, p.RequestJob(id, ""), fault.ApprovalRequired, "1 of the 2 approvals")
		second := target.As("bea", auth.Approver)
		for user, waiting := range map[*kit.Env]int{second: 1, p.approver: 0, p.admin: 0, p.operator: 0} {
			inbox, err := user.Importer.Control.InboxOf(t.Context(), user.Actor())
			kit.Check(t, err)
			kit.Equal(t, "waiting for "+user.Caller.Actor, len(inbox.Waiting), waiting)
		}
		second.Approve(id)
		p.apply(id, "")
		p.Want(`SELECT actor FROM transport_audit WHERE event = 'request_approved'`, "anna", "bea")
	})
}

func TestARequestThatHasEndedIsNotAppliedAndKeepsNoBundle(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := pair(t, d, pump, north)
		p := underControl(target)
		data := source.Bundle()
		rejected, withdrawn, unanswered := p.approved(data, ""), p.approved(data, ""), p.operator.Ask(data, "")
		approvedLate := p.operator.Ask(data, "")
		kit.Check(t, answer(p.admin, rejected, control.Reject))
		kit.Check(t, answer(p.operator, withdrawn, control.Withdraw))
		refuses(p.operator, p.RequestJob(rejected, ""), fault.ApprovalRequired, "rejected by root")
		refuses(p.operator, p.RequestJob(withdrawn, ""), fault.ApprovalRequired, "withdrawn by olga")
		p.Want(storedBundles, "3", "4")

		p.Clock.Pass(control.Lifetime - time.Hour)
		p.approver.Approve(approvedLate)
		p.Clock.Pass(control.Lifetime - time.Hour)
		kit.Fault(t, answer(p.approver, unanswered, control.Approve), fault.RequestClosed, "lapsed")
		kit.Equal(t, "an approval's own 72 hours", p.Requested(approvedLate).State, control.Approved)
		p.Clock.Pass(time.Hour)
		refuses(p.operator, p.RequestJob(approvedLate, ""), fault.ApprovalRequired, "lapsed")
		emergency := p.RequestJob(approvedLate, "")
		emergency.Emergency, emergency.Reason = true, "now"
		refuses(p.admin, emergency, fault.ApprovalRequired, "lapsed")

		for range 2 {
			kit.Check(t, p.Importer.Control.Sweep(t.Context()))
		}
		p.Want(storedBundles)
		p.Want(`SELECT COUNT(*) FROM transport_audit WHERE event = 'request_lapsed'`, "2")
		list, err := p.Requests(t.Context(), database.Search{Text: "LAPSED", Limit: 10})
		kit.Check(t, err)
		kit.Equal(t, "lapsed requests", len(list.Requests), 2)
		p.WantIntact()
	})
}

func TestOfTwoAppliesOfOneRequestAtOnceOnlyOneCommits(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		// The plan changes nothing, so its digest would still fit after the first apply.
		source, target := pair(t, d, pump, pump)
		p := underControl(target)
		id := p.approved(source.Bundle(), "")
		otherNode := kit.Open(t, target.DSN, "test", siteCatalog).As("olga", auth.Operator)
		failures := make(chan error)
		// Both get past every look at the request that takes no lock, and then wait for this one.
		kit.Check(t, target.DB.Write(t.Context(), func(*database.Tx) error {
			for _, node := range []*kit.Env{p.operator, otherNode} {
				job := node.RequestJob(id, "")
				go func() {
					_, err := node.Run(t.Context(), job)
					failures <- err
				}()
				kit.Eventually(t, "the apply waits for the lock", node.Importer.IsApplying)
			}
			return nil
		}))
		refusals := slices.DeleteFunc([]error{<-failures, <-failures}, func(err error) bool { return err == nil })
		kit.Equal(t, "refusals", len(refusals), 1)
		kit.Fault(t, refusals[0], fault.ApprovalRequired, "applied already")
		p.Want(`SELECT id FROM transport_import`, "1")
	})
}

func TestARefusedApplyDoesNotSpendItsApproval(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source := kit.New(t, d, siteCatalog, siteTables, pump)
		strict := strings.Replace(siteTables, "note $LONG", "note $TEXT CHECK (note <> 'a')", 1)
		p := underControl(kit.New(t, d, siteCatalog, strict, north))
		id := p.approved(source.Bundle(), "")
		refuses(p.operator, p.RequestJob(id, ""), fault.ApplyRefused)
		kit.Equal(t, "state", p.Requested(id).State, control.Approved)
		p.Want(storedBundles, "1")
	})
}

func TestAMovedTargetMakesARequestVoidAndItsRequesterAsksAgainInOneStep(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := pair(t, d, twoPoint, north+`INSERT INTO kind (name, note) VALUES ('Pump', 'old')`)
		p := underControl(target)
		id := p.approved(source.Locked(), typedPassword)
		_, err := p.operator.AskAgain(t.Context(), id)
		kit.Fault(t, err, fault.Usage, "not void")

		target.Exec(`UPDATE kind SET note = 'moved'`)
		refuses(p.operator, p.RequestJob(id, typedPassword), fault.PlanStale, "approval is void")
		target.Exec(`UPDATE kind SET note = 'old'`)
		refuses(p.operator, p.RequestJob(id, typedPassword), fault.ApprovalRequired, "is void")
		kit.Fault(t, answer(p.admin, id, control.Approve), fault.RequestClosed, "is void")
		differences := p.Requested(id).Differences
		kit.Equal(t, "entities that differ", differences.EntityCount, 1)
		kit.Equal(t, "as approved", differences.Entities[0].RowsBefore[0].Columns[0].Before.Text, "old")
		kit.Equal(t, "now", differences.Entities[0].RowsNow[0].Columns[0].Before.Text, "moved")
		p.WantNowhere(kit.Passphrase, "typed-at-the-keyboard")

		target.Exec(`UPDATE kind SET note = 'moved'`)
		_, err = p.admin.AskAgain(t.Context(), id)
		kit.Fault(t, err, fault.Forbidden, "Only “olga”")
		for range 2 {
			again, err := p.operator.AskAgain(t.Context(), id)
			kit.Check(t, err)
			kit.Equal(t, "the new request", again.Line()[:9]+" "+again.Standing(), "Request 2 waits for 1 approval")
		}
		p.Want(storedBundles, "2")
		refuses(p.operator, p.RequestJob(id, typedPassword), fault.ApprovalRequired, "replaced by request 2")
		p.approver.Approve(2)
		p.apply(2, typedPassword)
		p.Want(`SELECT note FROM kind`, "a")
		p.WantIntact()
	})
}

func TestAnApprovalCoversAListsPlacesAMergesRowsAndTheRemovals(t *testing.T) {
	t.Parallel()
	const pruning = "prune: true\nallow_deletes: true\non_drift: overwrite"
	for _, c := range []struct{ name, there, here, choices, move string }{
		{
			name: "places", choices: "on_drift: overwrite\nallow_deletes: true",
			there: `UPDATE phase SET verb = 'z' WHERE verb = 'b'`,
			move:  `UPDATE phase SET pos = 4 - pos`,
		},
		{
			name: "places by id", choices: "on_drift: overwrite\nallow_deletes: true",
			there: `UPDATE recipe SET note = 'new'`,
			move: `DELETE FROM step WHERE verb = 'fill';
				INSERT INTO step (recipe_id, verb, minutes) VALUES (1, 'fill', 1)`,
		},
		{
			name: "merged rows", choices: merging,
			there: `UPDATE alarm SET low = 70 WHERE name = 'Hot'`,
			here:  `UPDATE alarm SET high = 95 WHERE name = 'Hot'`,
			move:  `UPDATE alarm SET high = 99 WHERE name = 'Hot'`,
		},
		{
			name: "one more removal", choices: pruning,
			there: `DELETE FROM unit WHERE name = 'Tank'`,
			move:  `INSERT INTO unit (name) VALUES ('Made here')`,
		},
		{
			name: "a removal's rows", choices: pruning,
			there: `DELETE FROM alarm; DELETE FROM step; DELETE FROM phase; DELETE FROM recipe`,
			here:  `UPDATE recipe SET note = 'mine'`,
			move:  `INSERT INTO alarm (recipe_id, name) VALUES (1, 'Made here')`,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			source, target := breweries(t, kit.SQLite)
			source.Exec(c.there)
			target.Exec(c.here)
			p := underControl(target)
			id := p.approved(source.Bundle(), c.choices)
			target.Exec(c.move)
			refuses(p.operator, p.RequestJob(id, ""), fault.PlanStale, "approval is void")
			kit.Equal(t, "entities that differ", p.Requested(id).Differences.EntityCount, 1)
			again, err := p.operator.AskAgain(t.Context(), id)
			kit.Check(t, err)
			p.approver.Approve(again.ID)
			p.apply(again.ID, "")
		})
	}
}

func TestChoicesThatNoLongerGiveAPlanMakeARequestVoid(t *testing.T) {
	t.Parallel()
	source, target := pair(t, kit.SQLite, pump, pump+`INSERT INTO kind (name) VALUES ('Spare')`)
	p := underControl(target)
	id := p.approved(source.Bundle(), "prune: true\nentities: [{table: kind, key: [Spare], action: skip}]")
	target.Exec(`DELETE FROM kind WHERE name = 'Spare'`)
	refuses(p.operator, p.RequestJob(id, ""), fault.PlanStale, "approval is void")
	kit.Has(t, p.Requested(id).Differences.Notes[0], "no longer give a plan", "Spare")
	_, err := p.operator.AskAgain(t.Context(), id)
	kit.Fault(t, err, fault.PlanBlocked, "Review it again")
}

func TestAValueThatAnotherMakesSecretIsStoredNeitherByARequestNorByHistory(t *testing.T) {
	t.Parallel()
	const tables = `CREATE TABLE link (id $ID, name $TEXT NOT NULL, kind $TEXT, login $TEXT)`
	const catalog = `{name: test, tables: {
		link: {key: [name], mapped: true, secret: [{column: login, when: {kind: password}}]}}}`
	const choices = "create_missing: true\nvalues: [{table: link, key: [plc], set: {kind: password, login: hunter4-x}}]"
	data := kit.New(t, kit.SQLite, catalog, tables, `INSERT INTO link (name, kind) VALUES ('plc', 'none')`).Bundle()
	target := kit.New(t, kit.SQLite, catalog, tables)
	p := underControl(target)
	refuses(p.operator, p.AskingJob(data, choices), fault.Usage, "make its login a secret")
	target.Require(control.Policy{})
	target.Import(data, choices)
	target.Want(`SELECT login FROM link`, "hunter4-x")
	target.WantNowhere("hunter4-x")
}

func TestARequestHoldsThroughAnImportThatRemembersAnotherMapping(t *testing.T) {
	t.Parallel()
	source, target := pair(t, kit.SQLite, pump, `INSERT INTO site (name) VALUES ('East'), ('West')`)
	const toSite = "mappings: [{table: site, from: [North], to: [SITE]}]"
	target.Import(source.Bundle(), strings.Replace(toSite, "SITE", "East", 1))
	source.Exec(`INSERT INTO device (site_id, name) VALUES (1, 'P2')`)
	p := underControl(target)
	remembered := p.approved(source.Bundle("device:*P2"), "remembered_mappings: true")
	p.apply(p.approved(source.Bundle("device:*P2"), strings.Replace(toSite, "SITE", "West", 1)), "")
	kit.Has(t, p.Requested(remembered).Cautions[0], "Import 2 was applied after")
	p.apply(remembered, "")
	p.Want(`SELECT s.name FROM device d JOIN site s ON s.id = d.site_id WHERE d.name = 'P2'`, "East", "West")
}

func TestOnlyAnAdministratorWithAReasonPassesOverAnApproval(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := pair(t, d, pump, north)
		p := underControl(target)
		emergency := func(job api.Job, reason string) api.Job {
			job.Emergency, job.Reason = true, reason
			return job
		}
		refuses(p.operator, emergency(p.Job(source.Bundle(), "", true), "fire"), fault.Forbidden, "admin role")
		refuses(p.admin, emergency(p.Job(source.Bundle(), "", true), " \t"), fault.Usage, "needs a reason")
		pending := p.operator.Ask(source.Bundle(), "")
		for _, job := range []api.Job{p.RequestJob(pending, ""), p.Job(source.Bundle(), "", true)} {
			applied, err := p.admin.Run(t.Context(), emergency(job, "fire"))
			kit.Check(t, err)
			kit.Equal(t, "marked", applied.Emergency, true)
		}
		kit.Equal(t, "the request", p.Requested(pending).Standing(), "applied as import 1, in an emergency")
		found, err := p.History(t.Context(), database.Search{Text: "emergency", Limit: 10})
		kit.Check(t, err)
		kit.Equal(t, "marked in history", len(found.Imports), 2)
		p.Want(`SELECT COUNT(*) FROM transport_audit WHERE event = 'import' AND detail LIKE '%; emergency;%fire%'`, "2")

		// An emergency passes over approvals, and nothing else.
		target.Require(control.Policy{Approvals: 1, RequireSignature: true})
		refuses(p.admin, emergency(p.Job(source.Bundle(), "", true), "fire"), fault.UntrustedBundle)
	})
}

func TestAPolicyThatCannotBeReadLetsNothingThrough(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := pair(t, d, pump, north)
		underControl(target)
		target.Exec(`DROP TABLE transport_policy`)
		_, err := target.Try(source.Bundle(), "")
		kit.Equal(t, "the import has failed", err != nil, true)
		target.Want(`SELECT name FROM kind`)
	})
}

func TestAPolicyThatNeedsAReasonTakesNoBlankOne(t *testing.T) {
	t.Parallel()
	source, target := pair(t, kit.SQLite, pump, north)
	target.Require(control.Policy{RequireReason: true})
	withReason := func(reason string) api.Job {
		job := target.Job(source.Bundle(), "", true)
		job.Reason = reason
		return job
	}
	refuses(target, withReason(""), fault.Usage, "needs a reason")
	refuses(target, withReason(" \u00a0\u200b\u3164\ufe0f\r\n"), fault.Usage, "needs a reason")
	refuses(target, withReason(strings.Repeat("é", control.LongestReason+1)), fault.Usage, "1,001 characters")
	_, err := target.Run(t.Context(), withReason("two\r\nlines\x1b[2J\x00”; approved by anna"))
	kit.Check(t, err)
	past, err := history.Get(t.Context(), target.DB, 1)
	kit.Check(t, err)
	kit.Same(t, "history", past.Remarks(), []string{`reason “two lines\x1b[2J\x00"; approved by anna”`})
	target.Want(`SELECT detail FROM transport_audit WHERE event = 'policy_change'`,
		"an import now needs a reason; it needed nothing")
}

func TestASignerWhoIsRemovedAfterTheApprovalIsRefusedAtTheApply(t *testing.T) {
	t.Parallel()
	kit.Each(t, func(t *testing.T, d string) {
		source, target := pair(t, d, pump, north)
		source.Sign("Head office", target)
		p := underControl(target)
		target.Require(control.Policy{Approvals: 1, RequireSignature: true})
		id := p.approved(source.Locked(), "")
		attempts := p.Rows(`SELECT COUNT(*) FROM transport_bundle_unlock_attempt`)
		_, err := p.operator.RemoveSigner(t.Context(), "head OFFICE")
		kit.Fault(t, err, fault.Forbidden)
		_, err = p.admin.RemoveSigner(t.Context(), "head OFFICE")
		kit.Check(t, err)
		refuses(p.operator, p.RequestJob(id, ""), fault.UntrustedBundle, "does not trust")
		p.Want(`SELECT COUNT(*) FROM transport_bundle_unlock_attempt`, attempts...)
		kit.Has(t, p.Requested(id).Cautions[0], "no longer trusted", "cannot be applied")

		// It may be removed as late as between the unlock and the import lock.
		source.Sign("Head office", target)
		target.Require(control.Policy{RequireSignature: true})
		late := p.Job(source.Locked(), "", true)
		late.Consent.Confirmed = false
		late.Confirm = func(*api.Plan) error {
			_, err := target.RemoveSigner(t.Context(), "Head office")
			return err
		}
		refuses(p.operator, late, fault.UntrustedBundle)
	})
}

func TestAStoredReviewHidesAColumnThatIsMarkedSecretLater(t *testing.T) {
	t.Parallel()
	source, target := pair(t, kit.SQLite, strings.Replace(pump, "'a'", "'opc://user:hunter4@plc'", 1), north)
	id := underControl(target).operator.Ask(source.Bundle(), "")
	kit.Has(t, jsonOf(t, target.Requested(id)), "hunter4")
	marked := target.Under(strings.Replace(siteCatalog, "{key: [name]}", "{key: [name], secret: [note]}", 1))
	kit.Lacks(t, jsonOf(t, marked.Requested(id)), "hunter4")
}
