package members

import (
	"encoding/json"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"

	"pipit/control/internal/access"
	"pipit/control/internal/members/sso"
	"pipit/control/internal/plumbing/problem"
)

type claims = map[string]any

// shaped is a person with what a provider says of them, in the ID token and at its userinfo endpoint.
type shaped struct {
	subject     string
	token, info claims
}

func (u shaped) ID() string { return u.subject }

func (u shaped) Userinfo([]string) ([]byte, error) {
	info := claims{"sub": u.subject}
	maps.Copy(info, u.info)
	return json.Marshal(info)
}

func (u shaped) Claims(_ []string, base *mockoidc.IDTokenClaims) (jwt.Claims, error) {
	text, err := json.Marshal(base)
	all := jwt.MapClaims{}
	maps.Copy(all, u.token)
	if err != nil {
		return nil, err
	}
	return all, json.Unmarshal(text, &all)
}

func verified(email string, groups ...string) shaped {
	return shaped{subject: email, token: claims{"email": email, "email_verified": true, "groups": groups}}
}

func unverified(email string) shaped { return shaped{subject: email, token: claims{"email": email}} }

type provided struct {
	fixture
	server *mockoidc.MockOIDC
}

func withProvider(t *testing.T, config sso.Config) provided {
	server, err := mockoidc.Run()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Shutdown() })
	config.OIDCIssuer, config.OIDCClientID, config.OIDCClientSecret = server.Issuer(), server.ClientID, server.ClientSecret
	config.OIDCGroupsClaim = "groups"
	return provided{newFixture(t, Config{SSO: config}), server}
}

