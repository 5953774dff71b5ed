package faults

import (
	"errors"
	"fmt"

	"pipit/bench/faults/history"
	"pipit/bench/faults/relay"
	"pipit/bench/faults/rig"
	"pipit/bench/stack"
)

// target is some parts, and the start of their names on the relays.
type target struct {
	parts []*stack.Part
	name  string
}

// harm is done to a target, and undone.
type harm func(*trial, target)

func kill(t *trial, at target) {
	each(at.parts, rig.Kill)
	t.hold(brief)
	t.start(at.parts...)
}

func freeze(t *trial, at target) {
	each(at.parts, rig.Freeze)
	t.hold(long)
	each(at.parts, rig.Thaw)
}

func onWires(trouble relay.Trouble) harm {
	return func(t *trial, at target) {
		defer disturb(t.Between(at.name, ""), trouble)()
		t.hold(long)
	}
}

// partFaults is each harm to each part, and to all but the edges at once.
func partFaults() (all []Fault) {
	for _, h := range []struct {
		name   string
		do     harm
		toEdge func(*trial)
	}{{"kill", kill, killEdge}, {"freeze", freeze, freezeEdge}, {"slow", onWires(slow), isolateEdge(slow)}, {"partition", onWires(cut), isolateEdge(cut)}} {
		all = append(all,
			Fault{Name: h.name + "-edge", inject: h.toEdge},
			Fault{Name: h.name + "-control", inject: func(t *trial) {
				for _, i := range t.random.Perm(len(t.Controls)) { // both in turn, since an edge follows only one
					h.do(t, target{t.controls()[i : i+1], fmt.Sprint("control", i)})
					t.recover()
				}
			}},
			Fault{Name: h.name + "-redis", inject: func(t *trial) { h.do(t, target{[]*stack.Part{t.Redis}, "redis"}) }},
			Fault{Name: h.name + "-postgres", inject: func(t *trial) { h.do(t, target{[]*stack.Part{t.Postgres}, "postgres"}) }},
			Fault{Name: h.name + "-all", inject: func(t *trial) { h.do(t, target{t.behindEdges(), ""}) }},
		)
	}
	return append(all,
		Fault{Name: "kill-edge-with-backlog", inject: killEdgeWithBacklog},
		Fault{Name: "lost-replies-control", inject: loseReplies("edge", "control", "HTTP/1.1 204")},
		Fault{Name: "lost-replies-postgres", inject: loseReplies("control", "postgres", "COMMIT\x00")},
	)
}

func killEdge(t *trial) {
	edge, _ := t.victim()
	t.hold(brief) // so that most of its clicks are older than it may lose
	t.restartEdge(edge, true, func() { t.hold(0) })
}

// killEdgeWithBacklog leaves seconds of clicks in the spool alone.
func killEdgeWithBacklog(t *trial) {
	edge, name := t.victim()
	mend := disturb(t.Between(name, "control"), cut)
	t.hold(2 * brief)
	t.restartEdge(edge, true, mend)
}

func freezeEdge(t *trial) {
	edge, name := t.victim()
	defer t.absent(history.Absence{Edge: edge})()
	freeze(t, target{[]*stack.Part{&t.Edges[edge].Part}, name})
}

// isolateEdge troubles an edge's connections to the other parts. Visitors still reach it, so it has no excuse.
func isolateEdge(trouble relay.Trouble) func(*trial) {
	return func(t *trial) {
		_, name := t.victim()
		onWires(trouble)(t, target{name: name})
	}
}

// loseReplies lets requests take effect, and hangs up before their success is told.
func loseReplies(client, server, success string) func(*trial) {
	return func(t *trial) {
		relays := t.Between(client, server)
		defer disturb(relays, relay.Trouble{LoseReply: []byte(success)})()
		t.hold(brief)
		t.await("replies are lost", func() error {
			lost := 0
			for _, r := range relays {
				lost += r.Lost()
			}
			if lost < 2*len(relays) {
				return errors.New("too few are")
			}
			return nil
		})
	}
}
