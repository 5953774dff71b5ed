package links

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
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
	"pipit/shared/wire"
)

// recentLinks is how many links a search reads one by one, matching anywhere in
// a word. Older ones it finds by the word index, which knows beginnings of words.
const recentLinks = 10_000

// List returns the workspace's links that pass a filter, newest first.
func (s *Service) List(ctx context.Context, actor access.Actor, f Filter, request page.Request) (list page.Of[View], err error) {
	before, err := page.Decode(request.Cursor, Place{At: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)})
	if err = cmp.Or(err, problem.CheckText("cursor", before.Code, linkkey.MaxCodeRunes), inRange("cursor", int64(before.Domain), 0, math.MaxInt32)); err != nil {
		return list, err
	}
	s = s.reading(ctx)
	p, err := s.plan(ctx, actor, f)
	if err != nil {
		return list, err
	}
	p.indexed, p.all = p.indexed.beyond("<", before), p.all.beyond("<", before).and(`NOT l.deleted`)
	search := search{Service: s, plan: p, want: request.Limit + 1, terms: strings.Fields(fold(f.Q)), campaign: f.Campaign}
	if len(search.terms)+len(p.facets) == 0 {
		search.found, err = s.selected(ctx, p.all, newestFirst, search.want)
	} else {
		err = search.run(ctx, strings.TrimSpace(f.Q))
	}
	if err != nil {
		return list, err
	}
	found := page.Cut(search.found, request.Limit, (*Link).Place)
	views, err := s.Views(ctx, found.Items)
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
	found    []*Link // newest first, up to want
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
		s.terms = []string{fold(u.Location)}
		return s.byTerms(ctx)
	}
	return nil
}

// byTerms finds the links that have all the terms.
func (s *search) byTerms(ctx context.Context) error {
	edge, err := s.places(ctx, s.indexed, newestFirst+` LIMIT 1 OFFSET `+strconv.Itoa(recentLinks))
	if err != nil {
		return err
	}
	// The database sifts out most links. Case and encoding beyond ASCII are left to matches.
	where := s.all
	for _, term := range s.terms {
		eachWord(term, func(word string) {
			if len(word) == utf8.RuneCountInString(word) && len(where.args) < 30 {
				where = where.and(`(l.archive_id IS NOT NULL OR strpos(lower(concat_ws(' ', l.code, l.title, l.tags, l.url) COLLATE "C"), ?) > 0)`, word)
			}
		})
	}
	if len(edge) == 0 {
		_, err := s.scan(ctx, where)
		return err
	}
	if done, err := s.scan(ctx, where.beyond(">", edge[0])); done || err != nil {
		return err
	}
	return s.byWords(ctx, where.beyond("<=", edge[0]), edge[0].At)
}

// byName finds the links that q names outright: by short URL, code or external ID.
func (s *search) byName(ctx context.Context, q string) error {
	if q == "" {
		return nil
	}
	if u, err := destination.Parse(q); err == nil {
		l, err := s.reached(ctx, s.DB, u)
		if err != nil {
			return err
		}
		if l != nil {
			named, err := s.selected(ctx, s.all.and(`l.code = ? AND l.domain_id = ?`, l.Code, l.Domain), "", 1)
			if s.keep(named); err != nil {
				return err
			}
		}
	}
	wanted := s.all.and(`(l.code, l.domain_id) IN (
		(SELECT code, domain_id FROM links WHERE code >= ? AND code < ? ORDER BY code LIMIT 200) UNION
		(SELECT code, domain_id FROM links WHERE external_id = ? LIMIT 1000))`, q, q+string(utf8.MaxRune), q)
	named, err := query(ctx, s.DB, ` FROM links l`+wanted.sql, wanted.arguments()...)
	s.keep(named)
	return err
}

// scan reads the selected links in order, and reports whether nothing older can change the result.
func (s *search) scan(ctx context.Context, where selection) (done bool, err error) {
	for from, size := where, s.want; ; size = min(4*size, 2000) {
		links, err := s.selected(ctx, from, newestFirst, size)
		if err != nil || len(links) == 0 {
			return false, err
		}
		last, read := links[len(links)-1].Place(), len(links)
		s.keep(slices.DeleteFunc(links, s.misses))
		if done = len(s.found) == s.want && s.found[s.want-1].Place().compare(last) >= 0; done || read < size {
			return done, nil
		}
		from = where.beyond("<", last)
	}
}

// byWords reads the blocks that have all the words, newest first, until none of the rest can be newer than what it has.
func (s *search) byWords(ctx context.Context, where selection, newest time.Time) error {
	type block struct {
		ID     int64
		Newest time.Time
		Keys   []byte
	}
	words := s.wordQuery()
	for after, size := (block{Newest: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}), 64; words != ""; size = min(4*size, 4096) {
		rows, _ := s.DB.Query(ctx, `
			SELECT id, newest, keys FROM link_words WHERE id = ANY(ARRAY(
				SELECT id FROM link_words WHERE words @@ $1::text::tsquery AND oldest <= $2 AND (newest, id) < ($3, $4) ORDER BY newest DESC, id DESC LIMIT $5))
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
				if keys = append(keys, own...); err != nil {
					return err
				}
			}
			codes, domains := linkkey.Columns(keys)
			codesAt, domainsAt := "$"+strconv.Itoa(len(where.args)+1), "$"+strconv.Itoa(len(where.args)+2)
			links, err := query(ctx, s.DB, ` FROM unnest(`+codesAt+`::text[], `+domainsAt+`::integer[]) AS k(code, domain_id),
				LATERAL (SELECT * FROM links WHERE code = k.code AND domain_id = k.domain_id`+postgres.DialectOf(s.DB).Narrow("code", codesAt)+`) l`+where.sql,
				append(where.arguments(), codes, domains)...)
			if s.keep(slices.DeleteFunc(links, s.misses)); err != nil {
				return err
			}
		}
		if len(blocks) < size {
			break
		}
		after = blocks[size-1]
	}
	return nil
}

func (s *search) wordQuery() string {
	var parts []string
	exact := func(word string) string { return "'" + lexeme(s.workspace, word) + "'" }
	for _, f := range s.facets {
		parts = append(parts, exact(f))
	}
	for _, term := range s.terms {
		var words []string
		eachIndexWord(readable(term), func(word string) { words = append(words, word) })
		for i, word := range words {
			part, letters := exact(word), utf8.RuneCountInString(word)
			// Only a term's last word can be cut short. One or two letters would begin too many.
			if i == len(words)-1 && letters > 2 {
				part += ":*"
			}
			if letters < len(word) {
				part = "(" + part + " | " + exact(punycodeWord) + ")"
			}
			parts = append(parts, part)
		}
	}
	if len(parts) > 0 && s.campaign != "" {
		parts = append(parts, exact(facet("campaign", s.campaign)))
	}
	return strings.Join(parts, " & ")
}

func (s *search) misses(l *Link) bool {
	texts := append([]string{l.Code, l.Title, l.URL, readable(l.URL)}, l.Tags...)
	if typed := international(l.URL); typed != l.URL {
		texts = append(texts, typed, readable(typed))
	}
	text := fold(strings.Join(texts, " "))
	return slices.ContainsFunc(s.terms, func(term string) bool { return !strings.Contains(text, term) })
}

func (s *search) keep(links []*Link) {
	s.found = append(s.found, links...)
	slices.SortFunc(s.found, func(a, b *Link) int { return b.Place().compare(a.Place()) })
	s.found = slices.CompactFunc(s.found, func(a, b *Link) bool { return a.Key == b.Key })
	s.found = s.found[:min(len(s.found), s.want)]
}
