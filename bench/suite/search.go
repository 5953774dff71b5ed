package suite

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"pipit/bench/stack"
)

var titleWords = strings.Fields(`autumn basket candle delivery event festival garden harvest invite journey kitchen lantern market
	notebook orchard parcel quarter recipe season ticket update voucher weekend yearly`)

// search grows the installation to five times its campaign, and asks for links that are old, rare or absent.
func (b *Suite) search(ctx context.Context, s *installation, have int) error {
	if _, err := stack.Call[struct{}](ctx, s.API, http.MethodPost, "/v1/domains", map[string]string{"name": "rare.example"}); err != nil {
		return err
	}
	codes, err := s.fill(ctx, 4*have, func(i int) string {
		if i == 5 {
			return `{"url":"https://museum.example/exhibits/narwhal","title":"Zebra crossing","code":"poster-north","domain":"rare.example","tags":["poster"]}`
		}
		return fmt.Sprintf(`{"url":%q,"title":"%s %s %d","tags":["batch-%d"]}`,
			destination(have+i), titleWords[i/1000%len(titleWords)], titleWords[i%len(titleWords)], i%997, i*40/(4*have))
	})
	if err != nil {
		return err
	}
	if err := s.rest(ctx); err != nil {
		return err
	}
	for _, ask := range []struct {
		what, name, value string
		finds             bool
	}{
		{"the newest", "", "", true}, {"an old campaign", "campaign", "spring", true}, {"an old tag", "tag", "batch-0", true}, {"a tag on one link", "tag", "poster", true},
		{"a domain with one link", "domain", "rare.example", true}, {"a creator with none", "created_by", "key:9", false},
		{"disabled, all old", "status", "disabled", true}, {"expired, none", "status", "expired", false},
		{"search: a generated code", "q", codes[7], true}, {"search: a custom code", "q", "poster-north", true}, {"search: a rare title", "q", "zebra", true},
		{"search: a common title", "q", "harvest ticket", true}, {"search: a destination's host", "q", "museum.example", true},
		{"search: a whole destination", "q", destination(7), true}, {"search: no match", "q", "xylophone", false},
	} {
		path := "/v1/links"
		if ask.name != "" {
			path += "?" + url.Values{ask.name: {ask.value}}.Encode()
		}
		if err := b.quick(ctx, s.API, fmt.Sprintf("list at %d links: %s", 5*have, ask.what), path, 200*time.Millisecond); err != nil {
			return err
		}
		if found, err := stack.Call[struct{ Items []stack.Link }](ctx, s.API, http.MethodGet, path, nil); err != nil || (len(found.Items) > 0) != ask.finds {
			return fmt.Errorf("%s found %d links: %w", path, len(found.Items), err)
		}
	}
	return nil
}
