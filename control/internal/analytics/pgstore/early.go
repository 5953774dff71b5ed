package pgstore

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"pipit/control/internal/analytics"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

// EarlyVisits is how many of a link's visits are early clicks. Stored rows depend on it, so it may only grow.
const EarlyVisits = 8

const (
	// firstSecond is the start of 2020. Seconds from there fit an integer until 2088.
	firstSecond = 1577836800
	// earlyAt is an early click's moment.
	earlyAt = `((second + 1577836800::bigint) * 1000 + milli)`
	// earlyID orders those of one millisecond.
	earlyID = `(hashtextextended(code, domain_id * 256::bigint + nth) & 9223372036854775807)`
	// earlyCounts is what one adds to clicks and to bots.
	earlyCounts = `(visitor <> 0)::integer::bigint AS clicks, (visitor = 0)::integer::bigint AS bots`
)

func secondOf(at int64) int64 { return at/1000 - firstSecond }

// shortVisitor keeps the half of a hash that decides its place in a sketch, for all but one in 131,072.
func shortVisitor(hash uint64) int32 { return int32(max(hash>>32, 1)) }

// earlyRecord is the click of a row, without its traits.
func earlyRecord(at int64, visitor int32, why analytics.Suspicion) analytics.Record {
	return analytics.Record{At: at, Visitor: uint64(uint32(visitor)) << 32, Bot: visitor == 0, Suspicion: why}
}

// place is where a visit stands among its link's.
type place struct {
	key linkkey.Key
	nth int16
}

// earlyVisit is a run of one click, with the place that it is to take.
type earlyVisit struct {
	analytics.Run
	nth int16
}

