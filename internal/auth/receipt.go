package auth

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"time"

	"transport/internal/database"
)

// Browser is the token in a browser's cookie. The database has only its hash, so what is derived
// from it can be had on every node, and from no backup.
type Browser string

// derive returns 130 bits that only this browser's requests can give for a text.
func (b Browser) derive(purpose, text string) string {
	mac := hmac.New(sha256.New, []byte(b))
	mac.Write([]byte(purpose + " " + text))
	return base32.StdEncoding.EncodeToString(mac.Sum(nil))[:26]
}

// Form is one filled-in form of a page. However often its browser sends it, it is carried out once,
// and leaves a receipt that only this browser can read.
type Form struct {
	Browser Browser
	Sender  User
	// ID names the receipt. It tells nothing of the form's content, and may stand in a URL.
	ID string
}

// NewForm returns the form with some content, which must differ for each page that was shown.
func NewForm(browser Browser, sender User, content string) Form {
	return Form{Browser: browser, Sender: sender, ID: browser.derive("form", content)}
}

// SignOutReceipt is the id of a copy of the receipt of a change that signed its own sender out.
// The sign-in page needs it, since a form that is sent again is led there unread.
const SignOutReceipt = "signed-out"

// For returns the accounts as a form changes them.
func (a Accounts) For(form Form) Accounts {
	a.form = &form
	return a
}

// Receipt returns what one of a browser's forms did, if it was carried out.
func (a Accounts) Receipt(ctx context.Context, browser Browser, id string) (change Change, found bool, err error) {
	if browser == "" || id == "" {
		return Change{}, false, nil
	}
	return readReceipt(ctx, a.DB, browser, id, a.Now())
}

func (b Browser) receipt(id string) memo { return memoOf("receipt", b.derive("receipt", id)) }

func readReceipt(
	ctx context.Context, q database.Querier, browser Browser, id string, now time.Time,
) (change Change, found bool, err error) {
	data, found, err := browser.receipt(id).read(ctx, q, now)
	if err != nil || !found {
		return Change{}, false, err
	}
	return change, true, json.Unmarshal(data, &change)
}

// writeReceipt keeps a receipt for as long as the sign-in could last that might send the form again.
func (f Form) writeReceipt(ctx context.Context, tx *database.Tx, change Change) error {
	data, err := json.Marshal(change)
	if err != nil {
		return err
	}
	now, expires := change.Time, change.Time.Add(SignInLifetime)
	if err := f.Browser.receipt(f.ID).write(ctx, tx, data, now, expires); err != nil || !change.SignsOut(f.Sender) {
		return err
	}
	// Two tabs may each have sent such a change while the sign-in still held.
	if _, found, err := f.Browser.receipt(SignOutReceipt).read(ctx, tx, now); err != nil || found {
		return err
	}
	return f.Browser.receipt(SignOutReceipt).write(ctx, tx, data, now, expires)
}
