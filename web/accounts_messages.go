package web

import (
	"fmt"
	"time"

	"transport/internal/api"
	"transport/internal/auth"
	"transport/views"
)

// confirmation says what a form did. An old one says when, since the accounts may have changed again.
func confirmation(change auth.Change, now time.Time, showsToken bool) views.Message {
	message := views.Message{Tone: views.Success, Text: whatWasDone(change)}
	switch {
	case showsToken:
		message.Text += " Copy the new token now: in two minutes it can no longer be shown."
	case change.Action == auth.TokenCreated:
		message.Tone = views.Notice
		message.Text += " It cannot be shown again. If you have no copy, revoke it and create another."
	}
	if now.Sub(change.Time) > auth.TokenShownFor {
		message.Tone = views.Notice
		message.Text = "Earlier, at " + api.Time(change.Time) + ": " + message.Text
	}
	return message
}

func whatWasDone(change auth.Change) string {
	token := change.TokenID
	if change.Label != "" {
		token += " (" + change.Label + ")"
	}
	role := change.Role.WithArticle()
	switch change.Action {
	case auth.Added:
		return fmt.Sprintf("Added the account “%s” as %s.", change.Account, role)
	case auth.PasswordSet:
		return fmt.Sprintf("Changed the password of “%s”, and signed it out everywhere.", change.Account)
	case auth.RoleSet:
		return fmt.Sprintf("Made “%s” %s.", change.Account, role)
	case auth.TokenCreated:
		return fmt.Sprintf("Created token %s, which acts as “%s”.", token, change.Account)
	case auth.TokenRevoked:
		return fmt.Sprintf("Revoked token %s of “%s”.", token, change.Account)
	default:
		return fmt.Sprintf("Removed the account “%s” with its tokens, and signed it out everywhere.", change.Account)
	}
}

const signInHadEnded = "Your sign-in had ended, so your last press did not apply, export or change anything. " +
	"Sign in, and check the page."
