package shlink

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"pipit/control/internal/links"
	"pipit/control/internal/links/ruleid"
	"pipit/control/internal/links/shlinkrule"
	"pipit/control/internal/plumbing/problem"
	"pipit/shared/behaviour"
)

type ruleList struct {
	DefaultLongURL string            `json:"defaultLongUrl"`
	RedirectRules  []shlinkrule.Rule `json:"redirectRules"`
}

// showRules refuses a link with a rule that Shlink has no words for, since a list without it would be untrue.
func showRules(v links.View, err error) (ruleList, error) {
	if err != nil {
		return ruleList{}, err
	}
	shown := ruleList{v.URL, make([]shlinkrule.Rule, len(v.Rules))}
	for i, r := range v.Rules {
		conditions, ok := shlinkrule.ConditionsOf(r)
		if !ok {
			return shown, newFailure(http.StatusConflict, fmt.Sprintf("rule %d of this link cannot be written "+
				"in Shlink's terms; read and change its rules through /v1 or the dashboard", i+1))
		}
		shown.RedirectRules[i] = shlinkrule.Rule{LongURL: r.URL, Priority: i + 1, Conditions: conditions}
	}
	return shown, nil
}

func (c *call) listRules(ctx context.Context) (ruleList, error) {
	return showRules(c.Links.Get(ctx, c.actor, c.link()))
}

func (c *call) setRules(ctx context.Context) (ruleList, error) {
	wanted, err := decode[struct {
		RedirectRules []shlinkrule.Rule `json:"redirectRules"`
	}](c)
	if err != nil {
		return ruleList{}, err
	}
	var rules []behaviour.Rule
	for i, r := range wanted.RedirectRules {
		own, err := r.Translate()
		if err != nil {
			return ruleList{}, problem.Invalid(fmt.Sprintf("redirectRules[%d]", i), "%v", err)
		}
		rules = append(rules, own)
	}
	// A caller must not replace rules that it could not have seen.
	if _, err := c.listRules(ctx); err != nil {
		return ruleList{}, err
	}
	return showRules(c.edit(ctx, func(s *links.Settings) { s.Rules = keepNames(rules, s.Rules) }))
}

// keepNames gives each wanted rule the name and the ID of the current one that it stands for, since Shlink has neither.
func keepNames(wanted, current []behaviour.Rule) []behaviour.Rule {
	unnamed, names := behaviour.WithIDs(current), map[string]string{}
	for i, r := range unnamed {
		names[r.ID] = r.Name
		unnamed[i].Name = ""
	}
	rules := slices.Clone(wanted)
	for i, r := range behaviour.WithIDs(ruleid.Assign(wanted, unnamed, nil)) {
		if name, known := names[r.ID]; known {
			rules[i].ID, rules[i].Name = r.ID, name
		}
	}
	return rules
}
