package links

import (
	"cmp"
	"context"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"pipit/control/internal/access"
	"pipit/control/internal/problem"
	"pipit/shared/agent"
	"pipit/shared/behaviour"
	"pipit/shared/geo"
)

// Visit describes a visitor to Explain.
type Visit struct {
	Country   string     `json:"country,omitempty" maxLength:"2" doc:"Looked up from address unless set."`
	Address   string     `json:"address,omitempty" doc:"With user_agent, it decides the variant of a split."`
	UserAgent string     `json:"user_agent,omitempty"`
	Language  string     `json:"language,omitempty" doc:"As in Accept-Language."`
	Query     string     `json:"query,omitempty" doc:"The short URL's query."`
	At        *time.Time `json:"at,omitempty" doc:"Now unless set."`
}

// Explanation is what a visitor would get, and why.
type Explanation struct {
	Status     int    `json:"status" doc:"The edge's answer, once any password or confirm page is passed."`
	URL        string `json:"url,omitempty"`
	Rule       *int   `json:"rule" doc:"The index of the rule that matched."`
	RuleName   string `json:"rule_name,omitempty" doc:"With the variant, as the stats show it."`
	LinkStatus string `json:"link_status"`
	Country    string `json:"country"`
	Device     string `json:"device"`
	OS         string `json:"os"`
	Language   string `json:"language"`
}

// Explain says which rule a visitor would meet, by the code that the edge runs.
func (s *Service) Explain(ctx context.Context, actor access.Actor, ref Ref, visit Visit, places *geo.DB) (e Explanation, err error) {
	l, err := s.Living(ctx, actor, ref)
	if err != nil {
		return e, err
	}
	addr, err := netip.ParseAddr(cmp.Or(visit.Address, "0.0.0.0"))
	if err != nil {
		return e, problem.Invalid("address", "is not an IP address")
	}
	v := behaviour.Visitor{
		Now: *cmp.Or(visit.At, new(time.Now())), Addr: addr.Unmap(), Country: []byte(cmp.Or(strings.ToUpper(visit.Country), places.Lookup(addr.Unmap()).Country)),
		UserAgent: []byte(visit.UserAgent), AcceptLanguage: []byte(visit.Language), Query: []byte(strings.TrimPrefix(visit.Query, "?")),
	}
	e = Explanation{LinkStatus: l.Status(v.Now), Country: cmp.Or(string(v.Country), agent.Unknown), Language: cmp.Or(string(agent.Language(v.AcceptLanguage)), agent.Unknown)}
	e.Device, e.OS = agent.Platform(v.UserAgent)
	switch {
	case e.LinkStatus == StatusBlocked:
		e.Status = http.StatusForbidden
	case e.LinkStatus == StatusScheduled:
		e.Status = http.StatusNotFound
	case e.LinkStatus != StatusActive && l.FallbackURL == "":
		e.Status = http.StatusGone
	case e.LinkStatus != StatusActive:
		e.Status, e.URL = http.StatusFound, l.FallbackURL
	default:
		router, err := behaviour.Compile(l.Rules)
		if err != nil {
			return e, err
		}
		target := l.URL
		if outcome := router.Route(&v, l.Hash()); outcome != nil {
			e.Rule, e.RuleName, target = &outcome.Rule, string(outcome.Label), outcome.URL
		}
		if e.Status = http.StatusForbidden; target != "" {
			e.Status, e.URL = l.Options.Status(), string(l.AppendLocation(nil, target, "", v.Query))
		}
	}
	return e, nil
}
