// Package bitly answers Bitly's v4 API, so that its clients need only another address and key.
package bitly

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"pipit/control/internal/access"
	"pipit/control/internal/plumbing/jsonbody"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/web/gate"
	"pipit/control/internal/web/usecases"
)

// Prefix starts every path of the API.
const Prefix = "/v4/"

// Adapter is safe for concurrent use.
type Adapter struct {
	usecases.All
	gate *gate.Gate
	// origin is the API's public address, for the URLs that answers give.
	origin string
}

// New returns the adapter.
func New(useCases usecases.All, g *gate.Gate, origin string) *Adapter {
	return &Adapter{useCases, g, origin}
}

// call is one request on its way.
type call struct {
	*Adapter
	w     http.ResponseWriter
	r     *http.Request
	actor access.Actor
	// name is what stands for * in the route: a bitlink, a group or a QR code.
	name string
}

// reply is a whole answer.
type reply struct {
	status      int
	contentType string
	write       func(io.Writer) error
}

func asJSON[Body any](status int, body Body) reply {
	return reply{status, "application/json", func(w io.Writer) error { return gate.NewEncoder(w).Encode(body) }}
}

func (a *Adapter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	began := time.Now()
	c := &call{Adapter: a, w: w, r: r}
	to := c.findRoute()
	// Some clients send the token with no scheme, which Bitly takes.
	key := cmp.Or(gate.Bearer(r), r.Header.Get("Authorization"))
	answer, err := gate.Call(a.gate, w, r, key, to.need, func(ctx context.Context, actor access.Actor) (reply, error) {
		c.actor = actor
		return to.answer(c, ctx)
	})
	if err != nil {
		answer = c.explain(err)
	}
	gate.Begin(w)
	w.Header().Set("Content-Type", answer.contentType)
	w.WriteHeader(answer.status)
	_ = answer.write(w) // the caller may have left
	a.gate.Observe("bitly."+to.id, answer.status, began)
}

// decode passes over unknown members, as Bitly does: its clients send a domain and a long_url with every request.
func decode[Body any](c *call) (body Body, err error) {
	text, err := gate.ReadBody(c.w, c.r)
	if err := cmp.Or(err, jsonbody.CheckLimits(text)); err != nil {
		return body, err
	}
	err = json.Unmarshal(text, &body)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		member := wrong.Field[strings.LastIndex(wrong.Field, ".")+1:]
		return body, problem.Invalid(member, "cannot be a JSON %s", wrong.Value)
	} else if err != nil {
		return body, problem.Invalid("body", "must be a JSON object")
	}
	return body, nil
}

// timeLayout is how Bitly writes times.
const timeLayout = "2006-01-02T15:04:05-0700"

func showTime(t time.Time) string { return t.UTC().Format(timeLayout) }

// parseTime takes an offset with or without a colon. Its plus sign arrives as a space if it was not escaped.
func parseTime(field, text string) (time.Time, error) {
	for _, layout := range []string{timeLayout, time.RFC3339} {
		if t, err := time.Parse(layout, strings.Replace(text, " ", "+", 1)); err == nil {
			return t, nil
		}
	}
	return time.Time{}, problem.Invalid(field, "must be a time such as 2030-01-31T18:00:00+0000")
}
