package webhooks

import (
	"context"

	"pipit/control/internal/feed"
	"pipit/control/internal/links"
	"pipit/control/internal/links/linkdb"
	"pipit/control/internal/postgres"
	"pipit/shared/wire"
)

// history has the versions that edits replaced, each with its click limit.
type history map[wire.Change]int64

func readHistory(ctx context.Context, db *postgres.DB, entries []feed.Entry) (history, error) {
	var codes []string
	var versions []uint32
	for _, entry := range entries {
		for _, change := range entry.Links {
			if change.Version > 1 {
				codes, versions = append(codes, change.Key.Code), append(versions, change.Version-1, change.Version)
			}
		}
	}
	return linkdb.ReplacedLimits(ctx, db, codes, versions)
}

// kindOf says what brought a link to a version, which the feed does not. l may be newer than that.
// A version that no edit made comes from the last click, a block, a release or an invalidation.
func (h history) kindOf(change wire.Change, l *links.Link) string {
	_, edited := h[wire.Change{Key: change.Key, Version: change.Version - 1}]
	limit, replaced := h[change]
	if !replaced {
		limit = l.MaxClicks
	}
	usedUp := limit > 0 && l.Spent >= limit
	switch latest := l.Version == change.Version; {
	case change.Version == 1:
		return LinkCreated
	case l.Deleted && latest:
		return LinkDeleted
	case edited || l.Deleted:
		return LinkChanged
	case l.Blocked != "" && (latest || !usedUp):
		return LinkBlocked
	case usedUp:
		return LinkUsedUp
	}
	return LinkChanged
}
