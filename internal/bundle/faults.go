package bundle

import (
	"transport/internal/entity"
	"transport/internal/fault"
)

// chooseABundle is the advice for a file that is not a bundle at all.
const chooseABundle = "Choose the .bundle file that an export wrote."

func emptyFile() error {
	return fault.New(fault.BadBundle, "The file is empty. "+chooseABundle)
}

func notAnArchive() error {
	return fault.New(fault.BadBundle, "The file is not a bundle: it is not a ZIP archive. "+chooseABundle)
}

func noManifest() error {
	return fault.New(fault.BadBundle,
		"The file is not a bundle: the ZIP archive has no %s. "+chooseABundle, manifestEntry)
}

func damaged(why string) *fault.Error {
	return fault.New(fault.BadBundle,
		"The bundle is damaged: %s. Copy it again from its source, or export a new one.", why)
}

func unreadableManifest() *fault.Error {
	return damaged("its manifest cannot be read")
}

func hashMismatch() *fault.Error {
	return damaged("its content does not match the hash in its manifest")
}

func newerFormat(format int) error {
	return fault.New(fault.BadBundle,
		"The bundle has format %d, and this Transport reads up to format %d. "+
			"Upgrade Transport here, then try again.",
		format, Format)
}

func otherCatalog(exportedUnder, usedHere string) error {
	return fault.New(fault.BadBundle,
		"The bundle was exported under the catalog “%s”, and this environment uses “%s”. "+
			"Import it where that catalog is used, or give it with --catalog.",
		entity.Visible(exportedUnder), entity.Visible(usedHere))
}

func overLimit(what string, limit int64, unit, flag string) error {
	return fault.New(fault.TooLarge,
		"%s is over the limit of %s %s. Export less at a time, or raise --%s where it is imported.",
		what, entity.Number(int(limit)), unit, flag)
}

func keyTooDeep(levels int64) error {
	return fault.New(fault.TooLarge,
		"A key in the bundle is nested over the limit of %s levels, which --max-nesting cannot raise. "+
			"Give that table a `key` without its parent, and export again.", entity.Number(int(levels)))
}

func workFactorTooLarge() error {
	return fault.New(fault.TooLarge,
		"The bundle's scrypt work factor is over the limit of %d, so unlocking it could exhaust memory. "+
			"Export it again with Transport.",
		WorkFactor)
}

func secretsNeedEncryption() error {
	return fault.New(fault.Usage,
		"Secrets travel only in an encrypted bundle. Give a passphrase, or leave the secrets out.")
}

func shortPassphrase() error {
	return fault.New(fault.Usage,
		"The passphrase is under %d characters, and nothing else protects a copied bundle. "+
			"Choose a longer one, or take a generated one.",
		MinPassphrase)
}

// ErrPassphraseRequired answers an unlock with no passphrase.
func ErrPassphraseRequired() error {
	return fault.New(fault.PassphraseRequired, "The bundle is encrypted. Give its passphrase.")
}

func wrongPassphrase() error {
	return fault.New(fault.WrongPassphrase, "Wrong passphrase. Check it with whoever exported the bundle.")
}
