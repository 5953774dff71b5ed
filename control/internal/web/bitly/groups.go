package bitly

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"pipit/control/internal/links"
	"pipit/control/internal/links/search"
	"pipit/control/internal/plumbing/page"
	"pipit/control/internal/plumbing/problem"
)

// The key's workspace is its only group. Any GUID means that one, so a client can keep the one that it has.
func (c *call) guid() string { return fmt.Sprint("B", c.actor.Workspace) }

type entity struct {
	Name     string `json:"name"`
	Created  string `json:"created"`
	Modified string `json:"modified"`
	IsActive bool   `json:"is_active"`
}

func (c *call) workspace(ctx context.Context) (entity, error) {
	w, err := c.Access.Workspace(ctx, c.actor)
	return entity{w.Name, showTime(w.CreatedAt), showTime(w.CreatedAt), true}, err
}

type user struct {
	entity
	Login        string   `json:"login"`
	DefaultGroup string   `json:"default_group_guid"`
	Emails       []string `json:"emails"`
	IsSSO        bool     `json:"is_sso_user"`
	Has2FA       bool     `json:"is_2fa_enabled"`
}

func (c *call) user(ctx context.Context) (user, error) {
	w, err := c.workspace(ctx)
	return user{entity: w, Login: c.actor.Name, DefaultGroup: c.guid(), Emails: []string{}}, err
}

type brandedDomains struct {
	BSDs []string `json:"bsds"`
}

func (c *call) bsds(ctx context.Context) (brandedDomains, error) {
	all, err := c.Domains.List(ctx, c.actor)
	shown := brandedDomains{[]string{}}
	for _, d := range all {
		shown.BSDs = append(shown.BSDs, d.Name)
	}
	return shown, err
}

type group struct {
	entity
	brandedDomains
	GUID         string `json:"guid"`
	Organization string `json:"organization_guid"`
	Role         string `json:"role"`
}

func (c *call) group(ctx context.Context) (group, error) {
	w, err := c.workspace(ctx)
	branded, domainsErr := c.bsds(ctx)
	organization := fmt.Sprint("O", c.actor.Workspace)
	return group{w, branded, c.guid(), organization, string(c.actor.Role)}, cmp.Or(err, domainsErr)
}

func (c *call) groups(ctx context.Context) (map[string][]group, error) {
	only, err := c.group(ctx)
	return map[string][]group{"groups": {only}}, err
}

func (c *call) tags(ctx context.Context) (map[string][]string, error) {
	const most = 1000 // as at Bitly
	counts, err := c.Search.Tags(ctx, c.actor, "", most)
	var names []string
	for _, count := range counts {
		names = append(names, count.Tag)
	}
	names, _ = withoutArchived(names)
	return map[string][]string{"tags": names}, err
}

type pagination struct {
	Next        string `json:"next"`
	SearchAfter string `json:"search_after"`
	Size        int    `json:"size"`
}

type bitlinks struct {
	Links      []bitlink  `json:"links"`
	Pagination pagination `json:"pagination"`
}

// harmless has the filters that Pipit lacks, each with the value that filters nothing.
var harmless = map[string]string{
	"page": "1", "deeplinks": "both", "domain_deeplinks": "both", "custom_bitlink": "both", "has_qr_codes": "both",
	"has_expiration": "both", "is_expired": "both", "keyword": "", "campaign_guid": "", "channel_guid": "",
	"encoding_login": "", "launchpad_ids": "", "modified_after": "", "hostname_path_query": "",
}

// sieve is a list's filters, and where it has got to.
type sieve struct {
	search.Filter
	page.Request
	after    time.Time
	archived string
	tags     []string
}

func (c *call) sieve() (s sieve, err error) {
	query := c.r.URL.Query()
	for name, value := range harmless {
		if cmp.Or(query.Get(name), value) != value {
			return s, unsupported("the parameter " + name +
				"; page with search_after, and filter by query, tags and dates")
		}
	}
	s.Q, s.Cursor, s.archived = query.Get("query"), query.Get("search_after"), cmp.Or(query.Get("archived"), "off")
	s.tags = slices.Concat(query["tags"], query["tags[]"])
	s.tags = slices.DeleteFunc(s.tags, func(tag string) bool { return tag == "" })
	switch {
	case !slices.Contains([]string{"on", "off", "both"}, s.archived):
		return s, problem.Invalid("archived", "must be on, off or both")
	case len(s.tags) > 0:
		s.Tag = s.tags[0]
	case s.archived == "on":
		s.Tag = archivedTag
	}
	before, beforeErr := c.number("created_before", 0, 0, math.MaxUint32)
	after, afterErr := c.number("created_after", -1, 0, math.MaxUint32)
	s.after = time.Unix(int64(after), 0)
	if s.Cursor == "" && before > 0 {
		s.Cursor = page.Encode(links.Position{At: time.Unix(int64(before), 0)})
	}
	s.Limit, err = c.number("size", 50, 1, 100)
	return s, cmp.Or(err, beforeErr, afterErr)
}

func (s *sieve) passes(b bitlink) bool {
	lacks := func(tag string) bool {
		return !slices.ContainsFunc(b.Tags, func(own string) bool { return strings.EqualFold(own, tag) })
	}
	return (s.archived == "both" || b.Archived == (s.archived == "on")) && !slices.ContainsFunc(s.tags, lacks)
}

// maxReads bounds the work for a page. One that is not full by then still has a next.
const maxReads = 50

func (c *call) list(ctx context.Context) (bitlinks, error) {
	s, err := c.sieve()
	if err != nil {
		return bitlinks{}, err
	}
	shown := bitlinks{[]bitlink{}, pagination{Size: s.Limit}}
	for reads := 0; reads < maxReads && s.Limit > 0; reads++ {
		found, err := c.Search.List(ctx, c.actor, s.Filter, s.Request)
		if err != nil {
			return shown, err
		}
		for _, v := range found.Items {
			if v.CreatedAt.Before(s.after) {
				return shown, nil
			}
			if b := c.show(v); s.passes(b) {
				shown.Links = append(shown.Links, b)
				s.Limit--
			}
		}
		if found.NextCursor == nil {
			return shown, nil
		}
		s.Cursor = *found.NextCursor
	}
	next := c.r.URL.Query()
	next.Set("search_after", s.Cursor)
	shown.Pagination.SearchAfter, shown.Pagination.Next = s.Cursor, c.origin+c.r.URL.EscapedPath()+"?"+next.Encode()
	return shown, nil
}
