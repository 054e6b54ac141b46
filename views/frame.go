package views

import "transport/internal/auth"

// Frame is what surrounds every page.
type Frame struct {
	Title string
	// Section is the name of the entry that the navigation marks as current.
	Section     string
	Environment string
	// User is empty before sign-in.
	User  string
	Role  auth.Role
	Inbox Inbox
	// PageToken stands for this one load of a page that can keep an import session open.
	PageToken string
	// AutoRefresh reloads the page each second where there is no JavaScript.
	AutoRefresh bool
}

// Inbox is what the navigation shows of requests for approval.
type Inbox struct {
	// InUse is clear while they mean nothing in this environment.
	InUse bool
	// Waiting counts those whose next step is the user's.
	Waiting int
}

type section struct {
	name  string
	path  string
	right auth.Right
}

const requestsSection = "Requests"

func (f Frame) shows(entry section) bool {
	if entry.name == requestsSection {
		return f.Inbox.InUse || f.Role == auth.Approver || f.Section == requestsSection
	}
	return f.Role.Has(entry.right)
}

var sections = []section{
	{name: "Import", path: "/import", right: auth.ToOperate},
	{name: "Export", path: "/export", right: auth.ToOperate},
	{name: requestsSection, path: "/requests"},
	{name: "Browse", path: "/browse"},
	{name: "Drift", path: "/drift"},
	{name: "History", path: "/history"},
	{name: "Audit", path: "/audit", right: auth.ToAdminister},
	{name: "Policy", path: "/policy", right: auth.ToAdminister},
	{name: "Accounts", path: "/accounts", right: auth.ToAdminister},
}

const htmxConfig = `{` +
	// No page is kept in the browser's storage, so Back loads it anew.
	`"historyCacheSize":0,"refreshOnHistoryMiss":true,` +
	// The content security policy allows no inline styles or scripts, and no eval.
	`"includeIndicatorStyles":false,"allowEval":false,"allowScriptTags":false,` +
	// transport.js does the scrolling, and a swap takes effect at once.
	`"scrollIntoViewOnBoost":false,"attributesToSettle":[],"defaultSettleDelay":0,` +
	// An answer is shown whatever its status, since that of a failure has the message.
	`"responseHandling":[{"code":"...","swap":true}]` +
	`}`
