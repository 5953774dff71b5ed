package suite

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"pipit/bench/load"
	"pipit/bench/load/driver"
	"pipit/bench/stack"
	"pipit/shared/localserver"
)

// arena is an edge and its peers on one core, all with the same links and certificate. All else has the other core.
type arena struct {
	*installation
	suite *Suite
	codes []string
	// links are the count of them that every peer can hold, and hot asks for those.
	links load.Links
	count int
	hot   driver.Plan
	chain load.Chain
	edge  *server
	peers []load.Running
	// redirects counts the answers of the edge's earlier lives.
	redirects int64
}

// setting shapes an arena.
type setting struct {
	links    int
	edgeArgs []string
	// tlsHost is where the edge serves HTTPS, if not on loopback.
	tlsHost string
}

// usual is the setting of the comparisons.
var usual = setting{links: 100_000}

func linksOf(codes []string) load.Links {
	return func(i int) (string, string) { return codes[i], destination(i) }
}

// inArena runs work on an edge that has the hot links in memory, and then checks that every click was shipped.
func (b *Suite) inArena(ctx context.Context, set setting, work func(*arena) error) error {
	chain, chainErr := load.NewChain(filepath.Join(b.Dir, "tls"))
	tlsAddress, addressErr := localserver.FreeAddress()
	if err := errors.Join(chainErr, addressErr); err != nil {
		return err
	}
	if set.tlsHost != "" {
		tlsAddress = strings.Replace(tlsAddress, "127.0.0.1", set.tlsHost, 1)
	}
	args := slices.Concat(set.edgeArgs, []string{"--tls-listen", tlsAddress, "--tls-dir", chain.Dir})
	return b.withSink(ctx, stack.Options{EdgeArgs: args}, func(s *installation) error {
		a := &arena{installation: s, suite: b, chain: chain}
		if err := a.makeLinks(ctx, b.size(set.links)); err != nil {
			return err
		}
		release, err := s.isolate(ctx)
		defer release()
		if err != nil {
			return err
		}
		a.edge = serverOf(s.Edges[0])
		a.edge.tlsAddress = tlsAddress
		if _, err := a.edge.drive(ctx, linksOf(a.codes).EachOnce(0, len(a.codes)), time.Minute, true); err != nil {
			return err
		}
		defer a.stopPeers()
		if err := work(a); err != nil {
			return err
		}
		for _, edge := range a.Edges {
			if err := a.stopEdge(ctx, edge); err != nil {
				return err
			}
		}
		if s.sink.Clicks.Load() != a.redirects {
			return fmt.Errorf("the edge shipped %d clicks for %d redirects", s.sink.Clicks.Load(), a.redirects)
		}
		b.Figure("clicks shipped", "all %d", a.redirects)
		return nil
	})
}

func (a *arena) makeLinks(ctx context.Context, n int) (err error) {
	a.codes, err = a.fill(ctx, n, plainRow)
	if err != nil {
		return err
	}
	distinct := load.Distinct(a.codes)
	a.links = func(i int) (string, string) { return linksOf(a.codes)(distinct[i]) }
	a.count = len(distinct)
	a.hot = a.links.Hot(a.count)
	return a.rest(ctx)
}

// startPlainServer adds an edge without event loops, beside the first.
func (a *arena) startPlainServer(ctx context.Context) (*server, error) {
	edge, err := a.AddEdge(ctx, "--plain-server", "--tls-listen=", "--tls-dir=")
	if err != nil {
		return nil, err
	}
	edge.Stop()
	edge.Wrapper = load.OnCore(load.ServerCore)
	if err := edge.Start(ctx); err != nil {
		return nil, err
	}
	s := serverOf(edge)
	s.name = "Pipit, --plain-server"
	_, err = s.drive(ctx, linksOf(a.codes).EachOnce(0, len(a.codes)), time.Minute, true)
	return s, err
}

func (a *arena) stopEdge(ctx context.Context, edge *stack.Edge) error {
	metrics, err := edge.Metrics(ctx)
	edge.Stop()
	a.redirects += int64(metrics.Sum("pipit_edge_answers_total", `"302"`))
	return err
}

// restartEdge leaves the edge with no link in memory.
func (a *arena) restartEdge(ctx context.Context) error {
	if err := a.stopEdge(ctx, a.Edges[0]); err != nil {
		return err
	}
	if err := a.Edges[0].Start(ctx); err != nil {
		return err
	}
	a.edge.pid = a.Edges[0].PID()
	return nil
}

// start runs peers until the arena ends.
func (a *arena) start(ctx context.Context, peers ...load.Peer) (servers []*server, err error) {
	for _, peer := range peers {
		version, err := peer.Version(ctx)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", peer.Program, err)
		}
		running, err := peer.Start(ctx, a.Dir, a.links, a.count, a.chain)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", peer.Name, err)
		}
		a.peers = append(a.peers, running)
		a.suite.Figure(peer.Name, "%.40s", version)
		servers = append(servers, &server{peer.Name, running.Address, running.TLSAddress, running.PID()})
	}
	return servers, nil
}

func (a *arena) stopPeers() {
	for _, peer := range a.peers {
		peer.Stop()
	}
}

// generator carries a plan out against a server, from the client's core.
type generator func(ctx context.Context, s *server, length time.Duration) (load.Round, error)

// row is one kind of load, which several servers can get.
type row struct {
	name     string
	generate generator
}

// driven is a row whose load is our own driver.
func driven(name string, plan driver.Plan) row {
	return row{name, func(ctx context.Context, s *server, length time.Duration) (load.Round, error) {
		return s.drive(ctx, plan, length, true)
	}}
}

// underWrk is a row that checks our own driver's result with a well-known one.
func (a *arena) underWrk(name string, plan driver.Plan) (row, error) {
	wrk, err := load.NewWrk(a.Dir, plan)
	return row{name + ", wrk", func(ctx context.Context, s *server, length time.Duration) (load.Round, error) {
		return wrk.Run(ctx, s.address, s.pid, length)
	}}, err
}

// enter makes a contender of a server under a row's load.
func (a *arena) enter(ctx context.Context, s *server, r row) *contender {
	c := &contender{name: r.name + ": " + s.name}
	length := time.Duration(a.suite.Seconds * float64(time.Second))
	c.run = func(int) (load.Round, error) { return r.generate(ctx, s, length) }
	if s == a.edge && a.suite.Profiles != "" {
		c.profile = func() error { return a.profile(ctx, r) }
	}
	return c
}

const profileLength = 5 * time.Second

var nonWord = regexp.MustCompile(`\W+`)

// profile saves the edge's CPU profile of a further round, so that profiling slows no round that counts.
func (a *arena) profile(ctx context.Context, r row) error {
	length := a.suite.length(profileLength)
	file := filepath.Join(a.suite.Profiles, strings.ToLower(nonWord.ReplaceAllString(r.name, "-"))+".pprof")
	var both errgroup.Group
	both.Go(func() error {
		_, err := r.generate(ctx, a.edge, length)
		return err
	})
	both.Go(func() error {
		path := fmt.Sprintf("/debug/pprof/profile?seconds=%.0f", length.Seconds())
		answer, err := stack.Client{URL: a.Edges[0].Ops}.Do(ctx, http.MethodGet, path, nil)
		if err != nil {
			return err
		}
		if answer.Status != http.StatusOK {
			return fmt.Errorf("the profile: %s", answer)
		}
		return os.WriteFile(file, []byte(answer.Body), 0o600)
	})
	return both.Wait()
}
