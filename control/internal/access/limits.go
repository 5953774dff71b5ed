package access

import (
	"context"
	"slices"
	"strings"

	"pipit/control/internal/plumbing/problem"
)

// Action is a kind of request to which a key can be limited.
type Action string

// The actions.
const (
	ReadLinks         Action = "read_links"
	CreateLinks       Action = "create_links"
	EditLinks         Action = "edit_links"
	EditCampaigns     Action = "edit_campaigns"
	ReadStats         Action = "read_stats"
	RecordConversions Action = "record_conversions"
	// AnyAction is for what every client needs, such as the list of domains.
	AnyAction Action = "any"
)

// roleFor has the least role of each action that a key can be given.
var roleFor = map[Action]Role{
	ReadLinks: Viewer, ReadStats: Viewer,
	CreateLinks: Editor, EditLinks: Editor, EditCampaigns: Editor, RecordConversions: Editor,
}

// Limits narrow what a key's role allows. An empty list is no limit.
type Limits struct {
	Domains   []string `json:"domains,omitempty" maxItems:"100" doc:"Only the links on these domains."`
	Campaigns []string `json:"campaigns,omitempty" maxItems:"100" doc:"Only these campaigns and their links."`
	Actions   []Action `json:"actions,omitempty" enum:"read_links,create_links,edit_links,edit_campaigns,read_stats,record_conversions" doc:"Only these kinds of request."`
}

const maxLimits = 100

func (l *Limits) picksLinks() bool { return l != nil && len(l.Domains)+len(l.Campaigns) > 0 }

func (l *Limits) isSet() bool { return l.picksLinks() || l != nil && len(l.Actions) > 0 }

// String describes the limits in a few words.
func (l Limits) String() string {
	var parts, actions []string
	for _, action := range l.Actions {
		actions = append(actions, string(action))
	}
	for i, list := range [][]string{l.Domains, l.Campaigns, actions} {
		if len(list) > 0 {
			parts = append(parts, []string{"domains", "campaigns", "actions"}[i]+": "+strings.Join(list, ", "))
		}
	}
	return strings.Join(parts, "; ")
}

// checkLimits spells the names as they are stored.
func (s *Service) checkLimits(ctx context.Context, actor Actor, role Role, l *Limits) (err error) {
	if role == Admin && l.isSet() {
		return problem.Invalid("role", "must be viewer or editor for a key with limits, or it could make a key without")
	}
	for field, size := range map[string]int{"domains": len(l.Domains), "campaigns": len(l.Campaigns)} {
		if size > maxLimits {
			return problem.Invalid(field, "has %d names; the limit is %d", size, maxLimits)
		}
	}
	for i, name := range l.Domains {
		if err := problem.CheckName("domains", name); err != nil {
			return err
		}
		l.Domains[i], err = s.DomainName(ctx, actor, strings.TrimSpace(name))
		if problem.Is(err, problem.KindNotFound) {
			return problem.Invalid("domains", "has %q, which is not one of this workspace's domains", name)
		} else if err != nil {
			return err
		}
	}
	for i, name := range l.Campaigns {
		if err := problem.CheckName("campaigns", name); err != nil {
			return err
		}
		l.Campaigns[i] = strings.TrimSpace(name)
	}
	for _, action := range l.Actions {
		if roleFor[action] == "" {
			return problem.Invalid("actions", "has %.40q, which is none of read_links, create_links, edit_links, "+
				"edit_campaigns, read_stats and record_conversions", action)
		}
		if !(Actor{Role: role}).Has(roleFor[action]) {
			return problem.Invalid("actions", "has %s, which needs the role %s", action, roleFor[action])
		}
	}
	return nil
}

// Use is what a route means for a key with limits. The zero Use is closed to all such keys.
type Use struct {
	Action Action
	// Narrows says that the route keeps to a key's domains and campaigns. Otherwise it is closed to a key with any.
	Narrows bool
}

// Narrowed is the Use of a route that keeps to a key's domains and campaigns.
func (a Action) Narrowed() Use { return Use{a, true} }

// Whole is the Use of a route that reads or changes the whole workspace.
func (a Action) Whole() Use { return Use{a, false} }

// May refuses a key whose limits shut a route out.
func (a Actor) May(use Use) error {
	l := a.Limits
	if !l.isSet() {
		return nil
	}
	listed := len(l.Actions) == 0 || use.Action == AnyAction || slices.Contains(l.Actions, use.Action)
	if use.Action == "" || !listed || l.picksLinks() && !use.Narrows {
		return l.refusal()
	}
	return nil
}

func (l *Limits) refusal() error { return problem.Forbidden("this is beyond the key's limits (%s)", l) }

func within(names []string, name string) bool { return len(names) == 0 || slices.Contains(names, name) }

// ReachesDomain reports whether the actor's limits let it use a domain.
func (a Actor) ReachesDomain(name string) bool {
	return a.Limits == nil || within(a.Limits.Domains, name)
}

// ReachesCampaign reports whether they let it use a campaign's links. No name means the links that are in none.
func (a Actor) ReachesCampaign(name string) bool {
	return a.Limits == nil || within(a.Limits.Campaigns, name)
}

// NeedLinksOf refuses an actor that may not use a campaign's links.
func (a Actor) NeedLinksOf(campaign string) error {
	if a.ReachesCampaign(campaign) {
		return nil
	}
	return a.Limits.refusal()
}

// NeedAllDomains refuses a key that is limited to domains, for work on a campaign, whose links can be on any.
func (a Actor) NeedAllDomains() error {
	if a.Limits == nil || len(a.Limits.Domains) == 0 {
		return nil
	}
	return a.Limits.refusal()
}

// Narrow keeps a question about many links within the actor's limits. It fills in a key's only domain or campaign.
// The caller checks a domain that is named, by finding it.
func (a Actor) Narrow(domain, campaign *string) error {
	if a.Limits == nil {
		return nil
	}
	for _, limit := range [...]struct {
		field   string
		asked   *string
		allowed []string
	}{{"domain", domain, a.Limits.Domains}, {"campaign", campaign, a.Limits.Campaigns}} {
		switch {
		case *limit.asked != "" || len(limit.allowed) == 0:
		case len(limit.allowed) == 1:
			*limit.asked = limit.allowed[0]
		default:
			return problem.Invalid(limit.field, "is required with this key: one of %s",
				strings.Join(limit.allowed, ", "))
		}
	}
	return a.NeedLinksOf(*campaign)
}
