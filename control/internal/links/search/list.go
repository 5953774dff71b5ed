package search

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/destination"
	"pipit/control/internal/domains"
	"pipit/control/internal/links"
	"pipit/control/internal/links/wordindex"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

// RecentLinks is how many links a search reads one by one, matching anywhere in
// a word. Older ones it finds by the word index, which knows beginnings of words.
const RecentLinks = 10_000

var farFuture = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// Service is safe for concurrent use.
type Service struct {
	db      *postgres.DB
	domains *domains.Registry
	links   *links.Service
}

// New returns the service.
func New(db *postgres.DB, hosts *domains.Registry, all *links.Service) *Service {
	return &Service{db, hosts, all}
}

// List returns the workspace's links that pass a filter, newest first.
func (s *Service) List(
	ctx context.Context, actor access.Actor, f Filter, request page.Request,
) (list page.Of[links.View], err error) {
	before, err := page.Decode(request.Cursor, links.Position{At: farFuture})
	err = cmp.Or(err, problem.CheckText("cursor", before.Code, linkkey.MaxCodeRunes),
		problem.CheckRange("cursor", int64(before.Domain), 0, math.MaxInt32))
	if err != nil {
		return list, err
	}
	f.Campaign, err = s.links.CampaignNamed(ctx, actor, f.Campaign)
	if err != nil {
		return list, err
	}
	s = New(s.db.Reader(ctx), s.domains, s.links) // on the replica, if that has every write so far
	p, err := s.plan(ctx, actor, f)
	if err != nil {
		return list, err
	}
	p.indexed, p.all = p.indexed.Beyond("<", before), p.all.Beyond("<", before).And(`NOT l.deleted`)
	search := search{Service: s, plan: p, want: request.Limit + 1, terms: strings.Fields(wordindex.Fold(f.Q)),
		campaign: f.Campaign}
	if len(search.terms)+len(p.facets)+len(p.tag) == 0 {
		search.found, err = p.all.Links(ctx, s.db, links.NewestFirst, search.want)
	} else {
		err = search.run(ctx, strings.TrimSpace(f.Q))
	}
	if err != nil {
		return list, err
	}
	found := page.Cut(search.found, request.Limit, (*links.Link).Position)
	views, err := s.links.Views(ctx, found.Items)
	list = page.Whole(views)
	list.NextCursor = found.NextCursor
	return list, err
}

type search struct {
	*Service
	plan
	terms    []string
	campaign string
	want     int
	found    []*links.Link // newest first, up to want
}

func (s *search) run(ctx context.Context, q string) error {
	if err := s.byName(ctx, q); err != nil {
		return err
	}
	if err := s.byTerms(ctx); err != nil {
		return err
	}
	// A URL as it was typed may be stored as a browser writes it.
	if u, err := destination.Parse(q); err == nil && !strings.HasSuffix(u.Location, q) {
		s.terms = []string{wordindex.Fold(u.Location)}
		return s.byTerms(ctx)
	}
	return nil
}

// byTerms finds the links that have all the terms.
func (s *search) byTerms(ctx context.Context) error {
	boundary, err := s.indexed.Positions(ctx, s.db, links.NewestFirst+` LIMIT 1 OFFSET `+strconv.Itoa(RecentLinks))
	if err != nil {
		return err
	}
	// The database filters out most links. Case and encoding beyond ASCII are left to matches.
	where := s.all
	for _, term := range s.terms {
		wordindex.EachWord(term, func(word string) {
			if len(word) == utf8.RuneCountInString(word) && where.Len() < 30 {
				where = where.And(`(l.archive_id IS NOT NULL
					OR strpos(lower(concat_ws(' ', l.code, l.title, l.tags, l.url) COLLATE "C"), ?) > 0)`, word)
			}
		})
	}
	if len(boundary) == 0 {
		_, err := s.scan(ctx, where)
		return err
	}
	if done, err := s.scan(ctx, where.Beyond(">", boundary[0])); done || err != nil {
		return err
	}
	return s.byWords(ctx, where.Beyond("<=", boundary[0]), boundary[0].At)
}

