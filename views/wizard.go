package views

// Step is a step of the wizard.
type Step int

// The steps. An undo has only the last two.
const (
	UploadStep Step = iota
	UnlockStep
	MapStep
	ApplyStep
	Finished
)

var stepNames = []string{"Upload", "Unlock", "Map", "Apply"}

// Wizard is what every step shows.
type Wizard struct {
	Step Step
	// Session is the id of the import session, or empty if the step has none to act on.
	Session string
	// Environment is this environment, and Source is the one that the bundle came from.
	Environment string
	Source      string
	// Undoes is the import that is being taken back, or 0.
	Undoes  int64
	Message Message
	// FormURL takes the step's form, unless a button says otherwise.
	FormURL string
	// Focus is the id of the element that the page moves to, if any.
	Focus string
}
