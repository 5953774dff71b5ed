package pgstore

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/analytics"
	"pipit/control/internal/links/linkdb"
)

type labelDigest = [16]byte

func digestOf(link *analytics.ClickedLink) labelDigest {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d\x00%s\x00%s",
		link.Workspace, analytics.OrEmpty(link.Campaign), strings.Join(link.Tags, "\x00")))
	return labelDigest(sum[:])
}

// numberLabels returns the ID in click_labels of each link's campaign and tags, and adds those that are new.
func numberLabels(ctx context.Context, tx pgx.Tx, links []*analytics.ClickedLink) ([]int32, error) {
	digests := make([]labelDigest, len(links))
	missing := map[labelDigest]*analytics.ClickedLink{}
	for i, link := range links {
		digests[i] = digestOf(link)
		missing[digests[i]] = link
	}
	found := make(map[labelDigest]int32, len(missing))
	for {
		rows, _ := tx.Query(ctx, `SELECT digest, id FROM click_labels WHERE digest = ANY ($1)`,
			slices.Collect(maps.Keys(missing)))
		var digest labelDigest
		var id int32
		_, err := pgx.ForEachRow(rows, []any{&digest, &id}, func() error {
			found[digest] = id
			delete(missing, digest)
			return nil
		})
		if err != nil {
			return nil, err
		}
		if len(missing) == 0 {
			break
		}
		if err := addLabels(ctx, tx, missing); err != nil {
			return nil, err
		}
	}
	ids := make([]int32, len(links))
	for i, digest := range digests {
		ids[i] = found[digest]
	}
	return ids, nil
}

func addLabels(ctx context.Context, tx pgx.Tx, links map[labelDigest]*analytics.ClickedLink) error {
	var digests []labelDigest
	var workspaces []int32
	var campaigns, tags []*string
	for digest, link := range links {
		digests, workspaces = append(digests, digest), append(workspaces, link.Workspace)
		campaigns, tags = append(campaigns, link.Campaign), append(tags, link.TagsLiteral)
	}
	// In order, so that two transactions cannot deadlock.
	_, err := tx.Exec(ctx, `
		INSERT INTO click_labels (digest, workspace_id, campaign, tags)
		SELECT digest, workspace_id, campaign, tags::text[]
		FROM unnest($1::uuid[], $2::integer[], $3::text[], $4::text[]) AS l(digest, workspace_id, campaign, tags)
		ORDER BY digest ON CONFLICT (digest) DO NOTHING`, digests, workspaces, campaigns, tags)
	return err
}

// readLabels returns what some IDs stand for.
func readLabels(ctx context.Context, tx pgx.Tx, ids []int32) (map[int32]linkdb.Labels, error) {
	rows, _ := tx.Query(ctx, `SELECT id, workspace_id, campaign, tags FROM click_labels WHERE id = ANY ($1)`, ids)
	all := map[int32]linkdb.Labels{}
	var id int32
	var l linkdb.Labels
	_, err := pgx.ForEachRow(rows, []any{&id, &l.Workspace, &l.Campaign, &l.Tags}, func() error {
		slices.Sort(l.Tags)
		l.Tags = slices.Compact(l.Tags)
		all[id], l = l, linkdb.Labels{}
		return nil
	})
	return all, err
}

// labelsOf lists the IDs that have the scope's campaign and tag.
func labelsOf(ctx context.Context, tx pgx.Tx, scope analytics.Scope) (ids []int32, err error) {
	scope.Link, scope.Domain = nil, 0
	err = tx.QueryRow(ctx, `SELECT ARRAY(SELECT id FROM click_labels WHERE`+scope.Where()+`)`, scope.Args(noTime)).
		Scan(&ids)
	return ids, err
}
