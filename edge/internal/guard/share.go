package guard

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"pipit/shared/bans"
	"pipit/shared/pace"
	"pipit/shared/redisconn"
)

const (
	sharePause = 250 * time.Millisecond
	// maxBatches bounds each direction of one step, so that neither starves the other.
	maxBatches = 20
)

// subject is whose misses edges add up: a pass, or else a network since its last ban.
type subject struct {
	network netip.Prefix
	lastBan int64
	pass    ticketID
	isPass  bool
}

type report struct {
	subject
	misses int
}

// report queues misses for Redis if there is room, which bounds what a flood can cost Redis.
func (g *Guard) report(s subject, misses int) bool {
	select {
	case g.reports <- report{s, misses}:
		return true
	default:
		return false
	}
}

// Run ages the counts, and exchanges bans and misses with the other edges, until ctx ends.
func (g *Guard) Run(ctx context.Context) {
	if g.config.ScanLimit == 0 {
		<-ctx.Done()
		return
	}
	pace.Every(ctx, sharePause, "sharing bans through Redis", func(ctx context.Context) error {
		if err := g.step(ctx); !errors.Is(err, redisconn.ErrNotConnected) {
			return err
		}
		return nil
	})
}

func (g *Guard) step(ctx context.Context) error {
	if now := g.now(); now.Sub(g.turned) >= window {
		g.turned = now
		g.hits.turn()
		g.banned.prune(now)
	}
	return errors.Join(g.pull(ctx), g.addUp(ctx), g.push(ctx))
}

func (g *Guard) pull(ctx context.Context) error {
	for range maxBatches {
		changes, err := g.store.Follow(ctx, g.position)
		if err != nil {
			return err
		}
		if changes.Lost {
			g.banned.resendAll()
		}
		g.banned.merge(changes.Bans)
		g.position = changes.Next
		if !changes.More {
			break
		}
	}
	return nil
}

func (g *Guard) push(ctx context.Context) error {
	for range maxBatches {
		list := g.banned.outgoing()
		if len(list) == 0 {
			break
		}
		if err := g.store.Put(ctx, list); err != nil {
			return err
		}
		g.banned.merge(list)
	}
	return nil
}

// addUp sends the reports and acts on the totals. If Redis is away they are dropped, and this edge's own counts decide.
func (g *Guard) addUp(ctx context.Context) error {
	counts := map[subject]int{}
	for range len(g.reports) {
		r := <-g.reports
		counts[r.subject] += r.misses
	}
	if len(counts) == 0 {
		return nil
	}
	var subjects []subject
	var misses []bans.Misses
	for s, count := range counts {
		m := bans.Misses{Name: fmt.Sprintf("%s:%d", s.network, s.lastBan), Count: count, Window: window}
		if s.isPass {
			m.Name, m.Window = fmt.Sprintf("pass:%x", s.pass), passMemory
		}
		subjects, misses = append(subjects, s), append(misses, m)
	}
	totals, err := g.store.AddMisses(ctx, misses)
	if err != nil {
		return err
	}
	for i, s := range subjects {
		if s.isPass {
			g.raisePass(s.network, s.pass, int(totals[i]))
		} else if totals[i] >= int64(g.config.ScanLimit) {
			g.ban(s.network, s.lastBan, g.now())
		}
	}
	return nil
}
