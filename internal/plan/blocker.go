package plan

import (
	"slices"
	"strings"

	"transport/internal/entity"
)

// BlockerKind names a kind of blocker. Kinds are part of the API, so none is renamed or removed.
type BlockerKind string

// The kinds of blocker.
const (
	UnresolvedMapping  BlockerKind = "unresolved_mapping"
	UndecidedConflict  BlockerKind = "undecided_conflict"
	UndecidedDrift     BlockerKind = "undecided_drift"
	DeletesNeedConsent BlockerKind = "deletes_need_consent"
	MissingReference   BlockerKind = "missing_reference"
	AmbiguousKey       BlockerKind = "ambiguous_key"
	KeyCollision       BlockerKind = "key_collision"
	ValueDoesNotFit    BlockerKind = "value_does_not_fit"
	ColumnMismatch     BlockerKind = "column_mismatch"
	MissingSecret      BlockerKind = "missing_secret"
	StillReferenced    BlockerKind = "still_referenced"
	OtherOwner         BlockerKind = "other_owner"
	Cycle              BlockerKind = "cycle"
	ChangedSince       BlockerKind = "changed_since"
	ValueTaken         BlockerKind = "value_taken"
	MergeConflict      BlockerKind = "merge_conflict"
	CannotPrune        BlockerKind = "cannot_prune"
)

// Blocker is one reason why a plan cannot be applied, and the ways out.
// Each is made by a function in one of the messages files.
type Blocker struct {
	Kind BlockerKind
	// Table and Key name the first entity that it stops. They are empty if it stops the whole plan.
	Table string
	Key   entity.Key
	// Cause says in a whole sentence what is wrong.
	Cause string
	// Names are the rows that the cause and the remedies name, each by its key as a choice must give it.
	Names []Name
	// Misfit is set if the cause is one value of the first of those.
	Misfit *Misfit
	// Remedies are alternatives: any one of them clears the blocker.
	Remedies []Remedy
}

// Misfit is why a column cannot hold a value, in words that can stand beside that value.
type Misfit struct{ Column, Why string }

// Remedy is one way out of a blocker.
type Remedy struct {
	Kind RemedyKind
	// Text is an instruction in lower case, without a full stop. It names no flag and no button.
	Text string
}

// RemedyKind says which choice carries a remedy out, so that each front end can offer it in its own way.
type RemedyKind int

// The kinds of remedy.
const (
	// ByHand is a remedy that no single choice carries out, such as a change to the database.
	ByHand RemedyKind = iota
	MapRow
	CreateRow
	DecideConflict
	DecideDrift
	SkipEntity
	AllowDeletes
	OverwriteSecrets
	TakeSide
	DecideRemoval
)

// Offers reports whether one of the blocker's remedies is of a kind.
func (b Blocker) Offers(kind RemedyKind) bool {
	return slices.ContainsFunc(b.Remedies, func(r Remedy) bool { return r.Kind == kind })
}

// Message words the cause and the remedies.
func (b Blocker) Message() string { return b.MessageWith(nil) }

// MessageCalling is [Blocker.Message] with what call gives in place of each key and its quotes.
func (b Blocker) MessageCalling(call func(Name) string) string {
	var pairs []string
	// Rows of two tables may have one key, so a key is looked for behind its table's name first.
	for _, name := range b.Names {
		pairs = append(pairs, name.String(), name.Table+" "+call(name)+name.whichCopy())
	}
	for _, name := range b.Names {
		pairs = append(pairs, "“"+name.Key.String()+"”", "“"+name.Key.Readable()+"”")
	}
	return strings.NewReplacer(pairs...).Replace(b.Message())
}

// MessageWith is [Blocker.Message] with a hint, such as a flag, in brackets after each remedy
// whose kind has one.
func (b Blocker) MessageWith(hints map[RemedyKind]string) string {
	var remedies strings.Builder
	for i, remedy := range b.Remedies {
		switch i {
		case 0:
			remedy.Text = strings.ToUpper(remedy.Text[:1]) + remedy.Text[1:]
		case len(b.Remedies) - 1:
			remedies.WriteString(", or ")
		default:
			remedies.WriteString(", ")
		}
		remedies.WriteString(remedy.Text)
		if hint := hints[remedy.Kind]; hint != "" {
			remedies.WriteString(" (" + hint + ")")
		}
	}
	return b.Cause + " " + remedies.String() + "."
}
