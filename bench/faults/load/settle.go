package load

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"pipit/bench/faults/history"
	"pipit/bench/faults/rig"
	"pipit/bench/stack"
)

// Gauge fails unless a part's metric is within a range.
func Gauge(ctx context.Context, part *stack.Part, name string, least, most float64) error {
	ctx, cancel := context.WithTimeout(ctx, visitPatience)
	defer cancel()
	metrics, err := part.Metrics(ctx)
	if value, ok := metrics[name]; err == nil && (!ok || value < least || value > most) {
		err = fmt.Errorf("%s is %v in %s", name, value, part.Log)
	}
	return err
}

func expect(visit history.Visit, status int) error {
	if visit.Status != status {
		return errors.New(visit.String())
	}
	return nil
}

// Warm returns once an edge has every hot link in memory: it has served them all, and fetched nothing meanwhile.
func (l *Load) Warm(ctx context.Context, edge int) error {
	part := &l.Rig.Edges[edge].Part
	return rig.Await(ctx, "the edge has cached the hot links", func() error {
		before, err := part.Metrics(ctx)
		for _, link := range l.Hot {
			err = errors.Join(err, expect(l.visitEdge(ctx, edge, link), http.StatusFound))
		}
		const hits = `pipit_edge_lookups_total{result="hit",tier="memory"}`
		return errors.Join(err, Gauge(ctx, part, hits, before[hits]+hotLinks, 1<<53))
	})
}

// Recover returns once every part does all of its work again.
func (l *Load) Recover(ctx context.Context) error {
	return rig.Await(ctx, "the installation has recovered", func() (err error) {
		for i, edge := range l.Rig.Edges {
			err = errors.Join(err, Gauge(ctx, &edge.Part, "pipit_edge_feed_connected", 1, 1), Gauge(ctx, &edge.Part, "pipit_edge_redis_up", 1, 1),
				Gauge(ctx, &edge.Part, "pipit_edge_filter_fill", 0, 1), Gauge(ctx, &l.Rig.Controls[i].Part, "pipit_redis_up", 1, 1))
		}
		for i := 0; i < len(l.Rig.Edges) && err == nil; i++ {
			err = l.tryAll(ctx, i)
		}
		return err
	})
}

// tryAll has one control instance make a limited link, and one edge spend a click of it and confirm a 404.
func (l *Load) tryAll(ctx context.Context, i int) error {
	asking, cancel := context.WithTimeout(ctx, callPatience)
	defer cancel()
	url, began := l.cast(-1).newURL(), l.History.Now()
	made, err := stack.Call[stack.Link](asking, l.Rig.Controls[i].API, http.MethodPost, "/v1/links", draft{URL: url, MaxClicks: 1})
	if err != nil {
		return err
	}
	return errors.Join(expect(l.visitEdge(ctx, i, l.created(made.Code, url, 1, began)), http.StatusFound), l.Confirmed(ctx, i))
}

// Confirmed succeeds if an edge can prove a 404, and so has every write before the call.
func (l *Load) Confirmed(ctx context.Context, edge int) error {
	return expect(l.probe(ctx, stack.Client{URL: l.Rig.Edges[edge].URL}, edge), http.StatusNotFound)
}

// Pushed checks that an edit reaches each edge unasked. The users must have left, since a 404 would fetch it too.
func (l *Load) Pushed(ctx context.Context) error {
	u := l.cast(-2)
	var link *history.Link
	var url string
	if err := rig.Await(ctx, "a cached link is edited", func() error {
		if link, url = u.create(ctx, 0), u.newURL(); link == nil {
			return errors.New("the create failed")
		}
		for edge := range l.Rig.Edges {
			l.visitEdge(ctx, edge, link)
		}
		if !u.edit(ctx, link, url) {
			return errors.New("the edit failed")
		}
		return nil
	}); err != nil {
		return err
	}
	// A hundred times the promise's 50 ms.
	waiting, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	return rig.Await(waiting, "an edit is pushed to every edge", func() error {
		for edge := range l.Rig.Edges {
			if visit := l.visitEdge(ctx, edge, link); visit.Location != url {
				return errors.New(visit.String())
			}
		}
		return nil
	})
}
