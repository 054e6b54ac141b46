package survey

import (
	"regexp"
	"slices"

	"transport/internal/schema"
)

// These patterns match names in snake case.
var (
	// logName matches the tables that are never configuration.
	logName = regexp.MustCompile(`(^|_)((audit|change|event|sys|error|access|admin)?logs?|.?histor(y|ies)|audits?|` +
		`audit_trail|sessions?|cache|cached_?\w+|nonces?|outbox|rt_?data|runtime(_data)?|trends?)$`)
	// activityName matches those that may be: a job can be a task that is defined, or one run of it.
	activityName = regexp.MustCompile(`(^|_)(jobs?|tasks?|runs?|queues?|events?|alerts?|notifications?|problems?|` +
		`escalations?|\w*changes?|journal_?entr(y|ies)|revisions?|samples?|readings?|executions?|attempts?)$`)
	versionsName = regexp.MustCompile(`migrations?(_history)?$|(^|_)(db|schema|alembic)_?(version|info)s?$|` +
		`^databasechangelog(lock)?$|^ar_internal_metadata$`)
	// momentName matches a column that says when something happened, as each row of a log has one.
	momentName = regexp.MustCompile(`^(clock|time|timestamp|ts|at|(action|event|log|sample)_?(time|date)|` +
		`(occurred|logged|recorded|happened|measured|sampled|received)(_at|_on)?)$`)
	progressName = regexp.MustCompile(`^(started|finished|completed|sent|read|attempts|next_?check)(_at|_on)?$`)
	// stateName matches a column in which the running application notes how a row is doing.
	stateName = regexp.MustCompile(`^(last|next)_?(access|seen|login|check|run|used|sent|sync|poll|error|ping)` +
		`(ed)?(_(at|on|time|date))?$|^lastchange$`)
)

// notConfiguration says why a table seems to be written by the running application, or returns nothing.
func (o *observer) notConfiguration(table *schema.Table) string {
	name := snakeCase(table.Name)
	isTimed := func(column *schema.Column) bool { return holdsTimes(column) || holdsWholeNumbers(column) }
	moment := firstNamed(table, momentName, func(column *schema.Column) bool {
		return isTimed(column) || (holdsText(column) && column.AcceptsAnyType && snakeCase(column.Name) != "time")
	})
	hasUniqueName := slices.ContainsFunc(table.Uniques, func(unique *schema.Unique) bool {
		return slices.ContainsFunc(unique.Columns, func(column *schema.Column) bool { return nameRank(column) >= 0 })
	})
	switch {
	case table.Concealed != "":
		return "it " + table.Concealed
	case asAllocator(table) != nil:
		return "the application hands out ids from it"
	case versionsName.MatchString(name):
		return "it records the version of the schema"
	case logName.MatchString(name):
		return "by its name it is a log, a cache or the state of the running application"
	case hasUniqueName:
		return ""
	case moment != nil && !moment.Nullable:
		return "it looks like a log: each row has a " + moment.Name + ", and none a unique name"
	case activityName.MatchString(name) && (moment != nil || firstNamed(table, progressName, isTimed) != nil):
		return "it looks like a record of what the application did"
	case activityName.MatchString(name) && len(nameColumns(table)) == 0 && len(o.inbound[table]) == 0 &&
		slices.ContainsFunc(table.Columns, holdsTimes):
		return "it looks like a record of what the application did"
	default:
		return ""
	}
}
