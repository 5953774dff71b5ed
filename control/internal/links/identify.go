package links

import (
	"context"
	"reflect"
	"slices"

	"pipit/control/internal/links/ruleid"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
	"pipit/shared/behaviour"
	"pipit/shared/linkkey"
)

// identify gives checked rules their IDs. had are the link's stored rules before the write, and earlier comes from
// earlierRules.
func (l *Link) identify(had, earlier []behaviour.Rule) error {
	if len(l.Rules) == 0 || reflect.DeepEqual(l.Rules, had) {
		return nil
	}
	l.Rules = ruleid.Assign(l.Rules, behaviour.WithIDs(had), earlier)
	if _, err := behaviour.Compile(behaviour.NamedByID(l.Rules)); err != nil {
		return problem.Invalid("rules", "have a name that the stats could not tell from an earlier one; choose another")
	}
	return l.checkSize()
}

// earlierRules returns the rules of all the versions in a link's history, with their IDs.
func (s *Service) earlierRules(ctx context.Context, key linkkey.Key) ([]behaviour.Rule, error) {
	versions, err := postgres.Column[[]behaviour.Rule](ctx, s.db, `
		SELECT DISTINCT (settings->'rules')::jsonb FROM link_history
		WHERE code = $1 AND domain_id = $2 AND settings->'rules' IS NOT NULL`, key.Code, key.Domain)
	return slices.Concat(column(versions, behaviour.WithIDs)...), err
}
