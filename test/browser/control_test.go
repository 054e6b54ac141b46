package browser

import (
	"testing"

	"transport/internal/auth"
	"transport/internal/control"
	"transport/test/kit"
)

const (
	typedSecret = "typed-for-the-analyser"
	reason      = "Release 14: the analyser at Hilltop"
)

// twoNodes returns the demo's production on two nodes, with an operator and an approver, and staging's signed bundle.
func twoNodes(t *testing.T) (first, second *kit.Server, bundle string) {
	t.Helper()
	staging, production := kit.Demo(t)
	staging.Caller.Actor = "erin"
	staging.Sign("staging", production)
	first, second = production.Serve(kit.Options{}), production.Serve(kit.Options{})
	for name, role := range map[string]auth.Role{"olga": auth.Operator, "anna": auth.Approver} {
		kit.Check(t, first.Gate.Add(t.Context(), first.Caller, name, role, kit.Password))
	}
	return first, second, demoBundle(staging)
}

func signedIn(s *kit.Server, name string) *kit.Tab {
	return kit.NewTab(s.T, s.URL).SignIn(name, kit.Password)
}

// askForTheDemo takes the demo's bundle from the unlock step to a request, with a typed secret.
func askForTheDemo(b *kit.Tab) {
	b.T.Helper()
	mapDemo(b.Unlock(kit.Passphrase))
	b.Type(`input[type=password]`, typedSecret).Click("#continue").See("Review and ask for approval")
	b.Press("Overwrite").See("needs 1 approval")
	b.Type("#reason", reason).Type("#ticket", "CHG-2041").Tick("#allow-deletes")
	look(b, "ask")
	b.Click("#ask").See("Request 1: import from staging", "waits for 1 approval")
}

func applyRequest(b *kit.Tab) *kit.Tab {
	return b.Type("#passphrase", kit.Passphrase).Type("#secret_0", typedSecret).Tick("#confirm").Click("#apply")
}

func TestAnOperatorAsksAnApproverOnAnotherNodeApprovesAndTheOperatorApplies(t *testing.T) {
	t.Parallel()
	first, second, bundle := twoNodes(t)
	administrator := admin(first).Go("/policy").See("Change control is off")
	administrator.Type("#approvals", "1").Tick("#require_reason").Tick("#require_signature").Click("#save-policy")
	look(administrator.See("needs 1 approval, a reason and a trusted signature"), "policy")

	operator := signedIn(first, "olga").Upload(bundle).See("Signed by", "staging")
	look(operator, "unlock-signed")
	askForTheDemo(operator)
	kit.Equal(t, "open sessions", first.Open(), "0")
	look(operator, "request-pending")
	before := first.Dump()

	approver := signedIn(second, "anna").See("Waiting for you", reason)
	kit.Equal(t, "waiting for the approver", approver.Eval(`document.getElementById("inbox").innerText`), "1")
	look(approver, "requests")
	approver.Press("Review request 1").See("CHG-2041", "typed at the apply, value not reviewed", "North works/plc-2")
	approver.Press("Pump").See("It came along as a dependency", "+ if dry_seconds > 20:")
	look(approver, "request-whole")
	approver.ScreenshotOfTop("request", 1400)
	approver.Type("#comment", "Checked with the night shift").Click("#approve").See("approved by anna")
	kit.Same(t, "the target before the apply", first.Dump(), before)

	operator.Raise().Go("/").Press("Apply request 1").See("The bundle's passphrase")
	look(operator, "request-approved")
	applyRequest(operator).See("Applied to production", "Import 1")
	first.Want(`SELECT password FROM connection WHERE name = 'analyser'`, typedSecret)
	kit.Equal(t, "open sessions", first.Open(), "0")

	facts := []string{"by olga, as request 1", reason, "CHG-2041", "by anna", "with the night shift", "Signed by"}
	look(operator.Click("#record").See(facts...), "record-approved")
	look(operator.Click("#report").See("Import 1 (from staging) in production").See(facts...), "record-report")
	look(operator.Go("/requests/1/report").See("applied as import 1").See(facts...), "request-report")
	operator.Go("/history").See("request 1 by olga", "approved by anna", "signed by staging", reason)
	look(operator, "history-approved")
	first.WantNowhere(kit.Passphrase, typedSecret)

	look(administrator.Raise().Go("/audit").See("request_approved"), "audit-approved")
	look(administrator.Click("#verify").See("The audit trail is intact"), "verdict")
	first.Exec(`UPDATE transport_audit SET actor = 'olga' WHERE event = 'request_approved'`)
	look(administrator.Reload().See("request_approved by olga) was changed"), "verdict-tampered")
}

func TestARequesterSeesWhatHasMovedAndAsksAgain(t *testing.T) {
	t.Parallel()
	first, second, bundle := twoNodes(t)
	first.Require(control.Policy{Approvals: 1})
	approver := second.As("anna", auth.Approver)
	operator := signedIn(first, "olga").Upload(bundle)
	askForTheDemo(operator)
	approver.Approve(1)

	first.Exec(`UPDATE template SET description = 'Edited on the night shift' WHERE name = 'Pump'`)
	applyRequest(operator.Reload()).See("its approval is void", "What differs now", "Edited on the night shift")
	look(operator, "request-void")
	operator.Click("#again").See("Request 2: import from staging", "Replaces")
	approver.Approve(2)

	// A move that needs a decision leads back to the wizard, which still has the choices and the reason.
	first.Exec(`UPDATE connection SET name = 'plc-3' WHERE name = 'plc-2'`)
	applyRequest(operator.Reload()).See("its approval is void", "now has no match")
	look(operator, "request-void-blocked")
	operator.Click("#revise").See("Unlock the bundle").Unlock(kit.Passphrase).See("Type it again")
	operator.Choose(`[aria-label="connection Test bench/plc-sim"]`, "North works/plc-3").See("plc-3")
	operator.Type(`input[type=password]`, typedSecret).Click("#continue").See("takes the place of request 2")
	kit.Equal(t, "the reason", operator.Value("#reason"), reason)
	operator.Tick("#allow-deletes").Click("#ask").See("Request 3: import from staging")
	approver.Approve(3)
	applyRequest(operator.Reload()).See("Applied to production")
	first.Want(`SELECT state FROM transport_request`, "replaced", "replaced", "applied")
}
