package exportdraft

import (
	"bytes"
	"slices"

	"transport/internal/bundle"
	"transport/internal/draft"
)

// The lock's field has one of these.
const (
	UseGenerated = "generated"
	UseOwn       = "own"
)

// Lock is what a page says of the passphrase.
type Lock struct {
	Own       bool
	Generated string
	// Kept is set if a passphrase was typed twice alike. Version tells it from one that is typed later.
	Kept    bool
	Version int
	// Typed and Again come only from a form, since no page is given them.
	Typed, Again string
}

// lock is the choice of a passphrase.
type lock struct {
	own          bool
	generated    string
	typed, again []byte
	version      int
}

func newLock() lock { return lock{generated: bundle.NewPassphrase()} }

func (l *lock) zero() {
	clear(l.typed)
	clear(l.again)
}

func (l *lock) show() Lock {
	kept := len(l.typed) > 0 && bytes.Equal(l.typed, l.again)
	return Lock{Own: l.own, Generated: l.generated, Kept: kept, Version: l.version}
}

// fold takes in the edits of the lock's fields. Typing a passphrase chooses it, unless the user chose too.
func (l *lock) fold(edits []draft.Edit) {
	for _, edit := range edits {
		switch edit.Name {
		case PassphraseField:
			l.replace(&l.typed, edit.Text)
			l.own = l.own || edit.Text != ""
		case AgainField:
			l.replace(&l.again, edit.Text)
		}
	}
	if at := slices.IndexFunc(edits, func(edit draft.Edit) bool { return edit.Name == LockField }); at >= 0 {
		l.own = edits[at].Text == UseOwn
	}
}

func (l *lock) replace(field *[]byte, text string) {
	clear(*field)
	*field = []byte(text)
	l.version++
}

// passphrase returns the passphrase that a page showed, or in whose fields it was typed.
func (l *lock) passphrase(shown Lock) (string, error) {
	switch {
	case l.own && !shown.Own && shown.Typed != "":
		return "", ErrTypedAndGenerated()
	case l.own != shown.Own, !l.own && l.generated != shown.Generated:
		return "", errPassphraseChanged()
	case !l.own:
		return l.generated, nil
	}
	// What is in the page's fields wins over what another tab has typed since.
	if shown.Typed != "" {
		l.replace(&l.typed, shown.Typed)
	}
	if shown.Again != "" {
		l.replace(&l.again, shown.Again)
	}
	if !bytes.Equal(l.typed, l.again) {
		return "", ErrPassphrasesDiffer()
	}
	if err := bundle.CheckPassphrase(string(l.typed)); err != nil {
		return "", err
	}
	if shown.Typed == "" && shown.Again == "" && shown.Version != l.version {
		return "", errPassphraseChanged()
	}
	return string(l.typed), nil
}

// NewPassphrase replaces the generated passphrase, and chooses it.
func (d *Draft) NewPassphrase() {
	d.lock.generated = bundle.NewPassphrase()
	d.lock.own = false
	d.DropFetchedBundle()
}

// Inherit gives a new draft the generated passphrase of a page whose draft is gone, since the user may have noted it.
func (d *Draft) Inherit(page Page) {
	if len(page.Lock.Generated) == len(d.lock.generated) {
		d.lock.generated = page.Lock.Generated
	}
	d.lock.own = page.Lock.Own
}