// keepEarly stores the visits that are among their links' first, and returns the rest.
func keepEarly(ctx context.Context, tx pgx.Tx, in *analytics.Intake) (later []*analytics.Run, err error) {
	// Another round is for those whose places a rival took.
	for pending := in.Runs; len(pending) > 0; {
		next, err := nextPlaces(ctx, tx, pending)
		if err != nil {
			return nil, err
		}
		var visits []earlyVisit
		for _, r := range pending {
			rest := *r
			for !r.Expired && len(rest.Clicks) > 0 && next[r.Link] < EarlyVisits {
				visit := earlyVisit{rest, next[r.Link]}
				visit.Clicks, rest.Clicks = rest.Clicks[:1], rest.Clicks[1:]
				visits = append(visits, visit)
				next[r.Link]++
			}
			if len(rest.Clicks) > 0 {
				later = append(later, new(rest))
			}
		}
		pending, err = insertEarly(ctx, tx, in.Dictionary, visits)
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(later, func(a, b *analytics.Run) int {
		return cmp.Or(linkkey.Compare(a.Link.Key, b.Link.Key), cmp.Compare(a.Start(), b.Start()))
	})
	return later, nil
}

// nextPlaces returns the first free place of each link of the runs.
func nextPlaces(ctx context.Context, tx pgx.Tx, runs []*analytics.Run) (map[*analytics.ClickedLink]int16, error) {
	var links []*analytics.ClickedLink
	var keys []linkkey.Key
	for i, r := range runs {
		if i == 0 || r.Link != runs[i-1].Link {
			links, keys = append(links, r.Link), append(keys, r.Link.Key)
		}
	}
	last := `ORDER BY nth DESC LIMIT 1`
	if dialect := postgres.DialectOf(tx); dialect.Sharded {
		last = dialect.Prune("code", "$1")
	}
	codes, domains := linkkey.Columns(keys)
	rows, _ := tx.Query(ctx, `
		SELECT k.n, e.nth FROM unnest($1::text[], $2::integer[]) WITH ORDINALITY AS k(code, domain_id, n),
		LATERAL (SELECT nth FROM early_clicks WHERE code = k.code AND domain_id = k.domain_id `+last+`) e`,
		codes, domains)
	next := make(map[*analytics.ClickedLink]int16, len(links))
	var n int64
	var nth int16
	_, err := pgx.ForEachRow(rows, []any{&n, &nth}, func() error {
		next[links[n-1]] = max(next[links[n-1]], nth+1)
		return nil
	})
	return next, err
}

// insertEarly returns the visits whose places were taken. They come in the order of the key, against deadlocks.
func insertEarly(
	ctx context.Context, tx pgx.Tx, d *analytics.Dictionary, visits []earlyVisit,
) (lost []*analytics.Run, err error) {
	n := len(visits)
	if n == 0 {
		return nil, nil
	}
	var (
		links, codes, ids             = make([]*analytics.ClickedLink, n), make([]string, n), make([]*string, n)
		domains, workspaces, visitors = make([]int32, n), make([]int32, n), make([]int32, n)
		nths, millis, suspicions      = make([]int16, n), make([]int16, n), make([]int16, n)
		seconds, traits               = make([]int32, n), make([][]byte, n)
	)
	for i, v := range visits {
		c := &v.Clicks[0]
		links[i], codes[i], ids[i] = v.Link, v.Link.Key.Code, v.Link.ExternalID
		domains[i], workspaces[i], nths[i] = int32(v.Link.Key.Domain), v.Link.Workspace, v.nth
		seconds[i], millis[i] = int32(secondOf(c.At)), int16(c.At%1000)
		suspicions[i], traits[i] = int16(c.Suspicion), encodeTraits(d, c)
		if !c.Bot {
			visitors[i] = shortVisitor(c.Visitor)
		}
	}
	labels, err := numberLabels(ctx, tx, links)
	if err != nil {
		return nil, err
	}
	rows, _ := tx.Query(ctx, `
		INSERT INTO early_clicks
			(code, domain_id, nth, workspace_id, labels, external_id, second, milli, visitor, suspicion, traits)
		SELECT * FROM unnest($1::text[], $2::integer[], $3::smallint[], $4::integer[], $5::integer[], $6::text[],
			$7::integer[], $8::smallint[], $9::integer[], $10::smallint[], $11::bytea[])
		ON CONFLICT (code, domain_id, nth) DO NOTHING RETURNING code, domain_id, nth`,
		codes, domains, nths, workspaces, labels, ids, seconds, millis, visitors, suspicions, traits)
	won := make(map[place]bool, n)
	var p place
	_, err = pgx.ForEachRow(rows, []any{&p.key.Code, &p.key.Domain, &p.nth}, func() error {
		won[p] = true
		return nil
	})
	for i, v := range visits {
		if !won[place{v.Link.Key, v.nth}] {
			lost = append(lost, &visits[i].Run)
		}
	}
	return lost, err
}

// returningEarly ends a statement on early_clicks, as e, for collectEarly.
const returningEarly = ` RETURNING e.code, e.domain_id, e.labels, e.external_id, e.visitor, e.suspicion, e.traits, ` +
	earlyAt

// collectEarly runs such a statement, and returns each row as a run.
func collectEarly(ctx context.Context, tx pgx.Tx, sql string, args ...any) (*analytics.Intake, error) {
	in := &analytics.Intake{Dictionary: new(analytics.Dictionary)}
	var ids []int32
	rows, _ := tx.Query(ctx, sql, args...)
	var (
		link        analytics.ClickedLink
		id, visitor int32
		why         analytics.Suspicion
		traits      pgtype.DriverBytes
		at          int64
	)
	columns := []any{&link.Key.Code, &link.Key.Domain, &id, &link.ExternalID, &visitor, &why, &traits, &at}
	_, err := pgx.ForEachRow(rows, columns, func() error {
		c := earlyRecord(at, visitor, why)
		if err := decodeTraits(traits, in.Dictionary, &c); err != nil {
			return analytics.Unreadable("click of "+link.Key.String(), err)
		}
		in.Runs, ids = append(in.Runs, &analytics.Run{Link: new(link), Clicks: []analytics.Record{c}}), append(ids, id)
		return nil
	})
	if err != nil {
		return nil, err
	}
	labels, err := readLabels(ctx, tx, ids)
	for i, r := range in.Runs {
		l := labels[ids[i]]
		r.Link.Workspace, r.Link.Campaign, r.Link.Tags = l.Workspace, l.Campaign, l.Tags
	}
	return in, err
}

// TakeEarly deletes the early clicks of some links from a code on, about limit in all, and returns them with the
// code to go on from. It returns no runs when none are left.
func TakeEarly(
	ctx context.Context, tx pgx.Tx, from string, limit int,
) (in *analytics.Intake, next string, err error) {
	err = tx.QueryRow(ctx, `SELECT coalesce(max(code), '') FROM (
		SELECT code FROM early_clicks WHERE code >= $1 ORDER BY code LIMIT $2) e`, from, limit).Scan(&next)
	if err != nil {
		return nil, "", err
	}
	in, err = collectEarly(ctx, tx, `DELETE FROM early_clicks e WHERE code BETWEEN $1 AND $2`+returningEarly,
		from, next)
	return in, next, err
}
