package views

import (
	"cmp"
	"slices"
	"time"

	"transport/internal/auth"
)

// Accounts is the page of local accounts and tokens.
type Accounts struct {
	// Message stands with the refused form if there is one, and otherwise at the top.
	Message  Message
	Refused  RefusedForm
	User     auth.User
	Accounts []auth.Account
	Tokens   []auth.Token
	// NewToken is a token that was just created.
	NewToken string
	// Nonce is new for each page, and so tells a form that is sent again from one that is filled in again.
	Nonce string
	Now   time.Time
	// HasDirectory is set if users can also sign in through a directory.
	HasDirectory bool
}

// FormKind tells a page's forms apart.
type FormKind string

// The kinds of form. AccountForm is any of those under one account.
const (
	AddForm     FormKind = "add"
	AccountForm FormKind = "account"
	TokenForm   FormKind = "token"
	RevokeForm  FormKind = "revoke"
)

// RefusedForm is what a form held when it was refused, apart from its password.
type RefusedForm struct {
	Kind                    FormKind
	Name, Role, Label, Days string
}

// typedIn returns what a form starts with, which is nothing unless it was refused.
func (page Accounts) typedIn(kind FormKind) RefusedForm {
	if page.Refused.Kind != kind {
		return RefusedForm{}
	}
	return page.Refused
}

func (page Accounts) refusedFor(account auth.Account) bool {
	return auth.NormalizeName(page.typedIn(AccountForm).Name) == account.Name
}

// messageIsAtTop reports whether the page has no form to which its message belongs.
func (page Accounts) messageIsAtTop() bool {
	return page.Refused.Kind == "" ||
		page.Refused.Kind == AccountForm && !slices.ContainsFunc(page.Accounts, page.refusedFor)
}

func (page Accounts) tokenDays() string { return cmp.Or(page.typedIn(TokenForm).Days, "90") }

func roleOptions() (options []Option) {
	for _, role := range auth.Roles {
		options = append(options, Option{Value: string(role), Label: string(role)})
	}
	return options
}

var tokenDaysOptions = []Option{
	{Value: "30", Label: "in 30 days"},
	{Value: "90", Label: "in 90 days"},
	{Value: "365", Label: "in a year"},
	{Value: "0", Label: "never"},
}
