package analytics

import (
	"context"

	"pipit/control/internal/analytics/period"
	"pipit/shared/linkkey"
)

// Activity is what people did with one link.
type Activity struct {
	Clicks      int64 // the suspected ones too
	Suspected   int64
	First, Last int64 // of the clicks that count, or 0 without any
}

// Extend widens First and Last to hold two moments, unless those are 0.
func (a *Activity) Extend(first, last int64) {
	if a.First == 0 || first != 0 && first < a.First {
		a.First = first
	}
	a.Last = max(a.Last, last)
}

// ActivityOf returns the Suspected, First and Last of some clicks. TotalOf counts them.
func ActivityOf(clicks []Record) (a Activity) {
	for i := range clicks {
		if c := &clicks[i]; c.Suspicion != NotSuspected {
			a.Suspected++
		} else if !c.Bot {
			a.Extend(c.At, c.At)
		}
	}
	return a
}

// Activities is the activity of some links, which a store is adding up.
type Activities struct {
	Keys          []linkkey.Key
	WithSuspected bool // suspected clicks count for First and Last
	Of            map[linkkey.Key]Activity
	Horizon       int64 // single clicks are kept from here on
}

// Add adds a part of a link's clicks.
func (all *Activities) Add(key linkkey.Key, more Activity) {
	a := all.Of[key]
	a.Clicks += more.Clicks
	a.Suspected += more.Suspected
	a.Extend(more.First, more.Last)
	all.Of[key] = a
}

// AddClick adds one click by a person.
func (all *Activities) AddClick(key linkkey.Key, at int64, suspected bool) {
	click := Activity{Clicks: 1}
	if suspected {
		click.Suspected = 1
	}
	if !suspected || all.WithSuspected {
		click.Extend(at, at)
	}
	all.Add(key, click)
}

// Activity returns, for all time, the clicks of distinct links of a workspace that were counted under a campaign,
// which is a CampaignLabel. Moments past the retention are the starts of their quarter-hours.
func (s *Service) Activity(
	ctx context.Context, workspace int32, campaign string, keys []linkkey.Key, withSuspected bool,
) (*Activities, error) {
	q, err := Query{Scope: Scope{Workspace: workspace, Campaign: campaign}}.check()
	if err != nil {
		return nil, err
	}
	all := &Activities{Keys: keys, WithSuspected: withSuspected, Of: make(map[linkkey.Key]Activity, len(keys))}
	if len(keys) == 0 {
		return all, nil
	}
	if err := s.store.Activity(ctx, q, all); err != nil {
		return nil, err
	}
	all.Horizon = q.Horizon
	blur := func(at int64) int64 {
		if at < q.Horizon {
			return period.RoundDown(at, period.Quarter)
		}
		return at
	}
	for key, a := range all.Of {
		a.First, a.Last = blur(a.First), blur(a.Last)
		all.Of[key] = a
	}
	return all, nil
}
