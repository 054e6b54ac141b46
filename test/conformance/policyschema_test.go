package conformance

import (
	"strings"
	"testing"

	"transport/internal/api"
	"transport/internal/control"
	"transport/internal/database"
	"transport/internal/fault"
	"transport/test/kit"
)

// ownSchema gives the login a new default schema, since PostgreSQL looks first in one that has the login's name.
const ownSchema = `CREATE SCHEMA AUTHORIZATION CURRENT_USER`

func TestALoginWithAnotherDefaultSchemaNeitherMissesNorHidesThePolicy(t *testing.T) {
	t.Parallel()
	source, target := pair(t, kit.Postgres, pump, north)
	p := underControl(target)
	target.Exec(ownSchema)
	policy, err := target.Policy(t.Context())
	kit.Check(t, err)
	kit.Equal(t, "approvals", policy.Approvals, 1)
	emergency := p.Job(source.Bundle(), "", true)
	emergency.Emergency, emergency.Reason = true, "now"
	for _, job := range []api.Job{p.Job(source.Bundle(), "", true), emergency} {
		refuses(target, job, fault.Usage, "another schema")
	}
	kit.Fault(t, target.DB.Migrate(t.Context(), database.OwnMigrations), fault.Usage, "another schema")
	_, err = target.VerifyAudit(t.Context(), "")
	kit.Fault(t, err, fault.Usage, "another schema")

	// Nor may the tables of an earlier release be upgraded there.
	target.Exec(`CREATE TABLE transport_version AS SELECT * FROM public.transport_version WHERE version_id < 2`)
	kit.Fault(t, target.DB.Migrate(t.Context(), database.OwnMigrations), fault.Usage, "another schema")
}

func TestAPolicyThatWasSwitchedOffKeepsNoLoginOut(t *testing.T) {
	t.Parallel()
	source, target := pair(t, kit.Postgres, pump, north)
	target.Require(control.Policy{Approvals: 1})
	target.Require(control.Policy{})
	target.Exec(ownSchema)
	kit.Equal(t, "to create", target.Preview(source.Bundle(), "").Summary.Create > 0, true)
	_, err := target.VerifyAudit(t.Context(), "")
	kit.Fault(t, err, fault.Usage, "another schema")
}

func TestThePolicyAndTheDoctorNameAnotherSchemaThatHasTransportsTables(t *testing.T) {
	t.Parallel()
	_, target := pair(t, kit.Postgres, pump, north)
	cautions := func() string {
		policy, err := target.Policy(t.Context())
		kit.Check(t, err)
		return strings.Join(policy.Cautions, " ")
	}
	target.Exec(`CREATE SCHEMA other; CREATE TABLE other.site_list (id integer)`)
	kit.Equal(t, "cautions", cautions(), "")
	target.Exec(`CREATE TABLE other.transport_version (version_id integer)`)
	kit.Has(t, cautions(), "in the schema “other”")
	target.Require(control.Policy{RequireReason: true})
	kit.Has(t, cautions(), "in the schema “other”")
	kit.Has(t, examine(target, target.DSN), "passed: true", "warning migrations Transport has tables in the schema")
}

func TestThePolicyHoldsInWhicheverLetterCaseItsTablesAreNamed(t *testing.T) {
	t.Parallel()
	source, target := pair(t, kit.SQLite, pump, north)
	p := underControl(target)
	for _, table := range []string{"transport_policy", "transport_version"} {
		target.Exec("ALTER TABLE "+table+" RENAME TO moved", "ALTER TABLE moved RENAME TO "+strings.ToUpper(table))
	}
	refuses(target, p.Job(source.Bundle(), "", true), fault.ApprovalRequired, "needs 1 approval")
}
