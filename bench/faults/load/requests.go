package load

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"pipit/bench/faults/history"
	"pipit/bench/stack"
)

const (
	// visitPatience is far beyond any noise, so a visit that runs out of it has failed.
	visitPatience = 20 * time.Second
	// callPatience is when a client tries the other control instance.
	callPatience = 2 * time.Second
)

// tails are what a redirect is tempted to tidy.
var tails = []string{"", "/a%2Fb//c/../d", "?q=a+b%20c&q=%e4%bd%a0&", "#part%7C|^", "/%2e%2e/;x=1?", "/{a}[b]~'c'?=&&#", "/CamelCase/./"}

// newURL is one that no other write has, so that an answer tells which write it shows.
func (u *user) newURL() string {
	return fmt.Sprintf("https://example.com/%d%s", u.serial.Add(1), tails[u.random.IntN(len(tails))])
}

func (l *Load) ask(ctx context.Context, front stack.Client, edge int, code string) history.Visit {
	ctx, cancel := context.WithTimeout(ctx, visitPatience)
	defer cancel()
	began := l.History.Now()
	answer, _ := front.Do(ctx, http.MethodGet, "/"+code, nil)
	return history.Visit{
		Span: history.Span{Begin: began, End: l.History.Now()}, Edge: l.Rig.Answered(edge, answer), Status: answer.Status, Location: answer.Location(),
	}
}

// Visit follows a link through one of the rig's fronts.
func (l *Load) Visit(ctx context.Context, edge int, link *history.Link) history.Visit {
	return l.Record(link, l.ask(ctx, l.Rig.Fronts[edge], edge, link.Code))
}

// visitEdge goes round nginx, if there is one.
func (l *Load) visitEdge(ctx context.Context, edge int, link *history.Link) history.Visit {
	return l.Record(link, l.ask(ctx, stack.Client{URL: l.Rig.Edges[edge].URL}, edge, link.Code))
}

// Record adds a visit to the history.
func (l *Load) Record(link *history.Link, visit history.Visit) history.Visit {
	l.History.Update(func() { link.Visits = append(link.Visits, visit) })
	return visit
}

// Probe asks for a code that was never issued.
func (l *Load) Probe(ctx context.Context, edge int) { l.probe(ctx, l.Rig.Fronts[edge], edge) }

func (l *Load) probe(ctx context.Context, front stack.Client, edge int) history.Visit {
	visit := l.ask(ctx, front, edge, fmt.Sprint("unknown-", l.serial.Add(1)))
	l.History.Update(func() { l.History.Probes = append(l.History.Probes, visit) })
	return visit
}

type draft struct {
	URL       string `json:"url"`
	MaxClicks int    `json:"max_clicks,omitempty"`
	// Reuse is off, so that only the Idempotency-Key keeps a repeated create from making a second link.
	Reuse *bool `json:"reuse,omitempty"`
}

// call repeats a request, on each control instance in turn, until one decides it or the load stops.
func (u *user) call(ctx context.Context, method, path, body string, headers ...string) (answer stack.Answer, tries int) {
	for api := u.random.IntN(2); ; api = 1 - api {
		if !u.HoldWrites.Load() {
			patience := callPatience
			if u.Rig.Shape.Nginx {
				patience = visitPatience // trying the other is then nginx's job
			}
			asking, cancel := context.WithTimeout(ctx, patience)
			began := u.History.Now()
			answer, err := u.Rig.APIs[api].Do(asking, method, path, body, headers...)
			cancel()
			tries++
			decided := err == nil && answer.Status < http.StatusInternalServerError
			u.History.Update(func() {
				if u.History.Calls++; !decided {
					u.History.Refused = append(u.History.Refused, history.Span{Begin: began, End: u.History.Now()})
				}
			})
			if decided {
				return answer, tries
			}
		}
		if !u.pause(ctx, 50*time.Millisecond) {
			return stack.Answer{}, tries
		}
	}
}

func encode(d draft) string {
	text, _ := json.Marshal(d) // strings and numbers cannot fail
	return string(text)
}

// create returns nil unless the link was acknowledged.
func (u *user) create(ctx context.Context, limit int) *history.Link {
	url, began := u.newURL(), u.History.Now()
	answer, _ := u.call(ctx, http.MethodPost, "/v1/links", encode(draft{url, limit, new(false)}), "Idempotency-Key", url)
	var made stack.Link
	if json.Unmarshal([]byte(answer.Body), &made) != nil || answer.Status >= http.StatusMultipleChoices {
		return nil
	}
	return u.created(made.Code, url, limit, began)
}

func (l *Load) created(code, url string, limit int, began time.Duration) *history.Link {
	link := &history.Link{Code: code, Limit: limit, Writes: []history.Write{{Span: history.Span{Begin: began, End: l.History.Now()}, URL: url, Acked: true}}}
	l.History.Update(func() { l.History.Links = append(l.History.Links, link) })
	return link
}

// edit gives a link a URL, or with none deletes it. It reports whether the first try was acknowledged.
func (u *user) edit(ctx context.Context, link *history.Link, url string) bool {
	method, body := http.MethodPatch, encode(draft{URL: url})
	if url == "" {
		method, body = http.MethodDelete, ""
	}
	began := u.History.Now()
	answer, tries := u.call(ctx, method, "/v1/links/"+link.Code, body)
	write := history.Write{Span: history.Span{Begin: began, End: u.History.Now()}, URL: url, Acked: answer.Status/100 == 2}
	u.History.Update(func() { link.Writes = append(link.Writes, write) })
	return write.Acked && tries == 1
}
