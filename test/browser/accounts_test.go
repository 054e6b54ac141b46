package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"transport/test/kit"
)

const (
	focusedID  = `document.activeElement.id`
	shownToken = `document.getElementById("token").innerText`
)

func withToken(s *kit.Server, token string) kit.Answer {
	pipeline := kit.NewClient(s.T, s.URL)
	pipeline.Header.Set("Authorization", "Bearer "+token)
	return pipeline.Get("/api/v1/history")
}

// seeMessage waits for a message, and for the page to have moved to it.
func seeMessage(b *kit.Tab, words string) *kit.Tab {
	b.T.Helper()
	b.See(words)
	kit.Eventually(b.T, "the message has the focus", func() bool { return b.Eval(focusedID) == "message" })
	return b
}

func TestAnAdministratorIsToldOfEachChangeToAccountsAndTokens(t *testing.T) {
	t.Parallel()
	for name, width := range map[string]int64{"wide": 1200, "phone": 390} {
		s := kit.Plant(t, kit.SQLite).Serve(kit.Options{})
		b := admin(s)
		kit.Run(b, chromedp.EmulateViewport(width, 800))
		b.Press("Accounts").Click("summary").Press("Make it a viewer")
		look(seeMessage(b, "last local administrator"), name+"-accounts-last-admin")

		b.Type("#add [name=name]", "Viewer").Choose("#add select", "admin")
		seeMessage(b.Type("#add [name=password]", kit.Password+"\r"), "exists already")
		kit.Equal(t, "the role that was chosen", b.Eval(`document.querySelector("#add select").value`), "admin")
		b.Type("#add [name=name]", "Pipeline").Type("#add [name=password]", kit.Password+"\r")
		seeMessage(b, "Added the account “pipeline” as an admin")

		seeMessage(b.Type("[name=label]", "nightly rehearsal\r"), "Copy the new token now")
		look(b, name+"-accounts")
		token := b.Eval(shownToken)
		withToken(s, token).Want(http.StatusOK)
		seeMessage(b.Press("Revoke"), "(nightly rehearsal) of “admin”")
		withToken(s, token).Want(http.StatusUnauthorized)

		b.Press("viewer").Press("Remove viewer and its tokens").Click("details[open] .danger")
		seeMessage(b, "Removed the account “viewer”")
		b.Click("summary").Type("details[open] [name=password]", kit.Password+"\r")
		look(b.See("Changed the password of “admin”", "Sign in"), name+"-signed-out")
		b.SignIn("admin", kit.Password).Press("Accounts").Click("summary").Press("Make it a viewer")
		look(seeMessage(b, "Made “admin” a viewer"), name+"-role-given-up")
	}
}

// losingFirstAnswer serves as s does, but keeps the answer to the first token form from the browser.
func losingFirstAnswer(s *kit.Server) (url string, carriedOut <-chan struct{}) {
	done := make(chan struct{})
	var seen atomic.Bool
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/accounts/token" || seen.Swap(true) {
			s.Routes.ServeHTTP(w, r)
			return
		}
		s.Routes.ServeHTTP(httptest.NewRecorder(), r)
		close(done)
		<-r.Context().Done()
	}))
	s.T.Cleanup(slow.Close)
	return slow.URL, done
}

func TestADoubleClickAReloadAndBackMakeOneTokenThatWorks(t *testing.T) {
	t.Parallel()
	for _, scripts := range []bool{true, false} {
		t.Run(fmt.Sprint("JavaScript ", scripts), func(t *testing.T) {
			s := kit.Plant(t, kit.SQLite).Serve(kit.Options{})
			url, carriedOut := losingFirstAnswer(s)
			b := kit.NewTab(t, url).SignIn("admin", kit.Password)
			disabled := emulation.SetScriptExecutionDisabledParams{Value: !scripts}
			_, err := chromedp.Call(b.Ctx, emulation.SetScriptExecutionDisabled, disabled)
			kit.Check(t, err)
			b.Go("/accounts").See("Create a token")
			const centre = `(button => {
				button.scrollIntoView();
				const box = button.getBoundingClientRect();
				return [box.x + box.width / 2, box.y + box.height / 2]
			})(document.querySelector("#create-token button"))`
			at := kit.Run(b, chromedp.Evaluate[[2]float64](centre))
			kit.Run(b, chromedp.MouseClickXY(at[0], at[1]))
			<-carriedOut
			kit.Run(b, chromedp.MouseClickXY(at[0], at[1]))
			token := b.See("Copy the new token now").Eval(shownToken)
			withToken(s, token).Want(http.StatusOK)

			kit.Run(b, chromedp.Reload())
			b.See(token).Press("History").See("Nothing has been imported")
			b.Eval("history.back()")
			b.See("API tokens")
			s.Want(`SELECT id FROM transport_token`, strings.Split(token, "_")[1])
		})
	}
}
