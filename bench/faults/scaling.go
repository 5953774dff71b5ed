package faults

import (
	"errors"
	"fmt"
	"net/http"
	"syscall"
	"time"

	"pipit/bench/faults/load"
	"pipit/bench/faults/rig"
	"pipit/bench/stack"
	"pipit/shared/localserver"
)

func scalingFaults() []Fault {
	return []Fault{
		{Name: "redis-cluster-reshard", Shape: rig.Shape{Cluster: true}, inject: reshard},
		{Name: "redis-cluster-failover", Shape: rig.Shape{Cluster: true}, inject: func(t *trial) {
			t.Cluster.Processes[t.random.IntN(3)].End(syscall.SIGKILL)
			t.awaitClusterWhole()
		}},
		{Name: "replica-paused", Shape: rig.Shape{Replica: true}, inject: pauseReplica},
		{Name: "replica-killed", Shape: rig.Shape{Replica: true}, inject: func(t *trial) {
			defer disturb(t.Between("edge", "redis"), cut)()
			kill(t, target{parts: []*stack.Part{t.Standby}})
		}},
		{Name: "regions", Shape: rig.Shape{Regions: true}, inject: func(t *trial) { t.hold(long) }},
		{Name: "regions-partition", Shape: rig.Shape{Regions: true}, inject: partRegions},
	}
}

// reshard moves the slots of links that users have made, one after the other.
func reshard(t *trial) {
	var codes []string
	t.history.Update(func() {
		for _, link := range t.history.Links {
			codes = append(codes, link.Code)
		}
	})
	prefix, err := t.RedisPrefix(t.ctx)
	t.must(err)
	moved, nodes := map[int]bool{}, t.Cluster.Nodes
	for _, code := range codes[:min(len(codes), 40)] {
		answer, err := nodes[0].Tell(t.ctx, "CLUSTER", "KEYSLOT", prefix+"1:"+code)
		t.must(err)
		var slot int
		_, err = fmt.Sscan(answer, &slot)
		if t.must(err); !moved[slot] {
			moved[slot] = true
			from := (3*slot + 2) / localserver.Slots
			t.must(t.Cluster.Move(t.ctx, slot, nodes[from], nodes[(from+1)%3], func() { time.Sleep(30 * time.Millisecond) }))
		}
	}
	t.note(fmt.Sprint(len(moved), " slots"))
	t.awaitClusterWhole()
}

// awaitClusterWhole waits until each edge has found a run of new links in Redis, which no two primaries could hold.
func (t *trial) awaitClusterWhole() {
	began := time.Now()
	for _, edge := range t.Edges {
		count := func(result string) float64 {
			return t.metric(&edge.Part, "pipit_edge_lookups_total", `tier="redis"`, `result="`+result+`"`)
		}
		hits, failures := count("hit"), count("error")
		t.await("the edge reads from every primary", func() error {
			if now := count("error"); now != failures {
				hits, failures = count("hit"), now
			}
			if count("hit") < hits+40 {
				return errors.New("it does not")
			}
			return nil
		})
	}
	t.result.Recovery = time.Since(began)
}

// pauseReplica keeps the edges from Redis, so that each link that they lack is read from a database.
func pauseReplica(t *trial) {
	defer disturb(t.Between("edge", "redis"), cut)()
	cold, err := t.load.Bulk(t.ctx, 100)
	t.must(err)
	reads := func(kind string) (sum float64) {
		for _, control := range t.controls() {
			sum += t.metric(control, "pipit_replica_reads_total", `kind="`+kind+`"`)
		}
		return sum
	}
	for _, path := range []string{"/v1/links", "/v1/stats"} {
		before := reads("query")
		t.await("the replica answers "+path, func() error {
			if _, err := stack.Call[struct{}](t.ctx, t.API, http.MethodGet, path, nil); err != nil || reads("query") == before {
				return errors.Join(errors.New("it does not"), err)
			}
			return nil
		})
	}
	t.must(t.StandbySQL(t.ctx, `SELECT pg_wal_replay_pause() IS NOT NULL`))
	t.await("the replica is paused", func() error { return t.StandbySQL(t.ctx, `SELECT pg_get_wal_replay_pause_state() = 'paused'`) })

	before := reads("lookup")
	for i, link := range cold {
		t.load.Visit(t.ctx, i%2, link)
	}
	if reads("lookup") == before {
		t.violate("replica", "the paused replica was asked for no link")
	}
	for i := range 5 {
		url := fmt.Sprint("https://example.com/listed/", i)
		_, err := stack.Call[stack.Link](t.ctx, t.APIs[i%2], http.MethodPost, "/v1/links", map[string]string{"url": url, "external_id": url})
		t.must(err)
		listed, err := stack.Call[struct{ Items []stack.Link }](t.ctx, t.API, http.MethodGet, "/v1/links?external_id="+url, nil)
		if t.must(err); len(listed.Items) != 1 {
			t.violate("replica", "a list lacks a link whose creation had returned")
		}
	}
	t.must(t.load.Turns(t.ctx, 8))
	edge, _ := t.victim()
	t.restartEdge(edge, false, func() {}) // one that has not seen the changes that the replica lacks
	t.must(t.load.Turns(t.ctx, 4))
	t.must(t.StandbySQL(t.ctx, `SELECT pg_wal_replay_resume() IS NOT NULL`))
}

// partRegions wants the far edge to serve links that only its replica has, and to keep their clicks.
func partRegions(t *trial) {
	const far = 1
	cold, err := t.load.Bulk(t.ctx, 50)
	t.must(err)
	t.await("the far edge knows of the links", func() error { return t.load.Confirmed(t.ctx, far) })
	t.await("the far replica has them", func() error { return t.StandbySQL(t.ctx, `SELECT EXISTS (SELECT FROM links WHERE code = 'cold-49')`) })
	disturb(t.Ocean(), cut)
	t.await("the far edge has lost the feed", func() error { return load.Gauge(t.ctx, &t.Edges[far].Part, "pipit_edge_feed_connected", 0, 0) })
	_, err = t.FarRedis.Tell(t.ctx, "FLUSHALL")
	t.must(err)
	for _, link := range cold {
		if visit := t.load.Visit(t.ctx, far, link); visit.Status != http.StatusFound {
			t.violate("P4", "cut off from the primary, the far region answered "+visit.String())
		}
	}
	t.await("the far edge spools", func() error { return load.Gauge(t.ctx, &t.Edges[far].Part, "pipit_edge_spool_bytes", 1, 1<<53) })
	t.hold(brief)
	for _, r := range t.Ocean() {
		r.Set(rig.Distance)
	}
}
