package search

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"pipit/control/internal/destination"
	"pipit/control/internal/links"
	"pipit/control/internal/links/wordindex"
	"pipit/control/internal/postgres"
	"pipit/shared/linkkey"
)

// readings returns the lists of terms that q can mean. A URL as it was typed may be stored as a browser writes it.
func readings(q string) [][]string {
	all := [][]string{strings.Fields(wordindex.Fold(q))}
	if u, err := destination.Parse(q); err == nil && !strings.HasSuffix(u.Location, q) {
		all = append(all, []string{wordindex.Fold(u.Location)})
	}
	return all
}

func hasTerms(l *links.Link, terms []string) bool {
	if len(terms) == 0 {
		return true
	}
	texts := append([]string{l.Code, l.Title}, l.Tags...)
	for _, url := range l.URLs() {
		texts = append(texts, url, wordindex.Readable(url))
		if typed := wordindex.International(url); typed != url {
			texts = append(texts, typed, wordindex.Readable(typed))
		}
	}
	text := wordindex.Fold(strings.Join(texts, " "))
	return !slices.ContainsFunc(terms, func(term string) bool { return !strings.Contains(text, term) })
}

// mayHaveTerms has the database drop most links that lack a term. Case and encoding beyond ASCII are left to hasTerms,
// and so are archived links, and those whose template has the word or has not been seen yet.
func mayHaveTerms(where links.Selection, terms []string, templates map[int64]string) links.Selection {
	const maxWords = 8
	var words []string
	for _, term := range terms {
		wordindex.EachWord(term, func(word string) {
			if len(word) == utf8.RuneCountInString(word) && !slices.Contains(words, word) {
				words = append(words, word)
			}
		})
	}
	// A long URL differs from its neighbours at its end.
	for _, word := range slices.Backward(words[max(0, len(words)-maxWords):]) {
		lacking := []int64{0}
		for id, pattern := range templates {
			if !strings.Contains(pattern, word) {
				lacking = append(lacking, id)
			}
		}
		where = where.And(`(coalesce(l.archive_id, 0) <> ALL(?::bigint[]) OR strpos(lower(
			concat_ws(' ', l.code, l.title, l.tags, l.url, l.external_id, l.options) COLLATE "C"), ?) > 0)`,
			lacking, word)
	}
	return where
}

// named returns the links, of any workspace, that q names outright: by short URL, code or external ID.
func (s *Service) named(ctx context.Context, q string) ([]linkkey.Key, error) {
	keys, err := postgres.Rows[linkkey.Key](ctx, s.db, `
		(SELECT domain_id, code FROM links WHERE code >= $1 AND code < $2 ORDER BY code LIMIT 200) UNION
		(SELECT domain_id, code FROM links WHERE external_id = $1 AND hashtext(external_id) = hashtext($1) LIMIT 1000)`,
		q, q+string(utf8.MaxRune))
	if err != nil {
		return nil, err
	}
	if u, err := destination.Parse(q); err == nil {
		l, err := links.Reached(ctx, s.db, s.domains, u)
		if err != nil {
			return nil, err
		}
		if l != nil {
			keys = append(keys, l.Key)
		}
	}
	return keys, nil
}
