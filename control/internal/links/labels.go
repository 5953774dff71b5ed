package links

import (
	"context"
	"strings"
	"unicode"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
)

// Tags and campaigns are stored as they were spelled, and found as people type them: in any case, and with spaces
// around them.

// anyCase returns the arguments of `translate(label, from, to) = folded`, which holds for the typed label in any
// case. Unlike lower(), it does not depend on the database's locale.
func anyCase(typed string) (from, to, folded string) {
	stands := map[rune]rune{} // each case of a letter, to the one that the label has first
	folded = strings.Map(func(letter rune) rune {
		if stands[letter] == 0 {
			stands[letter] = letter
			for other := unicode.SimpleFold(letter); other != letter; other = unicode.SimpleFold(other) {
				stands[other], from, to = letter, from+string(other), to+string(letter)
			}
		}
		return stands[letter]
	}, typed)
	return from, to, folded
}

// AndTagged keeps the links that have a tag in any case, unless it is empty.
func (s Selection) AndTagged(typed string) Selection {
	if typed == "" {
		return s
	}
	from, to, folded := anyCase(typed)
	const tagged = `? = ANY(string_to_array(translate(array_to_string(l.tags, chr(10)), ?, ?), chr(10)))`
	return s.And(tagged, folded, from, to)
}

// CampaignNamed returns the campaign's name that was meant: the typed one, or else the only one in another case.
func (s *Service) CampaignNamed(ctx context.Context, actor access.Actor, typed string) (string, error) {
	typed = strings.TrimSpace(typed)
	if err := problem.CheckText("campaign", typed, 500); typed == "" || err != nil {
		return typed, err
	}
	from, to, folded := anyCase(typed)
	names, err := postgres.Column[string](ctx, s.db, `SELECT name FROM campaigns WHERE workspace_id = $1
		AND translate(name, $3, $4) = $5 ORDER BY name <> $2, name LIMIT 2`,
		actor.Workspace, typed, from, to, folded)
	switch {
	case err != nil || len(names) == 0:
		return typed, err
	case len(names) > 1 && names[0] != typed:
		return "", problem.Invalid("campaign", "could be %q or %q; type it as it is spelled", names[0], names[1])
	}
	return names[0], nil
}

// foldLabel gives the same text for a label in any case.
func foldLabel(label string) string {
	return strings.Map(func(letter rune) rune {
		least := letter
		for other := unicode.SimpleFold(letter); other != letter; other = unicode.SimpleFold(other) {
			least = min(least, other)
		}
		return least
	}, label)
}

// MaxSpellings is the most that TagSpellings returns.
const MaxSpellings = 50

// TagSpellings returns how the workspace's links spell a tag, the typed spelling first. Until the links of an earlier
// version are tallied, it knows only the newest 10,000.
func TagSpellings(ctx context.Context, db *postgres.DB, workspace int32, typed string) ([]string, error) {
	typed = strings.TrimSpace(typed)
	if err := problem.CheckText("tag", typed, 500); typed == "" || err != nil {
		return nil, err
	}
	tallied, err := db.Migrated(ctx, TallyMigration)
	if err != nil {
		return nil, err
	}
	if tallied {
		return postgres.Column[string](ctx, db, `SELECT label FROM link_tallies
			WHERE workspace_id = $1 AND kind = 'tag' AND folded = $3
			ORDER BY label <> $2, label LIMIT $4`, workspace, typed, foldLabel(typed), MaxSpellings)
	}
	newest, err := ByAge(workspace, "").first(ctx, db, positionColumns+`, l.tags`, NewestFirst, 10_000)
	if err != nil {
		return nil, err
	}
	from, to, folded := anyCase(typed)
	return postgres.Column[string](ctx, db, `SELECT tag FROM (`+newest+`) l, unnest(tags) tag
		WHERE translate(tag, $3, $4) = $5 GROUP BY tag ORDER BY tag <> $2, tag LIMIT $6`,
		workspace, typed, from, to, folded, MaxSpellings)
}

// TagSpellings is the function of that name for the actor's workspace.
func (s *Service) TagSpellings(ctx context.Context, actor access.Actor, typed string) ([]string, error) {
	if err := problem.CheckText("tag", strings.TrimSpace(typed), 100); err != nil {
		return nil, err
	}
	return TagSpellings(ctx, s.db, actor.Workspace, typed)
}
