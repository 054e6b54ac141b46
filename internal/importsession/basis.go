package importsession

import (
	"transport/internal/database"
	"transport/internal/plan"
	"transport/internal/planner"
	"transport/internal/target"
)

// Basis is what a session keeps of the making of its plan, so that a decision need not start over.
// It holds the same rows as the plan, and is zeroed with that.
type Basis struct {
	*planner.Basis
	Reader *target.Reader
	// Warnings are those that history and the database gave.
	Warnings []string
	// UnusedMappings are those of earlier imports, unless the choices ask for them.
	UnusedMappings []plan.MappingChoice
	// Reads and LatestImport tell whether the target and its history are still as they were read.
	Reads        *database.Journal
	LatestImport int64
}
