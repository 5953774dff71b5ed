// Package rig is an installation that can be hurt: two edges and two control
// instances on real servers, with a relay in each connection between them.
package rig

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pipit/bench/faults/relay"
	"pipit/bench/stack"
	"pipit/shared/localserver"
	"pipit/shared/pace"
)

// Shape says what a fault needs beyond the usual.
type Shape struct {
	Standby, PgBouncer, Sentinel, Cluster, Nginx bool
	// Replica has control read from a standby. Regions does so in the far one of two.
	Replica, Regions bool
	// Backup needs the database's files.
	Backup                bool
	ControlArgs, EdgeArgs []string
}

// Rig is a running installation.
type Rig struct {
	*stack.Stack
	Shape Shape
	// Fronts and APIs are where users send their requests: to each edge and each control instance, or to nginx.
	Fronts, APIs []stack.Client
	// Standby, PgBouncer and RedisReplica are nil unless the shape asks for them.
	Standby, PgBouncer, RedisReplica *stack.Part
	Cluster                          *localserver.Cluster
	FarRedis                         localserver.Redis

	citusURL         string // if the database is there
	password         string
	primary, standby localserver.Postgres
	redis            localserver.Redis
	wires            []wire
	others           []*stack.Part
	life             context.Context // of the relays, which outlast the parts
	end              context.CancelFunc
}

// wire is a relay, with the names of its ends: edge0, control1, redis, postgres, standby.
type wire struct {
	from, to string
	*relay.Relay
}

// Start returns once every part is ready. Call Stop even after an error.
func Start(ctx context.Context, bin, dir string, shape Shape) (*Rig, error) {
	secret := func() string { return rand.Text() + rand.Text() }
	r := &Rig{Shape: shape, password: secret(), Stack: &stack.Stack{AdminKey: secret(), EdgeToken: secret(), CodeSecret: secret()}}
	r.life, r.end = context.WithCancel(context.WithoutCancel(ctx))
	r.Options = stack.Options{Bin: bin, Dir: dir, ControlArgs: shape.ControlArgs, Route: r.routeToControl}
	// The scan guard would ban the checker, which keeps asking for unknown codes.
	r.EdgeArgs = append([]string{"--scan-limit", "0"}, shape.EdgeArgs...)
	for _, step := range []func(context.Context) error{r.startPostgres, r.startRedis, r.startPrograms, r.startNginx} {
		if err := step(ctx); err != nil {
			return r, err
		}
	}
	return r, nil
}

func (r *Rig) startPrograms(ctx context.Context) error {
	several := r.RedisURL // Sentinels and a cluster name their own addresses, so no relay can stand before them
	reachRedis := func(from string, i int) error {
		address, err := r.connect(fmt.Sprint(from, i), "redis", r.redisOf(i).Address)
		r.RedisURL = cmp.Or(several, localserver.Redis{Address: address, Password: r.password}.URL())
		return err
	}
	for i := range 2 {
		if err := cmp.Or(reachRedis("control", i), r.reachPostgres(fmt.Sprint("control", i))); err != nil {
			return err
		}
		control, err := r.AddControl(ctx, r.replicaArgs(i)...)
		if err != nil {
			return err
		}
		r.APIs = append(r.APIs, control.API)
	}
	if r.Shape.Regions {
		for _, crossing := range r.Ocean() {
			crossing.Set(Distance)
		}
	}
	r.API = r.APIs[0]
	for i := range 2 {
		if err := reachRedis("edge", i); err != nil {
			return err
		}
		edge, err := r.AddEdge(ctx)
		if err != nil {
			return err
		}
		r.Fronts = append(r.Fronts, stack.Client{URL: edge.URL})
	}
	return nil
}

func (r *Rig) routeToControl(edge int, control string) (string, error) {
	to := slices.IndexFunc(r.Controls, func(c *stack.Control) bool { return c.Ops == control })
	if r.Shape.Regions && to != edge {
		return "", nil
	}
	address, err := r.connect(fmt.Sprint("edge", edge), fmt.Sprint("control", to), strings.TrimPrefix(control, "http://"))
	return "http://" + address, err
}

// connect returns the address by which one part reaches another.
func (r *Rig) connect(from, to, address string) (string, error) {
	if r.Shape.Nginx { // a relay cannot refuse a connection, as a stopped server does
		return address, nil
	}
	through, err := relay.Start(r.life, address)
	if err != nil {
		return "", err
	}
	r.wires = append(r.wires, wire{from, to, through})
	return through.Address, nil
}

// Between returns the relays between two groups of parts, each given by the start of its names.
func (r *Rig) Between(one, other string) (found []*relay.Relay) {
	for _, w := range r.wires {
		if strings.HasPrefix(w.from, one) && strings.HasPrefix(w.to, other) || strings.HasPrefix(w.to, one) && strings.HasPrefix(w.from, other) {
			found = append(found, w.Relay)
		}
	}
	return found
}

// run starts a further server, which Stop will end.
func (r *Rig) run(ctx context.Context, launch func(context.Context) (*localserver.Process, error)) (*stack.Part, error) {
	part := stack.NewPart(launch)
	r.others = append(r.others, part)
	return part, part.Start(ctx)
}

func (r *Rig) path(name ...string) string { return filepath.Join(r.Dir, filepath.Join(name...)) }

// Stop ends every part, frozen or not.
func (r *Rig) Stop() {
	for _, part := range append(r.Parts(), r.others...) {
		if part != nil {
			Kill(part)
		}
	}
	if r.end(); r.Cluster != nil {
		r.Cluster.Stop()
	}
	if r.DropDatabase != nil {
		r.DropDatabase()
	}
}

// patience is no target, only an end to a hang.
const patience = 45 * time.Second

// Await polls until try succeeds, and returns its last error if it never does.
func Await(ctx context.Context, what string, try func() error) error {
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		err := try()
		if err == nil {
			return nil
		}
		if !pace.Wait(waiting, 50*time.Millisecond) {
			return fmt.Errorf("gave up waiting until %s: %w", what, err)
		}
	}
}
