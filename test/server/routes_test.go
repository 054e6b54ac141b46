package server

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"

	"transport/internal/auth"
	"transport/internal/fault"
	"transport/test/kit"
)

// The roles that may use a route. It is public if there are none.
const (
	public    = ""
	everyRole = "viewer approver operator admin"
	approvers = "approver admin"
	operators = "operator admin"
	admins    = "admin"
)

// whoMay has every route. One that is missing here fails the test, so none can be added without a thought for its role.
var whoMay = map[string]string{
	"GET /static/*":            public,
	"GET /healthz":             public,
	"GET /readyz":              public,
	"GET /metrics":             public,
	"GET /sign-in":             public,
	"POST /sign-in":            public,
	"POST /import/shown":       public,
	"POST /import/leave":       public,
	"GET /api/v1/openapi.json": public,

	"GET /":                           everyRole,
	"POST /sign-out":                  everyRole,
	"GET /browse":                     everyRole,
	"GET /browse/table":               everyRole,
	"GET /browse/entity":              everyRole,
	"GET /browse/users":               everyRole,
	"GET /browse/uses":                everyRole,
	"GET /browse/value":               everyRole,
	"GET /drift":                      everyRole,
	"GET /drift/entity":               everyRole,
	"GET /history":                    everyRole,
	"GET /history/{id}":               everyRole,
	"GET /history/{id}/entity":        everyRole,
	"GET /history/{id}/report":        everyRole,
	"GET /history/{id}/choices.yaml":  everyRole,
	"GET /history/{id}/undo":          everyRole,
	"GET /requests":                   everyRole,
	"GET /requests/{id}":              everyRole,
	"GET /requests/{id}/entity":       everyRole,
	"GET /requests/{id}/report":       everyRole,
	"GET /requests/{id}/choices.yaml": everyRole,
	"GET /requests/{id}/approve":      everyRole,
	"GET /requests/{id}/reject":       everyRole,
	"GET /requests/{id}/withdraw":     everyRole,
	"GET /requests/{id}/apply":        everyRole,
	"GET /requests/{id}/again":        everyRole,
	"GET /requests/{id}/revise":       everyRole,
	"GET /api/v1/drift":               everyRole,
	"GET /api/v1/history":             everyRole,
	"GET /api/v1/history/{id}":        everyRole,
	"GET /api/v1/requests":            everyRole,
	"GET /api/v1/requests/{id}":       everyRole,
	"GET /api/v1/policy":              everyRole,
	"GET /api/v1/signers":             everyRole,

	"POST /requests/{id}/approve":        approvers,
	"POST /requests/{id}/reject":         approvers,
	"POST /api/v1/requests/{id}/approve": approvers,
	"POST /api/v1/requests/{id}/reject":  approvers,

	"GET /import":                            operators,
	"GET /import/entity":                     operators,
	"GET /import/report":                     operators,
	"GET /import/choices.yaml":               operators,
	"GET /import/runs/{run}":                 operators,
	"GET /import/upload":                     operators,
	"GET /import/unlock":                     operators,
	"GET /import/map":                        operators,
	"GET /import/decide":                     operators,
	"GET /import/remove-secret":              operators,
	"GET /import/seen":                       operators,
	"GET /import/apply":                      operators,
	"GET /import/back":                       operators,
	"GET /import/reset":                      operators,
	"POST /import/upload":                    operators,
	"POST /import/unlock":                    operators,
	"POST /import/keep":                      operators,
	"POST /import/map":                       operators,
	"POST /import/decide":                    operators,
	"POST /import/remove-secret":             operators,
	"POST /import/seen":                      operators,
	"POST /import/apply":                     operators,
	"POST /import/back":                      operators,
	"POST /import/reset":                     operators,
	"POST /history/{id}/undo":                operators,
	"GET /export":                            operators,
	"POST /export":                           operators,
	"POST /export/keep":                      operators,
	"GET /export/bundle":                     operators,
	"POST /requests/{id}/withdraw":           operators,
	"POST /requests/{id}/apply":              operators,
	"POST /requests/{id}/again":              operators,
	"POST /requests/{id}/revise":             operators,
	"POST /api/v1/preview":                   operators,
	"POST /api/v1/import":                    operators,
	"POST /api/v1/export":                    operators,
	"POST /api/v1/history/{id}/undo/preview": operators,
	"POST /api/v1/history/{id}/undo":         operators,
	"POST /api/v1/history/{id}/undo/request": operators,
	"POST /api/v1/requests":                  operators,
	"POST /api/v1/requests/{id}/withdraw":    operators,
	"POST /api/v1/requests/{id}/apply":       operators,
	"POST /api/v1/requests/{id}/again":       operators,

	"GET /audit":                 admins,
	"GET /audit.csv":             admins,
	"GET /audit/verify":          admins,
	"GET /accounts":              admins,
	"GET /accounts/add":          admins,
	"GET /accounts/password":     admins,
	"GET /accounts/role":         admins,
	"GET /accounts/remove":       admins,
	"GET /accounts/revoke":       admins,
	"GET /accounts/token":        admins,
	"POST /accounts/add":         admins,
	"POST /accounts/password":    admins,
	"POST /accounts/role":        admins,
	"POST /accounts/remove":      admins,
	"POST /accounts/revoke":      admins,
	"POST /accounts/token":       admins,
	"GET /policy":                admins,
	"GET /policy/add-signer":     admins,
	"GET /policy/remove-signer":  admins,
	"POST /policy":               admins,
	"POST /policy/add-signer":    admins,
	"POST /policy/remove-signer": admins,
	"POST /api/v1/policy":        admins,
	"POST /api/v1/signers":       admins,
	"DELETE /api/v1/signers":     admins,
	"GET /api/v1/audit/verify":   admins,
}

