package members

import (
	"net/http"
	"strings"
	"testing"

	"github.com/oauth2-proxy/mockoidc"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/problem"
)

func TestSingleSignOn(t *testing.T) {
	server, err := mockoidc.Run()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Shutdown() })
	f, ctx := newFixture(t, Config{OIDCIssuer: server.Issuer(), OIDCClientID: server.ClientID, OIDCClientSecret: server.ClientSecret}), t.Context()

	// signIn goes to the provider and back. spoil is the part of the attempt to replace, if any.
	signIn := func(user mockoidc.MockUser, invitation string, spoil int) (string, error) {
		server.QueueUser(&user)
		location, attempt, err := f.BeginSSO(ctx, invitation)
		f.must(err)
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, location, http.NoBody)
		f.must(err)
		response, err := http.DefaultTransport.RoundTrip(request)
		f.must(err)
		f.must(response.Body.Close())
		back, err := response.Location()
		f.must(err)
		if parts := strings.Split(attempt, "."); spoil >= 0 {
			attempt = strings.Replace(attempt, parts[spoil], newToken(), 1)
		}
		return f.FinishSSO(ctx, attempt, back.Query().Get("state"), back.Query().Get("code"))
	}
	refused := func(user mockoidc.MockUser, invitation string, spoil int, kind problem.Kind) {
		t.Helper()
		_, err := signIn(user, invitation, spoil)
		f.refuses(err, kind)
	}

	f.member("admin@example.com", access.Admin)
	admin, newcomer := mockoidc.MockUser{Subject: "1", Email: "admin@example.com", EmailVerified: true}, mockoidc.MockUser{Subject: "2", Email: "new@example.com", EmailVerified: true}
	refused(mockoidc.MockUser{Subject: "1", Email: admin.Email}, "", -1, problem.KindForbidden)
	for spoil := range 3 { // the state, the nonce and the verifier
		refused(admin, "", spoil, problem.KindUnauthenticated)
	}
	if session := f.resume(signIn(admin, "", -1)); session.Role != access.Admin {
		t.Errorf("the admin signed in as %+v", session.Actor)
	}
	refused(mockoidc.MockUser{Subject: "a later holder", Email: admin.Email, EmailVerified: true}, "", -1, problem.KindForbidden)

	refused(newcomer, "", -1, problem.KindForbidden)
	refused(newcomer, f.invite(operator, "else@example.com", access.Admin), -1, problem.KindForbidden)
	if session := f.resume(signIn(newcomer, f.invite(operator, newcomer.Email, access.Viewer), -1)); session.Role != access.Viewer || session.HasPassword {
		t.Errorf("the newcomer joined as %+v", session)
	}
	_, err = f.SignIn(ctx, address, newcomer.Email, "")
	f.refuses(err, problem.KindUnauthenticated)
}
