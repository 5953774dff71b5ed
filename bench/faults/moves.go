package faults

import (
	"fmt"
	"time"

	"pipit/bench/faults/history"
	"pipit/bench/faults/relay"
	"pipit/bench/faults/rig"
	"pipit/bench/stack"
	"pipit/shared/pace"
)

// How long a fault lasts.
const (
	brief = time.Second
	// long outlasts the three seconds after which an edge gives up a silent feed.
	long = 3500 * time.Millisecond
)

var (
	cut  = relay.Trouble{Cut: true}
	slow = relay.Trouble{Delay: 100 * time.Millisecond}
)

// hold lets a fault last, with a seeded extra so that it ends at another point of the programs' timers.
func (t *trial) hold(least time.Duration) {
	pace.Wait(t.ctx, least+time.Duration(t.random.Int64N(int64(300*time.Millisecond))))
	t.must(t.ctx.Err())
}

// disturb sets a trouble on relays until the returned function is called.
func disturb(relays []*relay.Relay, trouble relay.Trouble) (mend func()) {
	set := func(trouble relay.Trouble) {
		for _, r := range relays {
			r.Set(trouble)
		}
	}
	set(trouble)
	return func() { set(relay.Trouble{}) }
}

// begin opens a span at the present, and returns what closes it.
func (t *trial) begin(span *history.Span) (end func()) {
	t.history.Update(func() { *span = history.Span{Begin: t.history.Now(), End: history.Forever} })
	return func() { t.history.Update(func() { span.End = t.history.Now() }) }
}

// absent declares an edge the victim until the returned function is called.
func (t *trial) absent(absence history.Absence) (back func()) {
	t.history.Update(func() { t.history.Absences = append(t.history.Absences, &absence) })
	return t.begin(&absence.Span)
}

// rewinding declares that the commits until the returned function is called will be lost.
func (t *trial) rewinding() (end func()) {
	t.history.Rewind = new(history.Span)
	return t.begin(t.history.Rewind)
}

// start tries again while what a killed server has left, such as Postgres's shared memory, is still held.
func (t *trial) start(parts ...*stack.Part) {
	for _, part := range parts {
		t.await("a part starts", func() error { return part.Start(t.ctx) })
	}
}

// restartEdge takes an edge down, runs meanwhile, and returns when it serves the hot links from memory again.
func (t *trial) restartEdge(edge int, kill bool, meanwhile func()) {
	part, back := &t.Edges[edge].Part, t.absent(history.Absence{Edge: edge, Restarted: true})
	if kill {
		dead := t.absent(history.Absence{Edge: edge, Killed: true})
		rig.Kill(part)
		dead()
	}
	part.Stop()
	meanwhile()
	t.must(part.Start(t.ctx))
	t.must(t.load.Warm(t.ctx, edge))
	back()
}

// victim picks an edge.
func (t *trial) victim() (edge int, name string) {
	edge = t.random.IntN(len(t.Edges))
	return edge, fmt.Sprint("edge", edge)
}

func (t *trial) controls() []*stack.Part {
	return []*stack.Part{&t.Controls[0].Part, &t.Controls[1].Part}
}

// behindEdges lists all parts but the edges, in the order in which they can start.
func (t *trial) behindEdges() []*stack.Part {
	return append([]*stack.Part{t.Postgres, t.Redis}, t.controls()...)
}

func each(parts []*stack.Part, do func(*stack.Part)) {
	for _, part := range parts {
		do(part)
	}
}

// metric adds up the series of a part's metric that have the labels.
func (t *trial) metric(part *stack.Part, name string, labels ...string) float64 {
	metrics, err := part.Metrics(t.ctx)
	t.must(err)
	return metrics.Sum(name, labels...)
}
