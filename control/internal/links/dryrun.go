package links

import (
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"pipit/control/internal/access"
	"pipit/control/internal/domains"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

// A dry run is the real code in transactions that are rolled back. What each would have stored goes into a note.
// A later transaction first puts back the few links of the notes that it could meet, and so decides as the real run.

// notesVersion is part of a run's digest, so an instance reads no notes of another format.
const notesVersion = "1"

// The beginnings of the notes' names.
const (
	linkNote     = "link "
	reuseNote    = "reuse "
	domainNote   = "domain "
	campaignNote = "campaign "
)

// DryRun is a service that sees what earlier steps of the run would have stored.
type DryRun struct {
	service *Service
	id      pgtype.UUID
	// Domains tries writes, which Keep then notes.
	Domains      *domains.Registry
	campaignEnds map[string]*time.Time
}

func dryRunID(actor access.Actor, id string) pgtype.UUID {
	return pgtype.UUID{Bytes: digestOf(notesVersion, strconv.Itoa(int(actor.Workspace)), id), Valid: true}
}

// DryRun begins or resumes the workspace's dry run of that ID.
func (s *Service) DryRun(ctx context.Context, actor access.Actor, id string) (*DryRun, error) {
	if err := cmp.Or(actor.Need(access.Editor), problem.CheckText("dry_run_id", id, 255)); err != nil {
		return nil, err
	}
	run := &DryRun{service: s, id: dryRunID(actor, id), campaignEnds: map[string]*time.Time{}}
	ends, err := notesUnder[plannedCampaign](ctx, run, campaignNote)
	if err != nil {
		return nil, err
	}
	for _, c := range ends {
		run.campaignEnds[c.Name] = c.EndsAt
	}
	planned, err := notesUnder[domains.Planned](ctx, run, domainNote)
	if err != nil {
		return nil, err
	}
	run.Domains, err = s.domains.Trial(ctx, planned)
	run.service = &Service{
		db: s.db, domains: run.Domains, codes: s.codes, words: s.words, safety: s.safety, clicks: s.clicks,
		fleet: s.fleet, dryRun: run,
	}
	return run, err
}

// EndDryRun drops a run's notes.
func (s *Service) EndDryRun(ctx context.Context, actor access.Actor, id string) error {
	if err := actor.Need(access.Editor); err != nil {
		return err
	}
	_, err := s.db.Exec(ctx, `DELETE FROM dry_run_notes WHERE run = $1`, dryRunID(actor, id))
	return err
}

// Keep notes the writes that Domains has tried.
func (r *DryRun) Keep(ctx context.Context) error {
	notes := map[string][]byte{}
	for _, d := range r.Domains.Tried() {
		notes[domainNote+d.Domain.Name] = mustJSON(d)
	}
	return r.write(ctx, notes)
}

type plannedCampaign struct {
	Name   string
	EndsAt *time.Time
}

// KeepCampaign notes a campaign that the run would have made.
func (r *DryRun) KeepCampaign(ctx context.Context, name string, end *time.Time) error {
	return r.write(ctx, map[string][]byte{campaignNote + name: mustJSON(plannedCampaign{name, end})})
}

func reuseName(c *creation) string { return reuseNote + hex.EncodeToString(c.reuse[:]) }

// keepLinks notes the links that a group would have made, under each name by which a later row can meet them.
func (r *DryRun) keepLinks(ctx context.Context, all []*creation) error {
	if r == nil {
		return nil
	}
	notes := map[string][]byte{}
	for _, c := range all {
		switch {
		case c.result != c.link:
		case !c.generated:
			notes[linkNote+c.link.String()] = mustJSON(c.link)
		case c.reuse != digest{}:
			notes[reuseName(c)] = mustJSON(c.link)
		}
	}
	return r.write(ctx, notes)
}

func (r *DryRun) write(ctx context.Context, notes map[string][]byte) error {
	var names, bodies []string
	for name, body := range notes {
		names, bodies = append(names, name), append(bodies, string(body))
	}
	_, err := r.service.db.Exec(ctx, `
		INSERT INTO dry_run_notes (run, name, body) SELECT $1, * FROM unnest($2::text[], $3::text[])
		ON CONFLICT (run, name) DO UPDATE SET body = excluded.body`, r.id, names, bodies)
	return err
}

func notesUnder[T any](ctx context.Context, r *DryRun, prefix string) ([]T, error) {
	return postgres.Column[T](ctx, r.service.db, `SELECT body::json FROM dry_run_notes
		WHERE run = $1 AND name >= $2 AND name < $2 || chr(1114111)`, r.id, prefix)
}

// restore writes into tx the links of those notes that exist, and returns them by name.
func (r *DryRun) restore(ctx context.Context, tx pgx.Tx, names []string) (map[string]*Link, error) {
	var (
		name  string
		body  []byte
		links []*Link
		named = map[string]*Link{}
	)
	// The lateral join keeps to the index, whatever Postgres believes of a table that has just filled.
	rows, _ := tx.Query(ctx, `SELECT wanted, body FROM unnest($2::text[]) wanted,
		LATERAL (SELECT body FROM dry_run_notes WHERE run = $1 AND name = wanted LIMIT 1) n`, r.id, names)
	_, err := pgx.ForEachRow(rows, []any{&name, &body}, func() error {
		l := new(Link)
		links, named[name] = append(links, l), l
		return json.Unmarshal(body, l)
	})
	if err == nil && len(links) > 0 {
		_, err = tx.Exec(ctx, insertLinks+` ON CONFLICT DO NOTHING`, insertArguments(links)...)
	}
	return named, err
}

// restoreKeys puts back the run's links among the keys.
func (r *DryRun) restoreKeys(ctx context.Context, tx pgx.Tx, keys []linkkey.Key) error {
	if r == nil {
		return nil
	}
	_, err := r.restore(ctx, tx, column(keys, func(k linkkey.Key) string { return linkNote + k.String() }))
	return err
}

// restoreRivals puts back the run's links that hold a code or a claim which the group wants.
func (a *attempt) restoreRivals(ctx context.Context) error {
	if a.dryRun == nil {
		return nil
	}
	if err := a.dryRun.restoreKeys(ctx, a.tx, Keys(column(a.all, linkOf))); err != nil {
		return err
	}
	claimants, _ := a.claimants(reuseOf)
	holders, err := a.dryRun.restore(ctx, a.tx, column(claimants, reuseName))
	if err != nil || len(holders) == 0 {
		return err
	}
	var claims []*creation
	for _, c := range claimants {
		if l := holders[reuseName(c)]; l != nil {
			claims = append(claims, &creation{reuse: c.reuse, link: l})
		}
	}
	const claim = insertReuse + ` ON CONFLICT (digest) DO UPDATE SET code = excluded.code`
	_, err = a.tx.Exec(ctx, claim, reuseArguments(claims)...)
	return err
}
