package messages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"pipit/control/internal/access"
	"pipit/control/internal/destination"
	"pipit/control/internal/domains"
	"pipit/control/internal/links"
	"pipit/control/internal/messages/sms"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/safety"
)

const (
	// MaxText is the most characters in a message.
	MaxText = 10_000
	maxURLs = 50
)

// Service is safe for concurrent use.
type Service struct {
	Links   *links.Service
	Domains *domains.Registry
	Safety  *safety.Service
}

// Draft is a text, and the settings of all its links.
type Draft struct {
	Text       string `json:"text" maxLength:"10000" example:"Your order is on its way: https://example.com/track?id=81."`
	OmitScheme bool   `json:"omit_scheme,omitempty" doc:"Write the links without https://."`
	// URL hides the link's own, which the text gives.
	URL string `json:"url,omitempty" hidden:"true"`
	links.Draft
}

// Message is a text with short links.
type Message struct {
	Text  string       `json:"text"`
	Links []links.View `json:"links" nullable:"false" doc:"One for each distinct URL, in the text's order."`
	sms.Count
	SegmentsBefore int `json:"segments_before" doc:"Of the text as it was given."`
}

// Shorten replaces each URL in a text with a short link, and changes nothing else. A link that is short already stays.
// Every destination is checked before the first link is made.
func (s *Service) Shorten(ctx context.Context, actor access.Actor, d Draft, idempotencyKey string) (Message, error) {
	err := cmp.Or(actor.Need(access.Editor), d.check(), problem.CheckText("Idempotency-Key", idempotencyKey, 240))
	if err != nil {
		return Message{}, err
	}
	spans, urls, err := s.destinations(ctx, actor, d.Text)
	if err != nil {
		return Message{}, err
	}
	if d.Code != "" && len(urls) > 1 {
		return Message{}, problem.Invalid("code", "works for one link, and the text has %d URLs", len(urls))
	}
	if err := s.rehearse(ctx, actor, d.Draft, urls); err != nil {
		return Message{}, err
	}
	m := Message{Links: make([]links.View, len(urls)), SegmentsBefore: sms.Measure(d.Text).Segments}
	for i, url := range urls {
		link, key := d.Detached(), ""
		link.URL = url
		if idempotencyKey != "" {
			key = fmt.Sprintf("%s message %d", idempotencyKey, i)
		}
		m.Links[i], err = s.Links.Create(ctx, actor, link, key)
		if err != nil {
			return Message{}, aboutText(url, err)
		}
	}
	m.Text = d.Text
	for _, at := range slices.Backward(spans) {
		short := m.Links[slices.Index(urls, d.Text[at.from:at.to])].ShortURL
		if d.OmitScheme {
			short = OmitScheme(d.Text[:at.from], short)
		}
		m.Text = m.Text[:at.from] + short + m.Text[at.to:]
	}
	m.Count = sms.Measure(m.Text)
	return m, nil
}

// OmitScheme returns a short URL without its scheme, unless the text before it would then run into its host name.
func OmitScheme(before, shortURL string) string {
	if last, _ := utf8.DecodeLastRuneInString(before); endsInLabel(before) || strings.ContainsRune(addressSigns, last) {
		return shortURL
	}
	return domains.WithoutScheme(shortURL)
}

func (d *Draft) check() error {
	switch length := utf8.RuneCountInString(d.Text); {
	case strings.TrimSpace(d.Text) == "":
		return problem.Invalid("text", "is required")
	case !utf8.ValidString(d.Text):
		return problem.Invalid("text", "is not valid UTF-8")
	case length > MaxText:
		return problem.Invalid("text", "has %d characters; the limit is %d", length, MaxText)
	case d.URL != "":
		return problem.Invalid("url", "cannot be set: the URLs are those in the text")
	case d.Past != links.Past{}:
		return problem.Invalid("body", "has a field that is only for imports")
	}
	return nil
}

// destinations returns where a text's long URLs stand, and each of them once.
func (s *Service) destinations(
	ctx context.Context, actor access.Actor, text string,
) (spans []span, urls []string, err error) {
	var uses []safety.Use
	for _, at := range findURLs(text) {
		url := text[at.from:at.to]
		parsed, err := destination.Parse(url)
		if err != nil {
			return nil, nil, aboutText(url, problem.Invalid("url", "%v", err))
		}
		if s.Domains.Serving(parsed) != nil {
			continue
		}
		spans = append(spans, at)
		if !slices.Contains(urls, url) {
			urls, uses = append(urls, url), append(uses, safety.Use{Field: "url", URL: parsed})
		}
	}
	if len(urls) > maxURLs {
		return nil, nil, problem.Invalid("text", "has %d URLs; the limit is %d", len(urls), maxURLs)
	}
	refusals, err := s.Safety.CheckEach(ctx, actor.Workspace, uses)
	for i, refusal := range refusals {
		err = cmp.Or(err, aboutText(urls[i], refusal))
	}
	return spans, urls, err
}

// rehearse makes the links in a dry run, since the settings can refuse a later URL that is sound by itself.
func (s *Service) rehearse(ctx context.Context, actor access.Actor, shared links.Draft, urls []string) error {
	if len(urls) < 2 {
		return nil
	}
	// Neither depends on the URL. A password is slow to hash, and an ID means more to a bulk job than to a create.
	shared.Password, shared.ExternalID = "", ""
	line := 0
	next := func() (links.Row, error) {
		if line == len(urls) {
			return links.Row{}, io.EOF
		}
		link := shared.Detached()
		link.URL = urls[line]
		line++
		return links.Row{Line: line, Draft: link}, nil
	}
	var refusal error
	emit := func(results []links.Result) error {
		for _, result := range results {
			refusal = cmp.Or(refusal, aboutText(urls[result.Line-1], result.Err))
		}
		return nil
	}
	err := s.Links.Bulk(ctx, actor, links.BulkOptions{DryRun: true}, links.BulkStream{Next: next, Emit: emit})
	return cmp.Or(refusal, err)
}

// aboutText turns an error about a link's url into one about the text, which is what the caller can change.
// An error about a UTM parameter keeps its field, and names the URL.
func aboutText(url string, err error) error {
	wrong, ok := errors.AsType[*problem.Error](err)
	if ok && strings.HasPrefix(wrong.Field, "utm.") {
		return problem.Invalid(wrong.Field, "%s: %.200q", wrong.Message, url)
	}
	if !ok || wrong.Field != "url" {
		return err
	}
	message := fmt.Sprintf("has the URL %.200q, which cannot be shortened: %s", url, wrong.Message)
	return &problem.Error{Kind: wrong.Kind, Field: "text", Message: message, Cause: wrong.Cause}
}
