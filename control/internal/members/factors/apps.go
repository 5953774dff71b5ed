package factors

import (
	"cmp"
	"context"
	"encoding/base32"
	"fmt"
	"time"

	"github.com/pquerna/otp/hotp"
	"github.com/pquerna/otp/totp"

	"pipit/control/internal/members"
	"pipit/control/internal/plumbing/password"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
)

const (
	stepSeconds = 30
	codeDigits  = 6
	keyBytes    = 20
	// Wrong codes are counted in Postgres, since losing Redis must not give a guesser a fresh start.
	maxWrongCodes = 10
	wrongWindow   = time.Hour
)

var errWrongCode = problem.Invalid("code", "is wrong, or has been used")

// NewApp is what an authenticator app is set up with.
type NewApp struct{ Key, URI string }

// BeginApp makes a key, unless it gets that of an earlier try. Nothing is stored until AddApp.
func BeginApp(session members.Session, earlier string) (NewApp, error) {
	secret, _ := base32.StdEncoding.DecodeString(earlier) // with none, a new one is made
	key, err := totp.Generate(totp.GenerateOpts{
		Issuer: "Pipit", AccountName: session.Email, SecretSize: keyBytes, Secret: secret,
	})
	if err != nil {
		return NewApp{}, err
	}
	return NewApp{key.Secret(), key.URL()}, session.NeedRecent()
}

// stepOf returns the step whose code this is, of the present one and its neighbours, or zero.
func stepOf(key, code string) int64 {
	now := time.Now().Unix() / stepSeconds
	for step := now + 1; step >= now-1; step-- {
		if hotp.Validate(typed(code), uint64(step), key) {
			return step
		}
	}
	return 0
}

func place(member int64) string { return fmt.Sprint("factor of member ", member) }

// AddApp adds an app that has shown a code. It returns recovery codes with the person's first factor.
func (s *Service) AddApp(ctx context.Context, session members.Session, name, key, code string) ([]string, error) {
	step := stepOf(key, code)
	if step == 0 || len(key) != keyBytes*8/5 {
		return nil, problem.Invalid("code", "is not the one that the app should show; check the phone's clock")
	}
	kept := s.Keys.Keep(place(session.Member), []byte(key))
	return s.add(ctx, session, App, cmp.Or(name, "Authenticator app"), kept, step)
}

// ProveCode takes an app's code or a recovery code as the session's second factor.
func (s *Service) ProveCode(ctx context.Context, session members.Session, code string) error {
	if len(typed(code)) != codeDigits { // too long to guess, so it works while a guesser has the app locked
		return s.useRecoveryCode(ctx, session, code)
	}
	if err := s.countTry(ctx, session.Member); err != nil {
		return err
	}
	apps, err := s.secrets(ctx, session.Member, App)
	for _, app := range apps {
		key, err := s.Keys.Read(place(session.Member), app.Secret)
		if err != nil {
			return problem.Unavailable(err, "your app's key cannot be read; use a recovery code, and tell the operator")
		}
		used, err := s.DB.Exec(ctx, `UPDATE factors SET last_step = $2 WHERE id = $1 AND last_step < $2`,
			app.ID, stepOf(string(key), code))
		if err != nil {
			return err
		}
		if used.RowsAffected() > 0 {
			return prove(ctx, s.DB, session, app.ID)
		}
	}
	return cmp.Or(err, errWrongCode)
}

// countTry counts a code as wrong before it is checked, so that parallel guesses are counted too.
func (s *Service) countTry(ctx context.Context, member int64) error {
	var tries int
	var since time.Time
	err := s.DB.QueryRow(ctx, `
		UPDATE members SET wrong_codes = CASE WHEN wrong_since > now() - $2::interval THEN wrong_codes + 1 ELSE 1 END,
			wrong_since = CASE WHEN wrong_since > now() - $2::interval THEN wrong_since ELSE now() END
		WHERE id = $1 RETURNING wrong_codes, wrong_since`, member, wrongWindow).Scan(&tries, &since)
	if tries > maxWrongCodes {
		return &password.LimitError{Of: "wrong codes", Seconds: int(time.Until(since.Add(wrongWindow)).Seconds()) + 1}
	}
	return err
}

type stored struct {
	ID, Member int64
	Secret     []byte
}

// secrets returns a member's factors of a kind, or with zero everybody's.
func (s *Service) secrets(ctx context.Context, member int64, kind string) ([]stored, error) {
	return postgres.Rows[stored](ctx, s.DB, `
		SELECT id, member_id, secret FROM factors WHERE (member_id = $1 OR $1 = 0) AND kind = $2`,
		member, kind)
}

// Reseal brings every app's key under the present encryption key.
func (s *Service) Reseal(ctx context.Context) error {
	apps, err := s.secrets(ctx, 0, App)
	for _, app := range apps {
		if resealed := s.Keys.Reseal(place(app.Member), app.Secret); resealed != nil && err == nil {
			_, err = s.DB.Exec(ctx, `UPDATE factors SET secret = $2 WHERE id = $1`, app.ID, resealed)
		}
	}
	if postgres.IsReadOnly(err) { // control must start all the same, and the next start does it
		return nil
	}
	return err
}
