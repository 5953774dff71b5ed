package suite

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"

	"pipit/bench/load"
	"pipit/bench/load/driver"
	"pipit/bench/measure"
)

// secure returns the hot plan, with a new connection of the given kind for each click.
func (a *arena) secure(handshake driver.Handshake) driver.Plan {
	handshake.Chain = a.chain.Raw
	plan := a.hot
	plan.TLS = &handshake
	return plan
}

// handshakes runs without wrk, which resumes sessions and cannot say what it has negotiated.
func (b *Suite) handshakes(ctx context.Context) error {
	const (
		postQuantumRow = "a new TLS connection, post-quantum, against nginx"
		classicalRow   = "a new TLS connection, classical, against nginx"
	)
	b.Section("A new TLS 1.3 connection for each click, not resumed, in the protocol that the server prefers")
	return b.inArena(ctx, usual, func(a *arena) error {
		b.Figure("the chain, and the cipher", "%d bytes, %s", a.chain.Bytes(), tls.CipherSuiteName(driver.Cipher))
		peers, err := a.start(ctx, load.Nginx(cmp.Or(b.CurrentNginx, "nginx"), true), load.HAProxy)
		if err != nil {
			return err
		}
		postQuantum := driven("X25519MLKEM768", a.secure(driver.Handshake{Exchange: tls.X25519MLKEM768}))
		classical := driven("X25519", a.secure(driver.Handshake{Exchange: tls.X25519}))
		edgePQ, nginxPQ := a.enter(ctx, a.edge, postQuantum), a.enter(ctx, peers[0], postQuantum)
		edge, nginx := a.enter(ctx, a.edge, classical), a.enter(ctx, peers[0], classical)
		haproxy := a.enter(ctx, peers[1], classical)
		all := []*contender{nginxPQ, edgePQ, nginx, edge, haproxy}
		if b.CurrentNginx == "" {
			all = all[1:]
		}
		if err := b.compare(all...); err != nil {
			return err
		}
		if b.CurrentNginx == "" {
			b.NotRun(postQuantumRow, "the comparison was left out, since it needs --current-nginx")
			b.NotRun(classicalRow, "the target is set against --current-nginx")
			b.beside("the same, against the system's nginx", edge, nginx)
		} else {
			b.atLeast(postQuantumRow, edgePQ.against(nginxPQ, load.Round.PerCPUSecond), 1.3)
			b.atLeast(classicalRow, edge.against(nginx, load.Round.PerCPUSecond), 1.5)
		}
		b.beside("a new TLS connection, classical, against HAProxy", edge, haproxy)
		return nil
	})
}

func (b *Suite) protocols(ctx context.Context) error {
	b.Section("A connection for one request, with X25519MLKEM768, in a protocol that the client forces")
	return b.inArena(ctx, usual, func(a *arena) error {
		var all []*contender
		for _, kind := range []struct {
			name, protocol string
			resumed        bool
		}{
			{"HTTP/1.1", driver.HTTP1, false},
			{"HTTP/2", driver.HTTP2, false},
			{"HTTP/3", driver.HTTP3, false},
			{"HTTP/1.1, resumed", driver.HTTP1, true},
		} {
			handshake := driver.Handshake{Protocol: kind.protocol, Exchange: tls.X25519MLKEM768, Resumed: kind.resumed}
			all = append(all, a.enter(ctx, a.edge, driven(kind.name, a.secure(handshake))))
		}
		if err := b.race(all...); err != nil {
			return err
		}
		for _, c := range all {
			b.Result("CPU of a connection, "+c.name, fmt.Sprintf("%s µs, %s of HTTP/1.1's",
				measure.Spread("%.0f", c.each(load.Round.Micros)),
				measure.Spread("%.2f", c.against(all[0], load.Round.Micros))))
		}
		return nil
	})
}
