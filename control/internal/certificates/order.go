package certificates

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/mholt/acmez/v3"
	"github.com/mholt/acmez/v3/acme"

	"pipit/control/internal/postgres"
	"pipit/shared/certs"
	"pipit/shared/wire"
)

// issued is the outcome of an order.
type issued struct {
	chain, key []byte // in PEM form
	leaf       *x509.Certificate
	renewal    *acme.RenewalInfo
}

// order obtains a certificate with a new key. replaces may be nil.
func (s *Service) order(ctx context.Context, client *session, of subject, replaces *x509.Certificate) (*issued, error) {
	account, err := s.authority.signIn(ctx, client)
	if err != nil {
		return nil, err
	}
	key, encoded, err := newKey()
	if err != nil {
		return nil, err
	}
	request, err := acmez.NewCSR(key, []string{of.Name})
	if err != nil {
		return nil, err
	}
	parameters, err := acmez.OrderParametersFromCSR(account, request)
	if err != nil {
		return nil, err
	}
	parameters.Replaces = replaces
	if err := s.authority.countOrder(ctx); err != nil {
		return nil, err
	}
	solvers := map[string]acmez.Solver{acme.ChallengeTypeHTTP01: solver{s.DB, of}}
	chains, err := (&acmez.Client{Client: client.Client, ChallengeSolvers: solvers}).ObtainCertificate(ctx, parameters)
	if err != nil {
		return nil, err
	}
	first := chains[0] // the others are alternatives
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded})
	certificate, err := certs.Parse(first.ChainPEM, keyPEM)
	if err != nil {
		return nil, fmt.Errorf("the authority's certificate is unusable: %w", err)
	}
	return &issued{first.ChainPEM, keyPEM, certificate.Leaf, first.RenewalInfo}, nil
}

// explain words an order's failure for the domain's owner, and reports whether the authority refused the name.
func explain(err error) (message string, refused bool) {
	message = "the order broke off: " + err.Error()
	if problem, ok := errors.AsType[acme.Problem](err); ok {
		kind := strings.TrimPrefix(problem.Type, acme.ProblemTypeNamespace)
		message = fmt.Sprintf("the authority says: %s (%s)", problem.Detail, kind)
		refused = problem.Type != acme.ProblemTypeServerInternal && problem.Status < http.StatusInternalServerError
	}
	// The authority may quote whatever answered at the name.
	return strings.ReplaceAll(strings.ToValidUTF8(fmt.Sprintf("%.1000s", message), "?"), "\x00", "?"), refused
}

// solver keeps a challenge in the database, where any edge finds it through any instance.
type solver struct {
	db *postgres.DB
	subject
}

func (s solver) Present(ctx context.Context, challenge acme.Challenge) error {
	return s.set(ctx, &challenge.KeyAuthorization)
}

func (s solver) CleanUp(ctx context.Context, _ acme.Challenge) error { return s.set(ctx, nil) }

func (s solver) set(ctx context.Context, answer *string) error {
	_, err := s.db.Exec(ctx, `UPDATE certificates SET challenge = $3 WHERE name = $1 AND dashboard = $2`,
		s.Name, s.Dashboard, answer)
	return err
}

// Challenges lists those of the orders under way.
func (s *Service) Challenges(ctx context.Context) ([]wire.Challenge, error) {
	return postgres.Rows[wire.Challenge](ctx, s.DB,
		`SELECT name, challenge FROM certificates WHERE challenge IS NOT NULL`)
}
