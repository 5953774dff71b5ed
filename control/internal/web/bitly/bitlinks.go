package bitly

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"pipit/control/internal/domains"
	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/problem"
)

const (
	// theirDomain is what clients send unless they are told another.
	theirDomain = "bit.ly"
	// archivedTag marks a link that Bitly would hide from its lists. It goes on redirecting.
	archivedTag = "archived"
)

type expanded struct {
	ID        string `json:"id"`
	Link      string `json:"link"`
	LongURL   string `json:"long_url"`
	CreatedAt string `json:"created_at"`
}

type bitlink struct {
	expanded
	Title          string            `json:"title,omitempty"`
	Archived       bool              `json:"archived"`
	CreatedBy      string            `json:"created_by"`
	ExpirationAt   string            `json:"expiration_at,omitempty"`
	CustomBitlinks []string          `json:"custom_bitlinks"`
	Tags           []string          `json:"tags"`
	Deeplinks      []string          `json:"deeplinks"`
	References     map[string]string `json:"references"`
}

func (c *call) show(v links.View) bitlink {
	b := bitlink{
		expanded: expanded{domains.WithoutScheme(v.ShortURL), v.ShortURL, v.URL, showTime(v.CreatedAt)},
		Title:    v.Title, CreatedBy: v.CreatedBy, CustomBitlinks: []string{}, Deeplinks: []string{},
		References: map[string]string{"group": c.origin + Prefix + "groups/" + c.guid()},
	}
	b.Tags, b.Archived = withoutArchived(v.Tags)
	if v.ExpiresAt != nil {
		b.ExpirationAt = showTime(*v.ExpiresAt)
	}
	return b
}

func withoutArchived(tags []string) (others []string, archived bool) {
	others = slices.DeleteFunc(append([]string{}, tags...), func(tag string) bool { return tag == archivedTag })
	return others, len(others) < len(tags)
}

// split cuts a bitlink, with or without its scheme, into a domain and a code.
func split(field, id string) (links.Ref, error) {
	domain, code, _ := strings.Cut(domains.WithoutScheme(id), "/")
	if code == "" {
		return links.Ref{}, problem.Invalid(field, "must be a domain and a code, such as go.example.com/abc")
	}
	if unescaped, err := url.PathUnescape(code); err == nil {
		code = unescaped
	}
	return links.Ref{Domain: domain, Code: code}, nil
}

func ownDomain(name string) string {
	if name == theirDomain {
		return ""
	}
	return name
}

// find takes bit.ly for the domain of links that were imported from there, and else for the default one.
func (c *call) find(ctx context.Context, field, id string) (links.View, error) {
	ref, err := split(field, id)
	if err != nil {
		return links.View{}, err
	}
	if ref.Domain == theirDomain {
		_, err := c.Links.Find(ctx, c.actor, ref) // a deleted link keeps its name too
		if problem.Is(err, problem.KindNotFound) || problem.Is(err, problem.KindForbidden) {
			ref.Domain = ""
		} else if err != nil {
			return links.View{}, err
		}
	}
	return c.Links.Get(ctx, c.actor, ref)
}

func (c *call) named(ctx context.Context) (links.View, error) { return c.find(ctx, "bitlink", c.name) }

func refOf(v links.View) links.Ref { return links.Ref{Domain: v.Domain, Code: v.Code} }

// fields are the members of a create and of an update. One that is null changes nothing.
type fields struct {
	LongURL        *string           `json:"long_url"`
	Title          *string           `json:"title"`
	Tags           *[]string         `json:"tags"`
	Archived       *bool             `json:"archived"`
	ExpirationAt   *string           `json:"expiration_at"`
	Deeplinks      []json.RawMessage `json:"deeplinks"`
	DynamicRouting []json.RawMessage `json:"dynamic_routing"`
}

func (f *fields) apply(s *links.Settings) error {
	if len(f.Deeplinks)+len(f.DynamicRouting) > 0 {
		return unsupported("deeplinks and dynamic_routing; give the link rules through /v1 or the dashboard")
	}
	s.URL, s.Title = *cmp.Or(f.LongURL, &s.URL), *cmp.Or(f.Title, &s.Title)
	if f.Tags != nil || f.Archived != nil {
		tags, archived := withoutArchived(s.Tags)
		s.Tags = slices.Clone(*cmp.Or(f.Tags, &tags))
		if *cmp.Or(f.Archived, &archived) {
			s.Tags = append(s.Tags, archivedTag)
		}
	}
	switch {
	case f.ExpirationAt == nil:
	case *f.ExpirationAt == "":
		s.ExpiresAt = nil
	default:
		end, err := parseTime("expiration_at", *f.ExpirationAt)
		s.ExpiresAt = &end
		return err
	}
	return nil
}

func (c *call) create(ctx context.Context) (reply, error) {
	wanted, err := decode[struct {
		fields
		Domain       string `json:"domain"`
		Keyword      string `json:"keyword"`
		BitlinkID    string `json:"bitlink_id"`
		ForceNewLink bool   `json:"force_new_link"`
	}](c)
	draft := links.Draft{Domain: ownDomain(wanted.Domain), Code: wanted.Keyword, Reuse: new(!wanted.ForceNewLink)}
	if err := cmp.Or(err, wanted.apply(&draft.Settings)); err != nil {
		return reply{}, err
	}
	if wanted.BitlinkID != "" {
		return reply{}, unsupported("bitlink_id here; use custom_bitlinks")
	}
	v, err := c.Links.Create(ctx, c.actor, draft, "")
	if v.Reused {
		return asJSON(http.StatusOK, c.show(v)), err
	}
	return asJSON(http.StatusCreated, c.show(v)), err
}

// pointer is a body that names a bitlink.
type pointer struct {
	BitlinkID string `json:"bitlink_id"`
}

func (c *call) expand(ctx context.Context) (expanded, error) {
	wanted, err := decode[pointer](c)
	if err != nil {
		return expanded{}, err
	}
	v, err := c.find(ctx, "bitlink_id", wanted.BitlinkID)
	return c.show(v).expanded, err
}

func (c *call) get(ctx context.Context) (bitlink, error) {
	v, err := c.named(ctx)
	return c.show(v), err
}

func (c *call) update(ctx context.Context) (bitlink, error) {
	wanted, decodeErr := decode[fields](c)
	v, err := c.named(ctx)
	if err := cmp.Or(decodeErr, err); err != nil {
		return bitlink{}, err
	}
	v, err = c.Links.Edit(ctx, c.actor, refOf(v), links.Edit{Settings: wanted.apply})
	return c.show(v), err
}

type deletion struct {
	Links []map[string]string `json:"links_deleted"`
}

func (c *call) remove(ctx context.Context) (deletion, error) {
	v, err := c.named(ctx)
	if err == nil {
		err = c.Links.Delete(ctx, c.actor, refOf(v), true)
	}
	return deletion{[]map[string]string{{"id": c.show(v).ID}}}, err
}
