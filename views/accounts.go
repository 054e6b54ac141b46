package views

import "transport/internal/auth"

// Accounts is the page of local accounts and tokens.
type Accounts struct {
	Message  Message
	Accounts []auth.Account
	Tokens   []auth.Token
	// NewToken is a token that was just created, and is shown this once.
	NewToken string
	// HasDirectory is set if users can also sign in through a directory.
	HasDirectory bool
}

var roleOptions = []Option{
	{Value: string(auth.Viewer), Label: "viewer"},
	{Value: string(auth.Admin), Label: "admin"},
}

var tokenDaysOptions = []Option{
	{Value: "30", Label: "in 30 days"},
	{Value: "90", Label: "in 90 days"},
	{Value: "365", Label: "in a year"},
	{Value: "0", Label: "never"},
}
