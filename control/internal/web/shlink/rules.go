package shlink

import (
	"context"
	"fmt"
	"net/http"

	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/problem"
	"pipit/shared/behaviour"
)

type ruleList struct {
	DefaultLongURL string `json:"defaultLongUrl"`
	RedirectRules  []rule `json:"redirectRules"`
}

type rule struct {
	LongURL    string      `json:"longUrl"`
	Priority   int         `json:"priority"` // in a request, the order decides
	Conditions []condition `json:"conditions"`
}

// showRules refuses a link with a rule that Shlink has no words for, since a list without it would be untrue.
func showRules(v links.View) (ruleList, error) {
	shown := ruleList{v.URL, make([]rule, len(v.Rules))}
	for i, r := range v.Rules {
		conditions, ok := conditionsOf(r)
		if !ok {
			return shown, newFailure(http.StatusConflict,
				fmt.Sprintf("rule %d of this link cannot be written in Shlink's terms; read and change its rules through /v1 or the dashboard", i+1))
		}
		shown.RedirectRules[i] = rule{r.URL, i + 1, conditions}
	}
	return shown, nil
}

func (c *call) listRules(ctx context.Context) (ruleList, error) {
	v, err := c.Links.Get(ctx, c.actor, c.link())
	if err != nil {
		return ruleList{}, err
	}
	return showRules(v)
}

func (c *call) setRules(ctx context.Context) (ruleList, error) {
	wanted, err := decode[struct {
		RedirectRules []rule `json:"redirectRules"`
	}](c)
	if err != nil {
		return ruleList{}, err
	}
	var rules []behaviour.Rule
	for i, r := range wanted.RedirectRules {
		own, err := r.translate()
		if err != nil {
			return ruleList{}, problem.Invalid(fmt.Sprintf("redirectRules[%d]", i), "%v", err)
		}
		rules = append(rules, own)
	}
	// A caller must not replace rules that it could not have seen.
	if _, err := c.listRules(ctx); err != nil {
		return ruleList{}, err
	}
	v, err := c.edit(ctx, func(s *links.Settings) { s.Rules = rules })
	if err != nil {
		return ruleList{}, err
	}
	return showRules(v)
}
