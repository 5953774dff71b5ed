package certificates

import (
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/mholt/acmez/v3/acme"

	"pipit/control/internal/plumbing/encryption"
	"pipit/control/internal/postgres"
	"pipit/shared/certs"
	"pipit/shared/cli"
)

// authority is an ACME server, and the installation's account with it.
type authority struct {
	Config
	db        *postgres.DB
	keys      *encryption.Keys
	transport http.RoundTripper
	signingIn sync.Mutex
}

func newAuthority(config Config, db *postgres.DB, keys *encryption.Keys) (*authority, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if config.CA != "" {
		trusted, err := certs.Authorities(config.CA)
		if err != nil {
			return nil, fmt.Errorf("--acme-ca: %w", err)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: trusted}
	}
	return &authority{Config: config, db: db, keys: keys, transport: transport}, nil
}

// session is one job's client. It notes a Retry-After of a refusal, which the library's errors leave out.
type session struct {
	*acme.Client
	transport  http.RoundTripper
	retryAfter time.Duration
}

func (a *authority) newSession() *session {
	s := &session{transport: a.transport}
	s.Client = &acme.Client{
		Directory: a.Directory, UserAgent: "pipit/" + cli.Version(),
		HTTPClient: &http.Client{Transport: s, Timeout: 30 * time.Second},
	}
	return s
}

func (s *session) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := s.transport.RoundTrip(request)
	if err != nil || response.StatusCode < http.StatusBadRequest {
		return response, err
	}
	value := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil {
		s.retryAfter = time.Duration(seconds) * time.Second
	} else if until, err := http.ParseTime(value); err == nil {
		s.retryAfter = time.Until(until)
	}
	return response, nil
}

// newKey returns an ECDSA key, and its PKCS #8 form.
func newKey() (crypto.Signer, []byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	encoded, err := x509.MarshalPKCS8PrivateKey(key)
	return key, encoded, err
}

func accountPlace(directory string) string { return "acme account " + directory }

// signIn returns the account. An authority answers a known key with its account, and makes one for any other.
func (a *authority) signIn(ctx context.Context, s *session) (acme.Account, error) {
	a.signingIn.Lock()
	defer a.signingIn.Unlock()
	key, err := a.accountKey(ctx)
	if err != nil {
		return acme.Account{}, err
	}
	return s.NewAccount(ctx, acme.Account{
		Contact: []string{"mailto:" + a.Email}, TermsOfServiceAgreed: true, PrivateKey: key,
	})
}

func (a *authority) accountKey(ctx context.Context) (crypto.Signer, error) {
	place := accountPlace(a.Directory)
	var sealed []byte
	err := a.db.QueryRow(ctx, `SELECT sealed_key FROM acme_accounts WHERE directory = $1`, a.Directory).Scan(&sealed)
	if err == nil {
		encoded, err := a.keys.Open(place, sealed)
		if err == nil {
			key, err := x509.ParsePKCS8PrivateKey(encoded)
			signer, _ := key.(crypto.Signer)
			return signer, err
		}
		slog.Warn("cannot read the ACME account's key, so another account is made", "reason", err)
	} else if !errors.Is(err, pgx.ErrNoRows) {
		return nil, err
	}
	key, encoded, err := newKey()
	if err != nil {
		return nil, err
	}
	_, err = a.db.Exec(ctx, `
		INSERT INTO acme_accounts (directory, sealed_key) VALUES ($1, $2)
		ON CONFLICT (directory) DO UPDATE SET sealed_key = $2`, a.Directory, a.keys.Seal(place, encoded))
	return key, err
}

// mayOrder reports whether the account is within its pace.
func (a *authority) mayOrder(ctx context.Context) (may bool, err error) {
	err = a.db.QueryRow(ctx, `
		SELECT NOT EXISTS (SELECT FROM acme_accounts WHERE directory = $1 AND paced_until > now() + $2::interval)`,
		a.Directory, orderBurst-maxJobs*orderGap).Scan(&may) // the jobs under way may not have counted theirs
	return may, err
}

func (a *authority) countOrder(ctx context.Context) error {
	_, err := a.db.Exec(ctx, `
		UPDATE acme_accounts SET paced_until = greatest(paced_until, now()) + $2::interval WHERE directory = $1`,
		a.Directory, orderGap)
	return err
}

func (a *authority) reseal(ctx context.Context) error {
	type account struct {
		Directory string
		Sealed    []byte
	}
	all, err := postgres.Rows[account](ctx, a.db, `SELECT directory, sealed_key FROM acme_accounts`)
	if err != nil {
		return err
	}
	for _, stored := range all {
		resealed := a.keys.Reseal(accountPlace(stored.Directory), stored.Sealed)
		if resealed == nil {
			continue
		}
		_, err := a.db.Exec(ctx, `UPDATE acme_accounts SET sealed_key = $3 WHERE directory = $1 AND sealed_key = $2`,
			stored.Directory, stored.Sealed, resealed)
		if err != nil {
			return err
		}
	}
	return nil
}