func TestEveryRouteTakesExactlyTheRolesOfTheTable(t *testing.T) {
	t.Parallel()
	s := serve(t)
	addAccount(s, "approver", auth.Approver)
	addAccount(s, "operator", auth.Operator)
	var routes []string
	collect := func(method, route string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		routes = append(routes, method+" "+route)
		return nil
	}
	kit.Check(t, chi.Walk(s.Routes, collect))
	kit.Same(t, "routes", slices.Sorted(slices.Values(routes)), slices.Sorted(maps.Keys(whoMay)))
	// Signing out comes last, since it ends what the other routes are tried with.
	routes = append(slices.DeleteFunc(routes, func(route string) bool { return route == signOut }), signOut)

	for _, route := range routes {
		checkWithoutAccount(t, s, route)
	}
	for _, role := range auth.Roles {
		browser, token := s.SignIn(string(role)), s.Token(string(role))
		for _, route := range routes {
			if whoMay[route] == public {
				continue
			}
			right, wrong := browser, token
			if strings.Contains(route, " /api/") {
				right, wrong = token, browser
			}
			kit.Equal(t, "a cookie is no token, nor a token a cookie, for "+route, isAnonymous(try(wrong, route)), true)
			answer := try(right, route)
			kit.Equal(t, string(role)+" is taken for anonymous at "+route, isAnonymous(answer), route == signOut)
			may := slices.Contains(strings.Fields(whoMay[route]), string(role))
			kit.Equal(t, string(role)+" is refused "+route, answer.Status == http.StatusForbidden, !may)
			if !may {
				answer.Want(http.StatusForbidden, "admin role", string(role))
			}
		}
	}
}

const signOut = "POST /sign-out"

func addAccount(s *kit.Server, name string, role auth.Role) {
	s.T.Helper()
	kit.Check(s.T, s.Gate.Add(s.T.Context(), s.Caller, name, role, kit.Password))
}

func try(c *kit.Client, route string) kit.Answer {
	c.T.Helper()
	method, path, _ := strings.Cut(route, " ")
	return c.Do(method, strings.NewReplacer("{id}", "1", "{run}", "x").Replace(path), "", nil)
}

func isAnonymous(a kit.Answer) bool {
	return a.Status == http.StatusUnauthorized || a.Path == "/sign-in"
}

func checkWithoutAccount(t *testing.T, s *kit.Server, route string) {
	t.Helper()
	anonymous := kit.NewClient(t, s.URL)
	switch {
	case whoMay[route] == public:
		kit.Equal(t, route+" is public", isAnonymous(try(anonymous, route)), strings.HasSuffix(route, "/sign-in"))
	case strings.Contains(route, " /api/"):
		refused(t, try(anonymous, route), fault.Unauthenticated)
	default:
		kit.Equal(t, "where "+route+" leads", try(anonymous, route).Path, "/sign-in")
		anonymous.Header.Set("HX-Request", "true")
		signIn := "/sign-in"
		if strings.HasPrefix(route, "POST ") && route != signOut {
			signIn += "?ended=1"
		}
		redirect := try(anonymous, route).Want(http.StatusUnauthorized).Header.Get("HX-Redirect")
		kit.Equal(t, "where htmx is sent", redirect, signIn)
	}
}
