package analytics

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/analytics/period"
	"pipit/control/internal/links/linkdb"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

// Imported counts have no time and no dimensions, so they stay in Postgres whichever store has the clicks.
// Like clicks, they belong to the campaign and tags that their link had when they arrived.

// Imported is what links counted elsewhere.
type Imported struct{ Clicks, Bots, Gone int64 }

// ImportedLink is a new link that brings counts.
type ImportedLink struct {
	Key       linkkey.Key
	Workspace int32
	Campaign  string
	Tags      []string // without repeats
	Imported
}

// QueueImported adds the statement that files the counts to the batch of the transaction that makes the links.
func QueueImported(ctx context.Context, tx pgx.Tx, batch *pgx.Batch, imported []ImportedLink) error {
	if len(imported) == 0 {
		return nil
	}
	links := make([]*ClickedLink, len(imported))
	for i, l := range imported {
		labels := linkdb.Labels{Workspace: l.Workspace, Campaign: &l.Campaign, Tags: l.Tags}
		links[i] = &ClickedLink{Key: l.Key, Labels: labels}
	}
	if err := labelCampaigns(ctx, tx, links); err != nil {
		return err
	}
	var (
		keys                    []linkkey.Key
		scopes, campaigns, tags []string
		clicks, bots, gone      []int64
	)
	for i, link := range links {
		counts := imported[i].Imported
		for _, scope := range link.Groups() {
			keys, scopes = append(keys, link.Key), append(scopes, scope.RollupName())
			campaigns, tags = append(campaigns, *link.Campaign), append(tags, strings.Join(link.Tags, "\n"))
			clicks, bots, gone = append(clicks, counts.Clicks), append(bots, counts.Bots), append(gone, counts.Gone)
		}
	}
	codes, domains := linkkey.Columns(keys)
	batch.Queue(`
		INSERT INTO imported_links (scope, clicks, bots, gone, code, domain_id, campaign, tags)
		SELECT scope, clicks, bots, gone, code, domain_id, nullif(campaign, ''), string_to_array(tags, chr(10))
		FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::bigint[], $5::text[], $6::integer[],
			$7::text[], $8::text[]) AS r(scope, clicks, bots, gone, code, domain_id, campaign, tags)`,
		scopes, clicks, bots, gone, codes, domains, campaigns, tags)
	// In order, so that two imports cannot deadlock.
	batch.Queue(`
		INSERT INTO imported_totals AS t (scope, clicks, bots, gone)
		SELECT scope, sum(clicks), sum(bots), sum(gone)
		FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::bigint[]) AS r(scope, clicks, bots, gone)
		GROUP BY scope ORDER BY scope
		ON CONFLICT (scope) DO UPDATE
		SET clicks = t.clicks + excluded.clicks, bots = t.bots + excluded.bots, gone = t.gone + excluded.gone`,
		scopes, clicks, bots, gone)
	return nil
}

// AllTime reports a query with no range and no filter, the only kind that imported counts can be part of.
func (query Query) AllTime() bool {
	filtered := cmp.Or(slices.Collect(maps.Values(query.Filters))...) != ""
	return query.From.IsZero() && query.To.IsZero() && !filtered
}

// ofImported is the scope's condition on imported_links, with its values.
func (s Scope) ofImported() (string, pgx.NamedArgs) {
	where, args := ` WHERE scope = @scope`+s.Labels(), s.Args(period.Range{})
	if s.Link != nil {
		where += `AND code = @code AND domain_id = @link_domain `
		s.Link = nil
	}
	args["scope"] = s.RollupName()
	return where, args
}

// Imported returns the sums of a scope that is no single link. Only a combined one reads its links' rows.
func (s *Service) Imported(ctx context.Context, scope Scope) (sum Imported, err error) {
	where, args := scope.ofImported()
	source := `imported_totals WHERE scope = @scope`
	if scope.Combined() {
		source = `imported_links` + where
	}
	const sums = `SELECT coalesce(sum(clicks), 0), coalesce(sum(bots), 0), coalesce(sum(gone), 0) FROM `
	err = s.db.QueryRow(ctx, sums+source, args).Scan(&sum.Clicks, &sum.Bots, &sum.Gone)
	return sum, err
}

// TopWithImported is Top, with imported counts where the query is for all time. It ranks the links
// that are among the first MaxTop by their counted clicks or by their imported ones.
func (s *Service) TopWithImported(ctx context.Context, query Query, limit int) ([]TopLink, error) {
	if !query.AllTime() || limit < 1 || limit > MaxTop {
		return s.Top(ctx, query, limit)
	}
	where, args := query.ofImported()
	args["most"] = MaxTop
	imported, err := s.importedLinks(ctx, `imported_links`+where+`AND clicks + bots > 0
		ORDER BY clicks DESC, bots DESC, code, domain_id LIMIT @most`, args)
	if err != nil {
		return nil, err
	}
	if len(imported) == 0 {
		return s.Top(ctx, query, limit)
	}
	counted, err := s.Top(ctx, query, MaxTop)
	if err != nil {
		return nil, err
	}
	// A full list may have left out counts of the links in the other.
	if len(imported) == MaxTop {
		args["codes"], args["domains"] = linkkey.Columns(missingFrom(imported, counted))
		more, err := s.importedLinks(ctx, `unnest(@codes::text[], @domains::integer[]) AS k(c, d), LATERAL (
			SELECT * FROM imported_links`+where+`AND code = k.c AND domain_id = k.d`+
			postgres.DialectOf(s.db).Narrow("code", "@codes")+`) i`, args)
		if err != nil {
			return nil, err
		}
		imported = append(imported, more...)
	}
	if len(counted) == MaxTop {
		keys, last := missingFrom(counted, imported), counted[MaxTop-1]
		totals, err := s.Totals(ctx, keys)
		if err != nil {
			return nil, err
		}
		for i, total := range totals {
			// Clicks beyond those of the list's last link were counted under another campaign or tag.
			counted = append(counted, TopLink{keys[i], min(total.Clicks, last.Clicks), total.Bots})
		}
	}
	top := addUp(append(counted, imported...))
	return top[:min(len(top), limit)], nil
}

func (s *Service) importedLinks(ctx context.Context, source string, args pgx.NamedArgs) ([]TopLink, error) {
	rows, _ := s.db.Query(ctx, `SELECT code, domain_id, clicks, bots FROM `+source, args)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (link TopLink, err error) {
		err = row.Scan(&link.Key.Code, &link.Key.Domain, &link.Clicks, &link.Bots)
		return link, err
	})
}

// missingFrom returns the keys of the others that a list lacks.
func missingFrom(list, others []TopLink) []linkkey.Key {
	missing := map[linkkey.Key]bool{}
	for _, link := range others {
		missing[link.Key] = true
	}
	for _, link := range list {
		delete(missing, link.Key)
	}
	return slices.Collect(maps.Keys(missing))
}

// addUp ranks links by the sums of their entries.
func addUp(entries []TopLink) []TopLink {
	sums := map[linkkey.Key]TopLink{}
	for _, e := range entries {
		sums[e.Key] = TopLink{e.Key, sums[e.Key].Clicks + e.Clicks, sums[e.Key].Bots + e.Bots}
	}
	return slices.SortedFunc(maps.Values(sums), CompareTop)
}

// CompareTop is the order of top links.
func CompareTop(a, b TopLink) int {
	return cmp.Or(cmp.Compare(b.Clicks, a.Clicks), cmp.Compare(b.Bots, a.Bots), linkkey.Compare(a.Key, b.Key))
}
