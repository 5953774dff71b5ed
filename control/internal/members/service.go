package members

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"net/url"
	"strings"
	"time"

	"pipit/control/internal/plumbing/password"
	"pipit/control/internal/postgres"
	"pipit/shared/ratelimit"
)

// Config holds the flags of signing in.
type Config struct {
	DashboardURL     string `help:"Where people reach the dashboard, for invitations and OpenID Connect. With https, cookies are sent over https alone."`
	OIDCIssuer       string `name:"oidc-issuer" help:"An OpenID Connect provider. Register DASHBOARD-URL/sso/callback with it."`
	OIDCClientID     string `name:"oidc-client-id" help:"Pipit's client ID at that provider."`
	OIDCClientSecret string `name:"oidc-client-secret" help:"Pipit's client secret at that provider."`
}

// Validate names the first flag that is wrong.
func (c Config) Validate() error {
	if u, ok := webURL(c.DashboardURL); c.DashboardURL != "" && (!ok || strings.Trim(u.Path, "/") != "") {
		return errors.New("--dashboard-url: must be like https://pipit.example.com, with no path")
	}
	if c.OIDCIssuer == "" && c.OIDCClientID == "" && c.OIDCClientSecret == "" {
		return nil
	}
	switch _, ok := webURL(c.OIDCIssuer); {
	case !ok:
		return errors.New("--oidc-issuer: must be a URL such as https://accounts.example.com")
	case c.OIDCClientID == "":
		return errors.New("--oidc-client-id: is required with --oidc-issuer")
	}
	return nil
}

func webURL(text string) (*url.URL, bool) {
	u, err := url.Parse(text)
	return u, err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" &&
		u.User == nil && !strings.ContainsAny(text, "?#")
}

// Service is safe for concurrent use.
type Service struct {
	// URL is the dashboard's, with no slash at its end.
	URL string

	db       *postgres.DB
	guesses  *password.Checker
	failures ratelimit.Rate
	provider *provider // nil without OpenID Connect
}

// New returns a service that allows each address so many wrong passwords a minute, or any number if that is zero.
func New(db *postgres.DB, limiter *ratelimit.Limiter, config Config, failuresAMinute int64) *Service {
	s := &Service{
		URL: strings.TrimRight(config.DashboardURL, "/"), db: db, guesses: password.NewChecker(limiter),
		failures: ratelimit.Rate{Limit: failuresAMinute, Window: time.Minute},
	}
	if config.OIDCIssuer != "" {
		s.provider = &provider{config: config, callback: s.URL + "/sso/callback"}
	}
	return s
}

// DeleteExpired drops the sessions and invitations that have expired.
func (s *Service) DeleteExpired(ctx context.Context) error {
	_, err := s.db.Exec(ctx, `WITH s AS (DELETE FROM sessions WHERE expires_at < now())
	DELETE FROM invitations WHERE expires_at < now()`)
	return err
}

func newToken() string { return strings.ToLower(rand.Text() + rand.Text()) }

// hashOf is all that is stored of a token. One has 256 random bits, so a fast hash is enough.
func hashOf(token string) []byte {
	hash := sha256.Sum256([]byte(token))
	return hash[:]
}
