package views

// Frame is what surrounds every page.
type Frame struct {
	Title string
	// Section is the name of the entry that the navigation marks as current.
	Section     string
	Environment string
	// User is empty before sign-in.
	User  string
	Admin bool
	// PageToken stands for this one load of a page that can keep an import session open.
	PageToken string
	// AutoRefresh reloads the page each second where there is no JavaScript.
	AutoRefresh bool
}

type section struct {
	name      string
	path      string
	adminOnly bool
}

var sections = []section{
	{name: "Import", path: "/import", adminOnly: true},
	{name: "Export", path: "/export", adminOnly: true},
	{name: "Browse", path: "/browse"},
	{name: "Drift", path: "/drift"},
	{name: "History", path: "/history"},
	{name: "Audit", path: "/audit", adminOnly: true},
	{name: "Accounts", path: "/accounts", adminOnly: true},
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
