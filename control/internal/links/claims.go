package links

import (
	"bytes"
	"context"
	"crypto/sha256"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

// A claim is a row under a unique index that says which link a URL or an
// idempotency key has. Of two transactions, the second waits for the first's
// claim and then takes its link.

type digest = [16]byte

func digestOf(parts ...string) digest {
	b := make([]byte, 0, 256)
	for _, part := range parts {
		b = wire.AppendText(b, part)
	}
	sum := sha256.Sum256(b)
	return digest(sum[:16])
}

func uuids(all []*creation, of func(*creation) digest) pgtype.FlatArray[pgtype.UUID] {
	return column(all, func(c *creation) pgtype.UUID { return pgtype.UUID{Bytes: of(c), Valid: true} })
}

func idempotencyOf(c *creation) digest { return c.idempotency }
func reuseOf(c *creation) digest       { return c.reuse }
func codeOf(c *creation) string        { return c.link.Code }
func linkOf(c *creation) *Link         { return c.link }

const (
	insertKeys = `INSERT INTO idempotency_keys (digest, fingerprint, code, domain_id)
		SELECT * FROM unnest($1::uuid[], $2::uuid[], $3::text[], $4::integer[])`
	insertReuse = `INSERT INTO link_reuse (digest, code) SELECT * FROM unnest($1::uuid[], $2::text[])`
)

func keyArguments(all []*creation) []any {
	return []any{uuids(all, idempotencyOf), uuids(all, func(c *creation) digest { return c.fingerprint }),
		column(all, codeOf), column(all, func(c *creation) uint32 { return c.link.Domain })}
}

func reuseArguments(all []*creation) []any { return []any{uuids(all, reuseOf), column(all, codeOf)} }

// inDigestOrder returns the creations that have a digest, in lock order.
func inDigestOrder(all []*creation, of func(*creation) digest) []*creation {
	all = slices.DeleteFunc(slices.Clone(all), func(c *creation) bool { return of(c) == digest{} })
	slices.SortFunc(all, func(x, y *creation) int {
		dx, dy := of(x), of(y)
		return bytes.Compare(dx[:], dy[:])
	})
	return all
}

// claimants returns, in lock order, the first open creation that wants each digest, and the duplicates of the others.
func (a *attempt) claimants(of func(*creation) digest) (first []*creation, duplicates map[*creation]*creation) {
	seen := map[digest]*creation{}
	duplicates = map[*creation]*creation{}
	for _, c := range a.all {
		switch d := of(c); {
		case d == digest{} || !c.open() || a.keyDuplicates[c] != nil:
		case seen[d] != nil:
			duplicates[c] = seen[d]
		default:
			seen[d], first = c, append(first, c)
		}
	}
	return inDigestOrder(first, of), duplicates
}

// claim runs an insert that returns the digests that it stored, and splits the claimants by that.
func (a *attempt) claim(
	ctx context.Context, claimants []*creation, of func(*creation) digest, insert string, args []any,
) (won, lost []*creation, err error) {
	var (
		stored = make(map[digest]bool, len(claimants))
		d      pgtype.UUID
	)
	rows, _ := a.tx.Query(ctx, insert+` ON CONFLICT DO NOTHING RETURNING digest`, args...)
	_, err = pgx.ForEachRow(rows, []any{&d}, func() error {
		stored[d.Bytes] = true
		return nil
	})
	for _, c := range claimants {
		if stored[of(c)] {
			won = append(won, c)
		} else {
			lost = append(lost, c)
		}
	}
	return won, lost, err
}

var errOtherRequest = problem.Invalid("Idempotency-Key", "was used for a different request within the last 24 hours")

func (a *attempt) claimKeys(ctx context.Context) (err error) {
	var claimants, lost []*creation
	claimants, a.keyDuplicates = a.claimants(idempotencyOf)
	if len(claimants) == 0 {
		return nil
	}
	a.claimed, lost, err = a.claim(ctx, claimants, idempotencyOf, insertKeys, keyArguments(claimants))
	if err != nil || len(lost) == 0 {
		return err
	}
	a.conflicts.note()
	type earlier struct {
		Fingerprint digest
		linkkey.Key
		Reused bool
	}
	held, err := postgres.Rows[earlier](ctx, a.tx, `
		SELECT fingerprint, domain_id, code, reused FROM unnest($1::uuid[]) WITH ORDINALITY AS k(digest, n)
		JOIN idempotency_keys i USING (digest)
		WHERE true`+postgres.DialectOf(a.tx).Prune("i.digest", "$1")+`ORDER BY n`, uuids(lost, idempotencyOf))
	if err != nil {
		return err
	}
	if len(held) != len(lost) { // one has just expired
		return errAgain
	}
	links, err := Load(ctx, a.tx, column(held, func(e earlier) linkkey.Key { return e.Key }))
	if err != nil {
		return err
	}
	var (
		successors []*creation
		former     []string
	)
	for i, c := range lost {
		switch l := links[held[i].Key]; {
		case held[i].Fingerprint != c.fingerprint:
			c.err = errOtherRequest
		case c.renew && l != nil && l.Deleted && !c.link.Deleted:
			successors, former = append(successors, c), append(former, l.Code)
		default:
			c.result, c.reused = l, held[i].Reused
		}
	}
	return a.renewKeys(ctx, successors, former)
}

// renewKeys moves keys from their former links to their successors', for another 24 hours.
func (a *attempt) renewKeys(ctx context.Context, successors []*creation, former []string) error {
	if len(successors) == 0 {
		return nil
	}
	a.claimed = append(a.claimed, successors...)
	moved, err := a.tx.Exec(ctx, `
		UPDATE idempotency_keys i SET code = k.code, domain_id = k.domain_id, reused = false, created_at = now()
		FROM unnest($1::uuid[], $2::uuid[], $3::text[], $4::integer[], $5::text[])
			AS k(digest, fingerprint, code, domain_id, former)
		WHERE i.digest = k.digest AND i.fingerprint = k.fingerprint AND i.code = k.former`,
		append(keyArguments(successors), former)...)
	if err == nil && int(moved.RowsAffected()) != len(successors) { // another transaction was first
		return errAgain
	}
	return err
}

func (a *attempt) claimReuse(ctx context.Context) error {
	var claimants []*creation
	claimants, a.reuseDuplicates = a.claimants(reuseOf)
	if err := a.findHolders(ctx, a.claimingInRows(claimants)); err != nil {
		return err
	}
	claimants = a.needingRows(claimants)
	if len(claimants) == 0 {
		return nil
	}
	_, lost, err := a.claim(ctx, claimants, reuseOf, insertReuse, reuseArguments(claimants))
	if err != nil || len(lost) == 0 {
		return err
	}
	keys, err := postgres.Rows[linkkey.Key](ctx, a.tx, `
		SELECT domain_id, code FROM unnest($1::uuid[], $2::integer[]) WITH ORDINALITY AS k(digest, domain_id, n)
		JOIN link_reuse r USING (digest) WHERE true`+postgres.DialectOf(a.tx).Prune("r.digest", "$1")+`ORDER BY n`,
		uuids(lost, reuseOf), column(lost, func(c *creation) uint32 { return c.link.Domain }))
	if err != nil {
		return err
	}
	if len(keys) != len(lost) { // one has just been erased
		return errAgain
	}
	links, err := Load(ctx, a.tx, keys)
	if err != nil {
		return err
	}
	var (
		successors []*creation
		former     []string
	)
	for i, c := range lost {
		if l := links[keys[i]]; l != nil && c.fits(l) {
			c.result, c.reused = l, true
		} else {
			successors, former = append(successors, c), append(former, keys[i].Code)
		}
	}
	if len(successors) == 0 {
		return nil
	}
	a.conflicts.note()
	taken, err := a.tx.Exec(ctx, `
		UPDATE link_reuse r SET code = k.code FROM unnest($1::uuid[], $2::text[], $3::text[]) AS k(digest, code, former)
		WHERE r.digest = k.digest AND r.code = k.former`,
		uuids(successors, reuseOf), column(successors, codeOf), former)
	if err == nil && int(taken.RowsAffected()) != len(successors) { // another transaction was first
		return errAgain
	}
	return err
}

// fits reports whether the link that holds c's reuse claim is still what c asks for.
func (c *creation) fits(l *Link) bool {
	if c.link.ExternalID == "" {
		return l.UpdatedAt == nil && l.Blocked == ""
	}
	return l.Workspace == c.link.Workspace && l.ExternalID == c.link.ExternalID && l.Campaign == c.link.Campaign &&
		l.URL == c.link.URL
}

// finishClaims gives duplicates their outcome, and makes each idempotency key name the link that its request got.
func (a *attempt) finishClaims(batch *pgx.Batch) {
	for c, original := range a.reuseDuplicates {
		c.outcome = outcome{original.result, true, original.err}
	}
	for c, original := range a.keyDuplicates {
		c.outcome = original.outcome
		if c.fingerprint != original.fingerprint {
			c.outcome = outcome{err: errOtherRequest}
		}
	}
	var failed, reused []*creation
	for _, c := range a.claimed {
		if c.err != nil {
			failed = append(failed, c)
		} else if c.reused {
			reused = append(reused, c)
		}
	}
	if len(failed) > 0 {
		batch.Queue(`DELETE FROM idempotency_keys WHERE digest = ANY($1)`, uuids(failed, idempotencyOf))
	}
	if len(reused) > 0 {
		batch.Queue(`UPDATE idempotency_keys i SET code = k.code, reused = true
			FROM unnest($1::uuid[], $2::text[]) AS k(digest, code) WHERE i.digest = k.digest`,
			uuids(reused, idempotencyOf), column(reused, func(c *creation) string { return c.result.Code }))
	}
}

// ForgetKeys drops the idempotency keys, and the notes of dry runs, that are older than a day.
func (s *Service) ForgetKeys(ctx context.Context) error {
	err := s.db.Repeat(ctx, `
		DELETE FROM dry_run_notes WHERE ctid = ANY(ARRAY(
			SELECT ctid FROM dry_run_notes WHERE created_at < now() - interval '24 hours' LIMIT 5000))`)
	if err != nil {
		return err
	}
	return s.db.Repeat(ctx, `
		DELETE FROM idempotency_keys WHERE digest = ANY(ARRAY(
			SELECT digest FROM idempotency_keys WHERE created_at < now() - interval '24 hours' LIMIT 5000))`)
}
