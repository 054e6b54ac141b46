package web

import (
	"transport/internal/exportdraft"
	"transport/internal/fault"
)

const (
	whyExportDraftIsGone = "The server no longer has your earlier selection: it was restarted, " +
		"another node has answered, or the page was not used for a long time. "
	exportDraftGone = whyExportDraftIsGone + "Tick what you need again, and note the passphrase, which is new."
)

func errExportFormOutlivedDraft() error {
	return fault.New(fault.NotFound,
		"%sNothing was exported. Tick what you need again. The generated passphrase is still the same.",
		whyExportDraftIsGone)
}

func errExportStartedAgain() error {
	return fault.New(fault.PlanStale, "The export was started again since the page was shown, perhaps in another tab, "+
		"so what you did last was not done. Check the selection and the passphrase as they are now.")
}

func errExportDraftEnded() error {
	return fault.New(fault.NotFound, "The server no longer has the selection that this page shows. "+
		"Reload the page, and check the selection and the passphrase.")
}

func errSelectionToPutRight(code fault.Code) error {
	return fault.New(code, "Nothing was exported. See to what is listed under “To put right”, and download again.")
}

func errBundleNotHeld() error {
	return fault.New(fault.NotFound, "The server no longer has this bundle: it keeps one until the choices change, "+
		"and for at most %.0f minutes. Go back to Export, and download a new one.", exportdraft.HoldTime.Minutes())
}
