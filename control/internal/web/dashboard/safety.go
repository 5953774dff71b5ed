package dashboard

import (
	"cmp"
	"math"
	"net/url"
	"strings"

	"pipit/control/internal/access"
	"pipit/control/internal/review"
	"pipit/control/internal/safety"
)

func (d *Dashboard) safetyRoutes() {
	d.page("GET /settings/policy", access.Viewer, d.policyPage)
	d.action("/settings/policy", access.Admin, func(v *visit) error {
		_, err := d.Safety.UpdatePolicy(v.ctx, v.Actor, func(p *safety.Policy) error {
			r := v.merged(policyForm(p))
			p.AllowedSchemes = r.list("allowed_schemes")
			p.AllowedHosts, p.BlockedHosts = r.list("allowed_hosts"), r.list("blocked_hosts")
			return r.err
		})
		return v.finish(err, "/settings/policy", "Saved. Existing links are being checked against it.")
	}, d.policyPage)
	d.page("GET /settings/review", access.Admin, d.reviewPage)
	d.action("/settings/review", access.Admin, d.decide, d.reviewPage)
}

func (d *Dashboard) policyPage(v *visit) error {
	p, err := d.Safety.Policy(v.ctx, v.Actor)
	v.offerEdit("allowed_hosts", policyForm(&p))
	return v.show(err, "policy", "Destination policy", nil)
}

func policyForm(p *safety.Policy) url.Values {
	return url.Values{
		"allowed_schemes": {strings.Join(p.AllowedSchemes, ", ")},
		"allowed_hosts":   {strings.Join(p.AllowedHosts, "\n")},
		"blocked_hosts":   {strings.Join(p.BlockedHosts, "\n")},
	}
}

func (d *Dashboard) reviewPage(v *visit) error {
	state := map[string]string{"released": "released"}[v.Query("state")]
	list, err := d.Review.List(v.ctx, v.Actor, state, v.paging())
	return v.show(err, "review", "Review", list)
}

func (d *Dashboard) askBlock(v *visit) (*question, error) {
	if v.text("action") != "block" {
		return nil, nil
	}
	return &question{
		Heading: "Block this link?", Button: "Block link", Back: v.With("/settings/review"),
		Text:   "Its visitors get a page that calls it harmful, until it is released here.",
		Things: []thing{{Name: v.text("domain") + "/" + v.text("code")}},
	}, nil
}

// decide acts in the link's own workspace, since the operator's list has those of all.
func (d *Dashboard) decide(v *visit) error {
	actor, err := d.Access.Enter(v.ctx, v.Actor, int32(min(v.id(), math.MaxInt32)))
	if err == nil {
		decision := review.Decision{Domain: v.text("domain"), Code: v.text("code"), Action: v.text("action")}
		_, err = d.Review.Decide(v.ctx, actor, decision)
	}
	notice := cmp.Or(map[string]string{"block": "The link is blocked."}[v.text("action")], "The link is released.")
	return v.finish(err, v.With("/settings/review"), notice)
}
