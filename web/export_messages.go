package web

import (
	"transport/internal/fault"
)

func errNothingTicked() error {
	return fault.New(fault.Usage, "Nothing is ticked. Tick a table or some entities, then download.")
}

func errPassphrasesDiffer() error {
	return fault.New(fault.Usage, "The two passphrases differ. Type them again.")
}

func errTypedAndGeneratedPassphrase() error {
	return fault.New(fault.Usage, "You typed a passphrase, and the generated one is chosen. Choose one of the two.")
}
