package members

import (
	"context"
	"crypto/subtle"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/jackc/pgx/v5"
	"golang.org/x/oauth2"

	"pipit/control/internal/plumbing/problem"
)

var (
	providerClient = &http.Client{Timeout: 10 * time.Second}
	errNoProvider  = problem.NotFound("single sign-on is not set up")
)

// provider is discovered on first use, so that control starts while it is away.
type provider struct {
	config   Config
	callback string
	found    atomic.Pointer[oidc.Provider]
}

func (p *provider) client(ctx context.Context) (*oauth2.Config, error) {
	if p == nil {
		return nil, errNoProvider
	}
	if p.found.Load() == nil {
		found, err := oidc.NewProvider(oidc.ClientContext(ctx, providerClient), p.config.OIDCIssuer)
		if err != nil {
			return nil, problem.Unavailable(err, "the sign-in provider is not answering as expected; the log has the cause")
		}
		p.found.Store(found)
	}
	return &oauth2.Config{
		ClientID: p.config.OIDCClientID, ClientSecret: p.config.OIDCClientSecret, RedirectURL: p.callback,
		Endpoint: p.found.Load().Endpoint(), Scopes: []string{oidc.ScopeOpenID, "email"},
	}, nil
}

// HasProvider reports whether OpenID Connect is set up.
func (s *Service) HasProvider() bool { return s.provider != nil }

// BeginSSO returns where to send the browser, and a secret that it must bring back in a cookie.
// An invitation's token, if given, is used once the provider has named the person.
func (s *Service) BeginSSO(ctx context.Context, invitation string) (location, attempt string, err error) {
	client, err := s.provider.client(ctx)
	if err != nil {
		return "", "", err
	}
	state, nonce, verifier := newToken(), newToken(), oauth2.GenerateVerifier()
	location = client.AuthCodeURL(state, oidc.Nonce(nonce), oauth2.S256ChallengeOption(verifier))
	return location, strings.Join([]string{state, nonce, verifier, invitation}, "."), nil
}

// FinishSSO returns the token of a session. The provider says who someone is; only an invitation makes them a member.
func (s *Service) FinishSSO(ctx context.Context, attempt, state, code string) (token string, err error) {
	parts := strings.Split(attempt, ".")
	if len(parts) != 4 || subtle.ConstantTimeCompare([]byte(parts[0]), []byte(state)) != 1 {
		return "", problem.Unauthenticated("this sign-in was not begun in this browser, or took too long; try again")
	}
	c, err := s.provider.identify(ctx, code, parts[1], parts[2])
	if err != nil {
		return "", err
	}
	if invitation := parts[3]; invitation != "" {
		return s.join(ctx, invitation, c)
	}
	err = s.db.Tx(ctx, func(tx pgx.Tx) error {
		// An address is believed once. After that the subject counts, since providers reuse addresses.
		m, err := oneMember(ctx, tx, `
			UPDATE members SET subject = $1
			WHERE id = coalesce((SELECT id FROM members WHERE subject = $1),
			(SELECT id FROM members WHERE email = $2 AND subject IS NULL))
			RETURNING `+memberColumns, c.subject, c.email)
		if errors.Is(err, pgx.ErrNoRows) {
			return problem.Forbidden("%s is not a member here; ask an admin for an invitation", c.email)
		} else if err != nil {
			return err
		}
		token, err = startSession(ctx, tx, m, "member.signed_in", "single sign-on")
		return err
	})
	return token, err
}

func (p *provider) identify(ctx context.Context, code, nonce, verifier string) (c credentials, err error) {
	client, err := p.client(ctx)
	if err != nil {
		return c, err
	}
	refused := func(cause error) error {
		const message = "the provider did not confirm the sign-in; try again"
		return &problem.Error{Kind: problem.KindUnauthenticated, Message: message, Cause: cause}
	}
	ctx = oidc.ClientContext(ctx, providerClient)
	granted, err := client.Exchange(ctx, code, oauth2.VerifierOption(verifier))
	if err != nil {
		return c, refused(err)
	}
	signed, _ := granted.Extra("id_token").(string)
	id, err := p.found.Load().Verifier(&oidc.Config{ClientID: client.ClientID}).Verify(ctx, signed)
	if err != nil {
		return c, refused(err)
	}
	var claims struct {
		Email    string `json:"email"`
		Verified bool   `json:"email_verified"`
	}
	if err := id.Claims(&claims); err != nil || id.Nonce != nonce {
		return c, refused(err)
	}
	c.email, err = cleanEmail(claims.Email)
	if err != nil || !claims.Verified {
		return c, problem.Forbidden("the provider gave no verified e-mail address")
	}
	c.subject = id.Issuer + " " + id.Subject
	return c, nil
}
