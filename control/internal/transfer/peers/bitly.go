package peers

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"pipit/control/internal/links"
)

var bitly = service{
	name: "Bitly", flag: "bitly", example: "https://api-ssl.bitly.com", header: "Authorization", scheme: "Bearer ",
	apiPath: regexp.MustCompile(`(/v4)?/*$`),
}

type bitlink struct {
	ID             string            `json:"id"`
	LongURL        string            `json:"long_url"`
	Title          string            `json:"title"`
	Tags           []string          `json:"tags"`
	Archived       bool              `json:"archived"`
	Deleted        bool              `json:"is_deleted"`
	CreatedAt      moment            `json:"created_at"`
	ExpirationAt   moment            `json:"expiration_at"`
	CustomBitlinks []string          `json:"custom_bitlinks"`
	Deeplinks      []json.RawMessage `json:"deeplinks"`
	DynamicRouting []json.RawMessage `json:"dynamic_routing"`
}

type bitlyReader struct {
	*export
	uncounted bool // the plan has no clicks
}

// Bitly writes the links of all of the account's groups, with their custom back-halves and their clicks.
func Bitly(ctx context.Context, account Account, w io.Writer) error {
	return account.export(bitly, w, func(e *export) error { return (&bitlyReader{export: e}).groups(ctx) })
}

func (r *bitlyReader) groups(ctx context.Context) error {
	found, err := get[struct{ Groups []struct{ GUID string } }](ctx, r.reader, "v4/groups", nil)
	if err != nil {
		return err
	}
	if found.Groups == nil {
		return r.foreign()
	}
	for i := 0; i < len(found.Groups) && err == nil; i++ {
		err = r.group(ctx, found.Groups[i].GUID)
	}
	return err
}

func (r *bitlyReader) group(ctx context.Context, guid string) error {
	path, query := "v4/groups/"+url.PathEscape(guid)+"/bitlinks", url.Values{"size": {"100"}, "archived": {"both"}}
	for {
		page, err := get[struct {
			Links      []bitlink
			Pagination struct{ Next string }
		}](ctx, r.reader, path, query)
		for i := 0; i < len(page.Links) && err == nil; i++ {
			err = r.write(ctx, &page.Links[i])
		}
		if err != nil || page.Pagination.Next == "" {
			return err
		}
		next, err := url.Parse(page.Pagination.Next)
		if err != nil {
			return r.foreign()
		}
		// Only its query is taken, so that the key goes to no other host.
		before := query.Encode()
		maps.Copy(query, next.Query())
		if query.Encode() == before {
			return r.foreign()
		}
	}
}

func (r *bitlyReader) write(ctx context.Context, b *bitlink) (err error) {
	if b.Deleted {
		return nil
	}
	if len(b.Deeplinks)+len(b.DynamicRouting) > 0 {
		r.Note(b.ID + ": its deep links and routing do not carry over; add rules to the link")
	}
	var d links.Draft
	d.URL, d.Title, d.Tags, d.CreatedAt, d.ExpiresAt = b.LongURL, b.Title, b.Tags, b.CreatedAt.at, b.ExpirationAt.at
	if b.Archived {
		d.Tags = append(d.Tags, "archived")
	}
	for _, name := range b.CustomBitlinks {
		if _, id, _ := strings.Cut(name, "://"); id == b.ID {
			continue
		}
		if err := r.link(name, d); err != nil {
			return err
		}
	}
	d.Clicks, err = r.clicks(ctx, b.ID)
	if err != nil {
		return err
	}
	r.Progress("downloading", r.links, 0)
	return r.link(b.ID, d)
}

func (r *bitlyReader) clicks(ctx context.Context, id string) (int64, error) {
	if r.uncounted {
		return 0, nil
	}
	path := (&url.URL{Path: "v4/bitlinks/" + id + "/clicks/summary"}).EscapedPath()
	summary, err := get[struct {
		Total int64 `json:"total_clicks"`
	}](ctx, r.reader, path, url.Values{"unit": {"month"}, "units": {"-1"}},
		http.StatusPaymentRequired, http.StatusForbidden, http.StatusNotFound, http.StatusGone)
	refused, _ := errors.AsType[refusal](err)
	switch refused {
	case http.StatusPaymentRequired:
		r.uncounted = true
		r.Note("the account's plan does not give clicks, so the links start from none")
	case http.StatusForbidden, http.StatusNotFound, http.StatusGone:
		r.Note(id + ": Bitly does not give its clicks, so it starts from none")
	default:
		return summary.Total, err
	}
	return 0, nil
}
