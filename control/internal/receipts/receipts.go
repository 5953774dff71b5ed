package receipts

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"log/slog"
	"time"

	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/shared/pace"
)

const (
	// version is part of each digest, so an answer in another format is never found.
	version = "1"
	// maxWait is longer than a form may take, except for an upload.
	maxWait      = 35 * time.Second
	pollEvery    = 50 * time.Millisecond
	storeTimeout = 5 * time.Second
)

// Store holds the answers of a day.
type Store struct{ DB *postgres.DB }

// Once calls work, unless it has been done for the same request: then it returns that answer, and waits for it
// if need be. The request must hold a secret. Work that returns nil has failed, and may be tried again.
func (s Store) Once(ctx context.Context, request string, work func() []byte) (earlier []byte, err error) {
	key := sha256.Sum256([]byte(version + request))
	digest := sha256.Sum256(key[:])
	block, _ := aes.NewCipher(key[:])             // the size is right
	box, _ := cipher.NewGCMWithRandomNonce(block) // it is AES
	sealed, err := s.claim(ctx, digest[:])
	if err != nil {
		return nil, err
	}
	if sealed != nil {
		return box.Open(nil, nil, sealed, nil)
	}
	if answer := work(); answer != nil {
		sealed = box.Seal(nil, nil, answer, nil)
	}
	// The work is done either way. Without its answer, a repeat is refused.
	if err := s.finish(ctx, digest[:], sealed); err != nil {
		slog.Warn("a form's answer was not stored", "error", err)
	}
	return nil, nil
}

// claim returns the earlier answer, or nil if the work falls to the caller.
func (s Store) claim(ctx context.Context, digest []byte) (sealed []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, maxWait+storeTimeout)
	defer cancel()
	for end := time.Now().Add(maxWait); time.Now().Before(end); {
		added, err := s.DB.Exec(ctx, `INSERT INTO form_answers (digest) VALUES ($1) ON CONFLICT DO NOTHING`, digest)
		if err != nil || added.RowsAffected() == 1 {
			return nil, err
		}
		err = s.DB.QueryRow(ctx, `SELECT sealed FROM form_answers WHERE digest = $1`, digest).Scan(&sealed)
		if sealed != nil || postgres.IfNone(err, nil) != nil {
			return sealed, err
		}
		pace.Wait(ctx, pollEvery)
	}
	return nil, problem.Conflict("", "this form was sent before and has no answer yet; "+
		"see whether it was done before you fill it in again")
}

func (s Store) finish(ctx context.Context, digest, sealed []byte) (err error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	if sealed == nil {
		_, err = s.DB.Exec(ctx, `DELETE FROM form_answers WHERE digest = $1`, digest)
	} else {
		_, err = s.DB.Exec(ctx, `UPDATE form_answers SET sealed = $2 WHERE digest = $1`, digest, sealed)
	}
	return err
}

// Forget removes the answers that are older than a day.
func (s Store) Forget(ctx context.Context) error {
	_, err := s.DB.Exec(ctx, `DELETE FROM form_answers WHERE sent_at < now() - interval '1 day'`)
	return err
}
