package links

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/links/wordindex"
	"pipit/shared/linkkey"
)

func (l *Link) forIndex(withCode bool) wordindex.Entry {
	e := wordindex.Entry{
		Key: l.Key, WithCode: withCode, Workspace: l.Workspace, CreatedAt: l.CreatedAt,
		Title: l.Title, Campaign: l.Campaign, CreatedBy: l.CreatedBy, Tags: l.Tags,
	}
	if !l.Deleted {
		e.URLs = l.URLs()
	}
	return e
}

func sameLabels(a, b *Link) bool {
	return a.Deleted == b.Deleted && a.Campaign == b.Campaign && slices.Equal(a.Tags, b.Tags)
}

func sameWords(a, b *Link) bool {
	return sameLabels(a, b) && a.Title == b.Title && slices.Equal(a.URLs(), b.URLs())
}

func loadForIndex(ctx context.Context, tx pgx.Tx, keys []linkkey.Key) ([]wordindex.Entry, error) {
	from, args := matching(tx, keys)
	links, err := query(ctx, tx, from, args...)
	return column(links, func(l *Link) wordindex.Entry { return l.forIndex(false) }), err
}
