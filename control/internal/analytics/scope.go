package analytics

import (
	"math"
	"strconv"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/analytics/period"
	"pipit/control/internal/plumbing/problem"
	"pipit/shared/linkkey"
)

// Scope picks the links of a workspace that a question is about. A click belongs
// to the campaign and tags that its link had when the click was counted.
type Scope struct {
	Workspace     int32
	Link          *linkkey.Key
	Domain        uint32
	Campaign, Tag string
}

func (s Scope) check() error {
	switch {
	case s.Link != nil && !storable(*s.Link):
		return errNoLink
	case s.Domain > math.MaxInt32:
		return problem.Invalid("domain", "is not a domain")
	case !isText(s.Campaign):
		return problem.Invalid("campaign", "is not valid text")
	case !isText(s.Tag):
		return problem.Invalid("tag", "is not valid text")
	}
	return nil
}

var errNoLink = problem.NotFound("no such link")

// RollupName returns the stored name of the scope's narrowest part.
func (s Scope) RollupName() string {
	workspace := strconv.Itoa(int(s.Workspace))
	switch {
	case s.Link != nil:
		return workspace + " link " + s.Link.String()
	case s.Campaign != "":
		return workspace + " campaign " + s.Campaign
	case s.Tag != "":
		return workspace + " tag " + s.Tag
	case s.Domain != 0:
		return workspace + " domain " + strconv.Itoa(int(s.Domain))
	}
	return workspace
}

// Combined reports a scope of several parts, which has no rollup.
func (s Scope) Combined() bool {
	parts := 0
	otherDomain := s.Domain != 0 && (s.Link == nil || s.Link.Domain != s.Domain)
	for _, set := range [...]bool{s.Link != nil, otherDomain, s.Campaign != "", s.Tag != ""} {
		if set {
			parts++
		}
	}
	return parts > 1
}

// Where is the scope's condition on click_packs or link_days. A link's workspace
// is checked beforehand, which leaves the planner one index to choose.
func (s Scope) Where() string {
	if s.Link != nil {
		return ` code = @code AND domain_id = @link_domain` + s.Labels()
	}
	return ` workspace_id = @workspace` + s.Labels()
}

// Labels is the part of Where that still matters once a link has been chosen.
func (s Scope) Labels() (sql string) {
	if s.Domain != 0 {
		sql += ` AND domain_id = @domain`
	}
	if s.Campaign != "" {
		sql += ` AND campaign = @campaign`
	}
	if s.Tag != "" {
		sql += ` AND tags @> ARRAY[@tag::text]`
	}
	return sql + ` `
}

// Args holds the values for Where, and a period as moments, quarters and days.
func (s Scope) Args(p period.Range) pgx.NamedArgs {
	args := pgx.NamedArgs{
		"workspace": s.Workspace, "domain": s.Domain, "campaign": s.Campaign, "tag": s.Tag,
		"from": p.From, "to": p.To,
		"from_quarter": period.QuarterOf(p.From), "to_quarter": period.QuarterOf(period.RoundUp(p.To, period.Quarter)),
		"from_day": period.DayOf(p.From), "to_day": period.DayOf(period.RoundUp(p.To, period.Day)),
	}
	if s.Link != nil {
		args["code"], args["codes"], args["link_domain"] = s.Link.Code, []string{s.Link.Code}, s.Link.Domain
	}
	return args
}
