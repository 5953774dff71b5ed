package archive

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/analytics"
	"pipit/control/internal/links"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

// Config holds the flags of the clean-up jobs.
type Config struct {
	ArchiveAfter     time.Duration `default:"4320h" help:"Move a link's body to cold storage when it has had no click or edit for this long. 0 turns it off."`
	ExpiredRetention time.Duration `default:"8760h" help:"Reduce a link to a tombstone when it has been expired for this long. 0 turns it off."`
}

// Validate names the flag that is out of range.
func (c Config) Validate() error {
	if c.ArchiveAfter < 0 || c.ExpiredRetention < 0 {
		return errors.New("--archive-after and --expired-retention: cannot be negative")
	}
	return nil
}

// Service is safe for concurrent use.
type Service struct {
	db     *postgres.DB
	links  *links.Service
	clicks *analytics.Service
}

// New returns the service.
func New(db *postgres.DB, all *links.Service, clicks *analytics.Service) *Service {
	return &Service{db, all, clicks}
}

// blockBytes closes a block, since reading one link unpacks all of it.
const blockBytes = 32 << 10

// Store moves the bodies of links to cold storage, unless they have changed since they were read.
// Edges need not hear of it: the links answer as before.
func (s *Service) Store(ctx context.Context, cold []*links.Link) error {
	for len(cold) > 0 {
		var bodies []links.Body
		for size := 0; len(bodies) < len(cold) && size < blockBytes; {
			b := cold[len(bodies)].Body()
			bodies, size = append(bodies, b), size+len(b.Key.Code)+len(b.URL)+len(b.Title)+len(b.Options)
		}
		moved := slices.Clone(cold[:len(bodies)])
		slices.SortFunc(moved, func(a, b *links.Link) int { return linkkey.Compare(a.Key, b.Key) })
		codes, domains := linkkey.Columns(links.Keys(moved))
		versions := make([]int32, len(moved))
		for i, l := range moved {
			versions[i] = int32(l.Version)
		}
		if err := s.move(ctx, codes, domains, versions, links.PackBlock(bodies)); err != nil {
			return err
		}
		cold = cold[len(bodies):]
	}
	return nil
}

func (s *Service) move(ctx context.Context, codes []string, domains []uint32, versions []int32, block []byte) error {
	return s.db.Tx(ctx, func(tx pgx.Tx) error {
		id, err := postgres.Value[int64](ctx, tx, `INSERT INTO link_archive (block) VALUES ($1) RETURNING id`, block)
		if err != nil {
			return err
		}
		moved, err := tx.Exec(ctx, `
			UPDATE links l SET url = NULL, title = NULL, options = NULL, archive_id = $4
			FROM unnest($1::text[], $2::integer[], $3::integer[]) AS k(code, domain_id, version)
			WHERE l.code = k.code AND l.domain_id = k.domain_id AND l.version = k.version
				AND (l.archive_id > 0) IS NOT TRUE`, codes, domains, versions, id)
		if err != nil || int(moved.RowsAffected()) == len(codes) {
			return err
		}
		return links.SweepBlock(ctx, tx, id)
	})
}
