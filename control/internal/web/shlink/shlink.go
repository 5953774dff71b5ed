package shlink

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"pipit/control/internal/access"
	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/jsonbody"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/web/gate"
	"pipit/control/internal/web/usecases"
)

// Prefix starts every path of the API.
const Prefix = "/rest/"

// Adapter is safe for concurrent use.
type Adapter struct {
	usecases.All
	Gate *gate.Gate
}

// call is one request on its way.
type call struct {
	*Adapter
	w     http.ResponseWriter
	r     *http.Request
	actor access.Actor
	query url.Values
	// name is what stands for * in the route: a code, a tag or a domain.
	name string
}

// reply is a whole answer.
type reply struct {
	status      int
	contentType string
	write       func(io.Writer) error
}

func asJSON[Body any](status int, contentType string, body Body) reply {
	return reply{status, contentType, func(w io.Writer) error { return json.NewEncoder(w).Encode(body) }}
}

func asText(status int, text string) reply {
	return reply{status, "text/plain; charset=utf-8", func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}}
}

func (a *Adapter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	began := time.Now()
	c := &call{Adapter: a, w: w, r: r}
	to, answer := c.serve()
	gate.Begin(w)
	if answer.write != nil {
		w.Header().Set("Content-Type", answer.contentType)
	}
	w.WriteHeader(answer.status)
	if answer.write != nil {
		_ = answer.write(w) // the caller may have left
	}
	if to != nil {
		c.Gate.Observe("shlink."+to.id, answer.status, began)
	}
}

func (c *call) serve() (*route, reply) {
	to, refused := c.findRoute()
	if refused != nil {
		return nil, refused.reply()
	}
	var queryErr error
	c.query, queryErr = url.ParseQuery(c.r.URL.RawQuery)
	key := c.r.Header.Get(keyHeader)
	if to.oneStep() {
		key = c.query.Get(keyParameter)
	}
	run := func(ctx context.Context, actor access.Actor) (reply, error) {
		c.actor = actor
		if queryErr != nil {
			return reply{}, problem.Invalid("query", "%v", queryErr)
		}
		return to.answer(c, ctx)
	}
	var (
		answer reply
		err    error
	)
	if to.need == (gate.Need{}) {
		answer, err = run(c.r.Context(), access.Actor{})
	} else {
		answer, err = gate.Call(c.Gate, c.w, c.r, key, to.need, run)
	}
	if err == nil {
		return to, answer
	}
	f := c.explain(to, key, err)
	if to.oneStep() && c.wantsText() {
		return to, asText(f.Status, f.Detail)
	}
	return to, f.reply()
}

func (c *call) wantsText() bool {
	format := c.query.Get("format")
	return format == "txt" || format == "" && strings.HasPrefix(c.r.Header.Get("Accept"), "text/plain")
}

func (c *call) link() links.Ref { return links.Ref{Domain: c.query.Get("domain"), Code: c.name} }

// decode reads the request's JSON. An unknown field is refused, since it could be meant to change a redirect.
func decode[Body any](c *call) (body Body, err error) {
	text, err := gate.ReadBody(c.w, c.r)
	if err != nil {
		return body, err
	}
	return jsonbody.Decode[Body](text)
}

// edit changes the settings of the route's link.
func (c *call) edit(ctx context.Context, change func(*links.Settings)) (links.View, error) {
	return c.Links.Edit(ctx, c.actor, c.link(), links.Edit{Settings: func(s *links.Settings) error {
		change(s)
		return nil
	}})
}
