package links

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/problem"
	"pipit/shared/agent"
	"pipit/shared/behaviour"
	"pipit/shared/geo"
)

// Visit describes a visitor to Explain.
type Visit struct {
	Country   string     `json:"country,omitempty" maxLength:"7" doc:"Two letters, or unknown. Looked up from address unless set."`
	Address   string     `json:"address,omitempty" doc:"With user_agent, it decides the variant of a split."`
	UserAgent string     `json:"user_agent,omitempty"`
	Language  string     `json:"language,omitempty" doc:"As in Accept-Language."`
	Query     string     `json:"query,omitempty" doc:"The short URL's query."`
	At        *time.Time `json:"at,omitempty" doc:"Now unless set. A past time meets the settings of that time."`
}

// Explanation is what a visitor would get, and why.
type Explanation struct {
	Status     int    `json:"status" doc:"The edge's answer, once any password or confirm page is passed."`
	URL        string `json:"url,omitempty"`
	WithoutApp string `json:"without_app,omitempty" doc:"If url opens an app: where the page falls back to."`
	FailedOver bool   `json:"failed_over,omitempty" doc:"url is the fallback, since the destination is broken."`
	Rule       *int   `json:"rule" doc:"The index of the rule that matched."`
	RuleName   string `json:"rule_name,omitempty" doc:"With the variant, as the stats show it."`
	LinkStatus string `json:"link_status"`
	Country    string `json:"country"`
	Device     string `json:"device"`
	OS         string `json:"os"`
	Language   string `json:"language"`
	Note       string `json:"note,omitempty" doc:"For a time in the past: which settings the answer rests on."`
}

// Explain says which rule a visitor would meet, by the code that the edge runs.
func (s *Service) Explain(
	ctx context.Context, actor access.Actor, ref Ref, visit Visit, places *geo.DB,
) (e Explanation, err error) {
	l, err := s.Living(ctx, actor, ref)
	if err != nil {
		return e, err
	}
	addr, err := netip.ParseAddr(cmp.Or(visit.Address, "0.0.0.0"))
	if err != nil {
		return e, problem.Invalid("address", "is not an IP address")
	}
	country := cmp.Or(behaviour.CountryCode(visit.Country), places.Lookup(addr.Unmap()).Country)
	if country == agent.Unknown {
		country = ""
	}
	if utf8.RuneCountInString(country) > 2 {
		return e, problem.Invalid("country", "must be two letters, such as DE, or %s", agent.Unknown)
	}
	v := behaviour.Visitor{
		Now: *cmp.Or(visit.At, new(time.Now())), Addr: addr.Unmap(), Country: []byte(country),
		UserAgent: []byte(visit.UserAgent), AcceptLanguage: []byte(visit.Language),
		Query: []byte(strings.TrimPrefix(visit.Query, "?")),
	}
	if visit.At != nil && visit.At.Before(time.Now()) {
		e.Note, err = s.rewind(ctx, l, *visit.At)
		if err != nil {
			return e, err
		}
	}
	e.LinkStatus, e.Country = l.Status(v.Now), cmp.Or(string(v.Country), agent.Unknown)
	e.Language = cmp.Or(string(agent.Language(v.AcceptLanguage)), agent.Unknown)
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
		e.lead(l, target, &v)
	}
	if behaviour.OpensApp(e.URL) && !agent.IsBot(v.UserAgent) {
		e.Status = http.StatusOK
		if e.LinkStatus == StatusActive {
			e.WithoutApp = l.WithoutApp(l.URL, e.RuleName, "", v.Query)
		}
	}
	return e, nil
}

// lead fills in the answer to a visitor whom the rules send to target.
func (e *Explanation) lead(l *Link, target string, v *behaviour.Visitor) {
	switch {
	case target == "":
		e.Status = http.StatusForbidden
	case slices.Contains(l.FailedOver, target):
		e.Status, e.URL, e.FailedOver = l.Options.Status(), l.FallbackURL, true
	default:
		e.Status, e.URL = l.Options.Status(), string(l.AppendLocation(nil, target, "", v.Query))
	}
}

// rewind gives l the settings that it had at a past time, and says what it could not take back.
func (s *Service) rewind(ctx context.Context, l *Link, at time.Time) (note string, err error) {
	if at.Before(l.CreatedAt) {
		return "The link did not exist at that time. This is by today's settings.", nil
	}
	then := l.revision()
	if at.Before(then.At) {
		then = Revision{}
		err := s.db.QueryRow(ctx, `
			SELECT version, settings FROM link_history WHERE code = $1 AND domain_id = $2 AND at <= $3
			ORDER BY version DESC LIMIT 1`, l.Code, l.Domain, at).Scan(&then.Version, &then.Settings)
		if errors.Is(err, pgx.ErrNoRows) { // as after an import
			return "The link's history does not reach back to that time. This is by today's settings.", nil
		}
		if err != nil {
			return "", err
		}
	}
	l.Settings = then.Settings
	return fmt.Sprintf("This is by version %d, the settings of that time. Spent clicks and any block are today's.",
		then.Version), nil
}