func rules(t *testing.T, texts ...string) []sso.Rule {
	all := make([]sso.Rule, len(texts))
	for i, text := range texts {
		if err := all[i].UnmarshalText([]byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	return all
}

// visit goes to the provider and back.
func (f provided) visit(user shaped, invitation string) sso.Callback {
	f.t.Helper()
	f.server.QueueUser(user)
	location, attempt, err := f.BeginSSO(f.t.Context(), invitation)
	f.must(err)
	request, err := http.NewRequestWithContext(f.t.Context(), http.MethodGet, location, http.NoBody)
	f.must(err)
	response, err := http.DefaultTransport.RoundTrip(request)
	f.must(err)
	f.must(response.Body.Close())
	back, err := response.Location()
	f.must(err)
	return sso.Callback{Attempt: attempt, State: back.Query().Get("state"), Code: back.Query().Get("code")}
}

func (f provided) finish(present Session, back sso.Callback) (string, error) {
	token, _, err := f.FinishSSO(f.t.Context(), present, address, back)
	return token, err
}

func (f provided) enter(user shaped, invitation string) Session {
	f.t.Helper()
	return f.resume(f.finish(Session{}, f.visit(user, invitation)))
}

func (f provided) refused(user shaped, invitation string, kind problem.Kind) {
	f.t.Helper()
	_, err := f.finish(Session{}, f.visit(user, invitation))
	f.refuses(err, kind)
}

func TestSingleSignOn(t *testing.T) {
	f := withProvider(t, sso.Config{})
	f.member("admin@example.com", access.Admin)
	admin, newcomer := verified("admin@example.com"), verified("new@example.com")
	for spoil := range 3 { // the state, the nonce and the verifier
		back := f.visit(admin, "")
		back.Attempt = strings.Replace(back.Attempt, strings.Split(back.Attempt, ".")[spoil], newToken(), 1)
		_, err := f.finish(Session{}, back)
		f.refuses(err, problem.KindUnauthenticated)
	}
	f.refused(admin, f.reset(operator, "admin@example.com"), problem.KindNotFound)
	session := f.enter(admin, "")
	if f.is(session, 1, access.Admin); !session.HasPassword {
		t.Error("single sign-on took the password")
	}
	f.refused(shaped{subject: "a later holder", token: admin.token}, "", problem.KindForbidden)
	f.is(f.enter(shaped{subject: admin.subject}, ""), 1, access.Admin)

	f.refused(newcomer, "", problem.KindForbidden)
	f.refused(newcomer, f.invite(operator, "else@example.com", access.Admin), problem.KindForbidden)
	session = f.enter(newcomer, f.invite(operator, "new@example.com", access.Viewer))
	if f.is(session, 1, access.Viewer); session.HasPassword {
		t.Error("the newcomer has a password")
	}
	_, err := f.SignIn(t.Context(), address, "new@example.com", "")
	f.refuses(err, problem.KindUnauthenticated)
}

func TestTheTokensOfFourProviders(t *testing.T) {
	f := withProvider(t, sso.Config{OIDCDomains: rules(t, "named.example=editor")})
	for name, provider := range map[string]struct {
		shape    func(email string) (token, info claims)
		verifies bool
	}{
		"entra":          {func(e string) (claims, claims) { return claims{"email": e}, claims{"email": e} }, false},
		"entra-no-email": {func(e string) (claims, claims) { return claims{"preferred_username": e}, nil }, false},
		"okta": {func(e string) (claims, claims) {
			return claims{"email": e}, claims{"email": e, "email_verified": true}
		}, true},
		"authentik": {func(e string) (claims, claims) { return claims{"email": e, "email_verified": false}, nil }, false},
		"jumpcloud": {func(e string) (claims, claims) { return claims{"email": e, "email_verified": "true"}, nil }, true},
		"of-another-address": {func(e string) (claims, claims) {
			return claims{"email": e}, claims{"email": "other@example.com", "email_verified": true}
		}, false},
	} {
		user := func(email string) shaped {
			token, info := provider.shape(name + email)
			return shaped{name + email, token, info}
		}
		invited := user(".invited@example.com")
		f.refused(invited, "", problem.KindForbidden)
		f.is(f.enter(invited, f.invite(operator, invited.subject, access.Admin)), 1, access.Admin)
		f.is(f.enter(invited, ""), 1, access.Admin)
		f.is(f.enter(user(".new@named.example"), ""), 1, access.Editor)
		f.refused(user(".new@sub.named.example"), "", problem.KindForbidden)

		existing := user(".old@named.example")
		_, owner := f.member(existing.subject, access.Admin)
		if !provider.verifies {
			f.refused(existing, "", problem.KindForbidden)
			f.refused(existing, f.invite(f.workspace(name), existing.subject, access.Admin), problem.KindForbidden)
			_, err := f.finish(Session{}, f.visit(existing, ToLink))
			f.refuses(err, problem.KindForbidden)
			_, err = f.finish(owner, f.visit(invited, ToLink))
			f.refuses(err, problem.KindConflict)
			_, err = f.finish(owner, f.visit(existing, ToLink))
			f.must(err)
		}
		f.is(f.enter(existing, ""), 1, access.Admin)
	}
}

func TestRolesFollowGroups(t *testing.T) {
	f := withProvider(t, sso.Config{
		OIDCGroups:  rules(t, "staff=viewer", "leads=admin", "agency=editor@2", "lost=admin@99"),
		OIDCDomains: rules(t, "named.example=none"),
	})
	ctx, second := t.Context(), f.workspace("second")
	ana := f.enter(verified("ana@example.com", "staff", "leads", "lost"), "")
	f.is(ana, 1, access.Admin)
	f.refuses(f.setRole(operator, ana.Member, access.Editor), problem.KindConflict)
	wayBack := f.invite(ana.Actor, "", access.Admin)
	f.is(f.enter(verified("ana@example.com", "staff"), ""), 1, access.Viewer)
	f.refuses(f.join(wayBack, "again@example.com"), problem.KindNotFound)

	token, err := f.finish(Session{}, f.visit(verified("ana@example.com", "agency"), ""))
	f.is(f.resume(token, err), second.Workspace, access.Editor)
	tooMany := verified("ana@example.com")
	tooMany.token["_claim_names"] = claims{"groups": "src1"}
	tooMany.token["_claim_sources"] = claims{"src1": claims{"endpoint": "https://graph.invalid/groups"}}
	f.refused(tooMany, "", problem.KindForbidden)
	f.resume(token, nil)
	f.refused(verified("ana@example.com"), "", problem.KindForbidden)
	f.ended(token)

	for email, joins := range map[string]bool{"bo@named.example": true, "bo@example.com": false} {
		user := unverified(email)
		user.info = claims{"groups": "staff"}
		if _, err := f.finish(Session{}, f.visit(user, "")); (err == nil) != joins {
			t.Errorf("%s, unverified and in a group: %v", email, err)
		}
	}
	f.refused(unverified("cy@named.example"), "", problem.KindForbidden)

	// A password would outlast the group.
	f.member("dee@example.com", access.Viewer)
	f.is(f.enter(verified("dee@example.com", "leads"), ""), 1, access.Admin)
	_, err = f.SignIn(ctx, address, "dee@example.com", secret)
	f.refuses(err, problem.KindForbidden)
	f.member("operator@example.com", access.Operator)
	f.is(f.enter(verified("operator@example.com", "staff"), ""), 1, access.Operator)
}

func TestAPasswordThatAnAdminSetDoesNotReachAnotherWorkspace(t *testing.T) {
	f, ctx := withProvider(t, sso.Config{}), t.Context()
	_, admin := f.member("admin@example.com", access.Admin)
	ana := verified("ana@example.com")
	f.enter(ana, f.invite(admin.Actor, ana.subject, access.Viewer))
	f.must(f.useReset(f.reset(admin.Actor, ana.subject)))

	other := f.workspace("other")
	f.is(f.enter(ana, f.invite(other, ana.subject, access.Admin)), other.Workspace, access.Admin)
	intruder := f.resume(f.SignIn(ctx, address, ana.subject, otherSecret))
	f.is(intruder, 1, access.Viewer)
	f.refuses(f.Switch(ctx, intruder, other.Workspace), problem.KindForbidden)
	_, err := f.finish(intruder, f.visit(verified("admin@example.com"), ToLink))
	f.refuses(err, problem.KindConflict)
}

func TestWithNoPasswords(t *testing.T) {
	f, ctx := withProvider(t, sso.Config{}), t.Context()
	token, _ := f.member("admin@example.com", access.Admin)
	reset := f.reset(operator, "admin@example.com")
	f.Ways.Passwords = false
	f.ended(token)
	_, err := f.SignIn(ctx, address, "admin@example.com", secret)
	f.refuses(err, problem.KindForbidden)
	f.refuses(f.useReset(reset), problem.KindForbidden)
	f.refuses(f.join(f.invite(operator, "new@example.com", ""), ""), problem.KindForbidden)
	f.refuses(f.Unlink(ctx, f.enter(verified("admin@example.com"), "")), problem.KindConflict)
}

func TestSessionsOfAnUnlinkedProviderAccountReachNothingNew(t *testing.T) {
	f, ctx := withProvider(t, sso.Config{}), t.Context()
	_, byPassword := f.member("ana@example.com", access.Viewer)
	former, ana := verified("former@example.com"), verified("ana@example.com")
	_, err := f.finish(byPassword, f.visit(former, ToLink))
	f.must(err)
	elsewhere, err := f.finish(Session{}, f.visit(former, ""))
	f.must(err)
	own, err := f.finish(Session{}, f.visit(former, ""))
	f.must(f.Unlink(ctx, f.resume(own, err)))
	f.ended(elsewhere)

	other := f.workspace("other")
	f.enter(ana, f.invite(other, ana.subject, access.Admin))
	f.refuses(f.Switch(ctx, f.resume(own, nil), other.Workspace), problem.KindForbidden)
}

func TestTheFirstOperatorEndsTheFirstUsersLinks(t *testing.T) {
	f := withProvider(t, sso.Config{OIDCGroups: rules(t, "it=operator", "staff=viewer")})
	printed := f.invite(operator, "", access.Operator)
	f.enter(verified("viewer@example.com", "staff"), "")
	_, err := f.Offer(t.Context(), printed)
	f.must(err)
	f.enter(verified("ana@example.com", "it"), "")
	f.refuses(f.join(printed, "stranger@example.com"), problem.KindNotFound)

	later := f.invite(operator, "", access.Operator)
	f.enter(verified("bo@example.com", "it"), "")
	f.must(f.join(later, "cy@example.com"))
}
