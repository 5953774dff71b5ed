package campaigns

import (
	"context"
	"reflect"

	"pipit/control/internal/access"
	"pipit/control/internal/links"
	"pipit/control/internal/links/search"
)

const (
	// previewLinks keeps a preview within the time of a request.
	previewLinks = 50 * stepLinks
	firstSamples = 5
)

// Preview is what a job would do.
type Preview struct {
	Total   int64    `json:"total" doc:"The campaign's links."`
	Checked int64    `json:"checked" doc:"The oldest links, up to 50,000. The other counts are of these."`
	Changed int64    `json:"changed"`
	Notes   []Note   `json:"notes" nullable:"false"`
	Samples []Sample `json:"samples" nullable:"false" doc:"The first five links, and the example of each note."`
}

// Sample is a link's destination before and after.
type Sample struct {
	Code string `json:"code"`
	From string `json:"from"`
	To   string `json:"to"`
}

// Preview runs an order on copies of the links, in the same steps as a job.
func (s *Service) Preview(ctx context.Context, actor access.Actor, name string, order Order) (Preview, error) {
	c, err := s.check(ctx, actor, name, &order)
	if err != nil {
		return Preview{}, err
	}
	p := Preview{Total: *c.Links, Notes: []Note{}, Samples: []Sample{}}
	var after links.Position
	for p.Checked < previewLinks {
		some, err := s.Search.Walk(ctx, actor, search.Filter{Campaign: name}, after, stepLinks)
		if err != nil || len(some) == 0 {
			return p, err
		}
		if err := p.add(&order, some); err != nil {
			return p, err
		}
		after = some[len(some)-1].Position()
	}
	return p, nil
}

func (p *Preview) add(order *Order, some []*links.Link) (err error) {
	effects := make([]effect, len(some))
	for i, l := range some {
		before := l.Settings
		effects[i], err = order.apply(l)
		if err != nil {
			return err
		}
		if !reflect.DeepEqual(before, l.Settings) {
			p.Changed++
		}
	}
	known := len(p.Notes)
	p.Notes = withNotes(p.Notes, effects)
	examples := map[string]bool{}
	for _, note := range p.Notes[known:] {
		examples[note.Example] = true
	}
	for _, e := range effects {
		if p.Checked < firstSamples || examples[e.Code] {
			p.Samples = append(p.Samples, e.Sample)
		}
		p.Checked++
	}
	return nil
}
