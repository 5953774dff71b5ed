package factors

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"strings"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/members"
	"pipit/control/internal/plumbing/problem"
)

const recoveryCodes = 10

// hashOf is all that is stored of a recovery code. One has 80 random bits, so a fast hash is enough.
func hashOf(code string) []byte {
	hash := sha256.Sum256([]byte(typed(code)))
	return hash[:]
}

// typed drops what people add to a code when they copy it.
func typed(code string) string {
	return strings.ToLower(strings.Join(strings.Fields(strings.ReplaceAll(code, "-", "")), ""))
}

func replaceRecoveryCodes(ctx context.Context, tx pgx.Tx, member int64) (codes []string, err error) {
	var hashes [][]byte
	for range recoveryCodes {
		text := strings.ToLower(rand.Text())
		code := strings.Join([]string{text[:4], text[4:8], text[8:12], text[12:16]}, "-")
		codes, hashes = append(codes, code), append(hashes, hashOf(code))
	}
	_, err = tx.Exec(ctx, `
		WITH old AS (DELETE FROM recovery_codes WHERE member_id = $1)
		INSERT INTO recovery_codes SELECT $1, unnest($2::bytea[])`, member, hashes)
	return codes, err
}

// NewRecoveryCodes replaces the person's codes. Each stands in for a second factor once.
func (s *Service) NewRecoveryCodes(ctx context.Context, session members.Session) (codes []string, err error) {
	err = s.change(ctx, session, "recovery codes", func(tx pgx.Tx, held int) error {
		if held == 0 {
			return problem.Conflict("", "add a second factor first")
		}
		codes, err = replaceRecoveryCodes(ctx, tx, session.Member)
		return err
	})
	return codes, err
}

func (s *Service) useRecoveryCode(ctx context.Context, session members.Session, code string) error {
	return s.DB.Tx(ctx, func(tx pgx.Tx) error {
		used, err := tx.Exec(ctx, `DELETE FROM recovery_codes WHERE member_id = $1 AND hash = $2`,
			session.Member, hashOf(code))
		if err != nil || used.RowsAffected() == 0 {
			return cmp.Or(err, errWrongCode)
		}
		if err := session.Record(ctx, tx, "member.changed", session.Name, "recovery code used"); err != nil {
			return err
		}
		return prove(ctx, tx, session, 0)
	})
}
