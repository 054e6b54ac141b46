package exportdraft

import "transport/internal/fault"

// ErrNothingTicked refuses a download of nothing.
func ErrNothingTicked() error {
	return fault.New(fault.Usage, "Nothing is ticked. Tick a table or some entities, then download.")
}

// ErrPassphrasesDiffer refuses a passphrase that was not typed twice alike.
func ErrPassphrasesDiffer() error {
	return fault.New(fault.Usage, "The two passphrases differ. Type them again.")
}

// ErrTypedAndGenerated refuses to guess which of two passphrases is meant.
func ErrTypedAndGenerated() error {
	return fault.New(fault.Usage,
		"You typed a passphrase while the generated one was chosen. Choose the one that you mean, and download again.")
}

func errSelectionChanged() error {
	return fault.New(fault.PlanStale, "Nothing was exported: the selection has changed since the page showed it, "+
		"perhaps in another tab. Check it as it is now, and download again.")
}

func errPassphraseChanged() error {
	return fault.New(fault.PlanStale, "Nothing was exported: the passphrase has changed since the page showed it, "+
		"perhaps in another tab. Note the one that is chosen now, or type yours anew, and download again.")
}
