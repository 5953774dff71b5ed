package redirect

import (
	"html/template"

	"pipit/edge/internal/pages"
	"pipit/edge/internal/resolve"
	"pipit/shared/agent"
	"pipit/shared/behaviour"
)

// wantsCard reports a chat app that has come to draw the link's preview.
func wantsCard(in *Incoming, b *behaviour.Behaviour) bool {
	return b.Preview != nil && agent.FetchesPreviews(in.header.UserAgent())
}

// card comes before a link's rules and guards. It has nothing of the destination, and spends no click.
func (h *Handler) card(v *visit, e *resolve.Entry) {
	h.page(v, pages.Card, pages.Data{Card: *e.Behaviour.Preview})
	h.record(&v.Incoming, e, nil)
}

// lead sends a visitor on. A person whose way leads into an app gets a page that can fall back, to withoutApp unless
// that is empty; a program cannot use one, and gets the redirect.
func (h *Handler) lead(v *visit, status int, location []byte, withoutApp func() string) {
	if !behaviour.OpensApp(text(location)) || v.verifies != 0 || v.IsHead() || agent.IsBot(v.UserAgent()) {
		send(v, status, location)
		return
	}
	// Control has refused the schemes that run code.
	h.page(v, pages.App, pages.Data{AppURL: template.URL(location), FallbackURL: template.URL(withoutApp())})
}

// withoutApp returns where the page falls back to. The link's own URL gets the click's ID there too.
func (h *Handler) withoutApp(v *visit, e *resolve.Entry, b *behaviour.Behaviour, rest string, rule []byte) string {
	page := b.WithoutApp(e.URL, text(rule), rest, v.query)
	if b.TrackConversions && page == text(b.AppendLocation(nil, e.URL, rest, v.query)) {
		return string(h.withClickID(&v.Incoming, e, bytesOf(page), rule))
	}
	return page
}