// byName finds the links that q names outright: by short URL, code or external ID.
func (s *search) byName(ctx context.Context, q string) error {
	if q == "" {
		return nil
	}
	if u, err := destination.Parse(q); err == nil {
		l, err := links.Reached(ctx, s.db, s.domains, u)
		if err != nil {
			return err
		}
		if l != nil {
			named, err := s.all.And(`l.code = ? AND l.domain_id = ?`, l.Code, l.Domain).Links(ctx, s.db, "", 1)
			s.keep(named)
			if err != nil {
				return err
			}
		}
	}
	wanted := s.all.And(`(l.code, l.domain_id) IN (
		(SELECT code, domain_id FROM links WHERE code >= ? AND code < ? ORDER BY code LIMIT 200) UNION
		(SELECT code, domain_id FROM links WHERE external_id = ? LIMIT 1000))`, q, q+string(utf8.MaxRune), q)
	named, err := wanted.All(ctx, s.db)
	s.keep(named)
	return err
}

// scan reads the selected links in order, and reports whether nothing older can change the result.
func (s *search) scan(ctx context.Context, where links.Selection) (done bool, err error) {
	from, size := where, s.want
	for {
		some, err := from.Links(ctx, s.db, links.NewestFirst, size)
		if err != nil || len(some) == 0 {
			return false, err
		}
		last, read := some[len(some)-1].Position(), len(some)
		s.keep(slices.DeleteFunc(some, s.misses))
		done = len(s.found) == s.want && s.found[s.want-1].Position().Compare(last) >= 0
		if done || read < size {
			return done, nil
		}
		from, size = where.Beyond("<", last), min(4*size, 2000)
	}
}

// byWords reads the blocks that have all the words, newest first, until none of the rest can be newer than what it has.
func (s *search) byWords(ctx context.Context, where links.Selection, newest time.Time) error {
	type block struct {
		ID     int64
		Newest time.Time
		Keys   []byte
	}
	words := wordindex.Query(s.workspace, s.facets, s.terms, s.tag, s.campaign)
	after, size := block{Newest: farFuture}, 64
	for words != "" {
		rows, _ := s.db.Query(ctx, `
			SELECT id, newest, keys FROM link_words WHERE id = ANY(ARRAY(
				SELECT id FROM link_words WHERE words @@ $1::text::tsquery AND oldest <= $2 AND (newest, id) < ($3, $4)
				ORDER BY newest DESC, id DESC LIMIT $5))
			ORDER BY newest DESC, id DESC`, words, newest, after.Newest, after.ID, size)
		blocks, err := pgx.CollectRows(rows, pgx.RowToStructByPos[block])
		if err != nil {
			return err
		}
		for some := range slices.Chunk(blocks, 8) {
			if len(s.found) == s.want && s.found[s.want-1].CreatedAt.After(some[0].Newest) {
				return nil
			}
			var keys []linkkey.Key
			for _, b := range some {
				own, err := wire.DecodeKeys(b.Keys)
				keys = append(keys, own...)
				if err != nil {
					return err
				}
			}
			candidates, err := where.Among(ctx, s.db, keys)
			s.keep(slices.DeleteFunc(candidates, s.misses))
			if err != nil {
				return err
			}
		}
		if len(blocks) < size {
			break
		}
		after, size = blocks[size-1], min(4*size, 4096)
	}
	return nil
}

func (s *search) keep(more []*links.Link) {
	s.found = append(s.found, more...)
	slices.SortFunc(s.found, func(a, b *links.Link) int { return b.Position().Compare(a.Position()) })
	s.found = slices.CompactFunc(s.found, func(a, b *links.Link) bool { return a.Key == b.Key })
	s.found = s.found[:min(len(s.found), s.want)]
}

func (s *search) misses(l *links.Link) bool {
	texts := append([]string{l.Code, l.Title, l.URL, wordindex.Readable(l.URL)}, l.Tags...)
	if typed := wordindex.International(l.URL); typed != l.URL {
		texts = append(texts, typed, wordindex.Readable(typed))
	}
	text := wordindex.Fold(strings.Join(texts, " "))
	return slices.ContainsFunc(s.terms, func(term string) bool { return !strings.Contains(text, term) })
}
