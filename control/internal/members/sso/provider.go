package sso

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"pipit/control/internal/plumbing/problem"
)

var httpClient = &http.Client{Timeout: 10 * time.Second}

// Provider is discovered on first use, so that control starts while it is away.
type Provider struct {
	config   Config
	callback string
	found    atomic.Pointer[oidc.Provider]
}

// New returns a provider that sends browsers back to callback. Without an issuer it refuses every sign-in.
func New(config Config, callback string) *Provider {
	return &Provider{config: config, callback: callback}
}

func (p *Provider) client(ctx context.Context) (*oauth2.Config, error) {
	if p.config.OIDCIssuer == "" {
		return nil, problem.NotFound("single sign-on is not set up")
	}
	if p.found.Load() == nil {
		found, err := oidc.NewProvider(oidc.ClientContext(ctx, httpClient), p.config.OIDCIssuer)
		if err != nil {
			return nil, problem.Unavailable(err,
				"the sign-in provider is not answering as expected; the log has the cause")
		}
		p.found.Store(found)
	}
	return &oauth2.Config{
		ClientID: p.config.OIDCClientID, ClientSecret: p.config.OIDCClientSecret, RedirectURL: p.callback,
		Endpoint: p.found.Load().Endpoint(),
		Scopes:   append([]string{oidc.ScopeOpenID, "email"}, p.config.OIDCScopes...),
	}, nil
}

// Begin returns where to send the browser, and a secret that it must bring back in a cookie.
// Finish returns the purpose, which has no dot.
func (p *Provider) Begin(ctx context.Context, purpose string) (location, attempt string, err error) {
	client, err := p.client(ctx)
	if err != nil {
		return "", "", err
	}
	state, nonce, verifier := rand.Text(), rand.Text(), oauth2.GenerateVerifier()
	location = client.AuthCodeURL(state, oidc.Nonce(nonce), oauth2.S256ChallengeOption(verifier))
	return location, strings.Join([]string{state, nonce, verifier, purpose}, "."), nil
}

// Callback is what a browser brings back from the provider.
type Callback struct{ Attempt, State, Code string }

// Finish says who has signed in.
func (p *Provider) Finish(ctx context.Context, back Callback) (who Identity, purpose string, err error) {
	parts := strings.Split(back.Attempt, ".")
	if len(parts) != 4 || subtle.ConstantTimeCompare([]byte(parts[0]), []byte(back.State)) != 1 {
		return who, "", problem.Unauthenticated(
			"this sign-in was not begun in this browser, or took too long; try again")
	}
	nonce, verifier, purpose := parts[1], parts[2], parts[3]
	client, err := p.client(ctx)
	if err != nil {
		return who, "", err
	}
	ctx = oidc.ClientContext(ctx, httpClient)
	granted, err := client.Exchange(ctx, back.Code, oauth2.VerifierOption(verifier))
	if err != nil {
		return who, "", unconfirmed(err)
	}
	signed, _ := granted.Extra("id_token").(string)
	id, err := p.found.Load().Verifier(&oidc.Config{ClientID: client.ClientID}).Verify(ctx, signed)
	if err != nil || id.Nonce != nonce || id.Subject == "" {
		return who, "", unconfirmed(err)
	}
	said, err := p.claims(ctx, id, granted)
	if err != nil {
		return who, "", unconfirmed(err)
	}
	who, err = p.config.identify(id.Issuer+" "+id.Subject, said)
	return who, purpose, err
}

// claims asks the userinfo endpoint for what a thin ID token leaves out.
func (p *Provider) claims(ctx context.Context, id *oidc.IDToken, granted *oauth2.Token) (said claims, err error) {
	if err := id.Claims(&said); err != nil {
		return nil, err
	}
	provider := p.found.Load()
	lacksGroups := len(p.config.OIDCGroups) > 0 && said[p.config.OIDCGroupsClaim] == nil
	if provider.UserInfoEndpoint() == "" || said["email"] != nil && said["email_verified"] != nil && !lacksGroups {
		return said, nil
	}
	info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(granted))
	if err != nil || info.Subject != id.Subject {
		return nil, unconfirmed(err)
	}
	var further claims
	err = info.Claims(&further)
	said.complete(further)
	return said, err
}

func unconfirmed(cause error) error {
	const message = "the provider did not confirm the sign-in; try again"
	return &problem.Error{Kind: problem.KindUnauthenticated, Message: message, Cause: cause}
}
