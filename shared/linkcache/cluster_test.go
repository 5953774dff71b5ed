package linkcache

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/netip"
	"os/exec"
	"strconv"
	"syscall"
	"testing"
	"time"

	"pipit/shared/bans"
	"pipit/shared/linkkey"
	"pipit/shared/localserver"
	"pipit/shared/pace"
	"pipit/shared/ratelimit"
	"pipit/shared/redisconn"
	"pipit/shared/redisconn/redistest"
	"pipit/shared/wire"
)

// clusterTest has two clients of one cluster, and a link on each of many slots.
type clusterTest struct {
	*testing.T
	*localserver.Cluster
	ctx           context.Context
	control, edge *redisconn.Conn
	keys          []linkkey.Key
	version       uint32
}

func (c *clusterTest) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *clusterTest) until(what string, try func() error) {
	c.Helper()
	for err := try(); err != nil; err = try() {
		if !pace.Wait(c.ctx, 20*time.Millisecond) {
			c.Fatalf("%s: %v", what, err)
		}
	}
}

func (c *clusterTest) write() error {
	links := make([]wire.Link, len(c.keys))
	for i := range links {
		links[i] = link(1, c.version, int64(c.version))
	}
	return New(c.control).Put(c.ctx, c.keys, links)
}

// read wants every link at the last version.
func (c *clusterTest) read() error {
	found, err := New(c.edge).Get(c.ctx, c.keys)
	for i := 0; err == nil && i < len(found); i++ {
		if found[i].Link.Version != c.version {
			err = fmt.Errorf("%s is %+v, want version %d", c.keys[i], found[i], c.version)
		}
	}
	return err
}

func (c *clusterTest) edit(when string) {
	c.Helper()
	c.version++
	c.until("writing "+when, c.write)
	c.until("reading "+when, c.read)
}

var hourly = ratelimit.Rate{Limit: 100, Window: time.Hour}

// take counts one request with a new limiter, which knows only what Redis tells it.
func (c *clusterTest) take(conn *redisconn.Conn, name string) (used int64) {
	return hourly.Limit - ratelimit.New(conn).Take(c.ctx, name, hourly).Remaining
}

// onFirstPrimary returns the first of some keys that the first primary holds, with its slot.
func (c *clusterTest) onFirstPrimary(key func(int) string) (i, slot int) {
	for ; ; i++ {
		answer, err := c.Nodes[0].Tell(c.ctx, "CLUSTER", "KEYSLOT", key(i))
		c.must(err)
		if slot, _ = strconv.Atoi(answer); slot < localserver.Slots/3 {
			return i, slot
		}
	}
}

func TestACluster(t *testing.T) {
	for _, program := range []string{"redis-server", "valkey-server"} {
		t.Run(program, func(t *testing.T) {
			if _, err := exec.LookPath(program); err != nil {
				t.Skip(program, "is not installed")
			}
			t.Parallel()
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
			defer cancel()
			cluster, err := localserver.StartCluster(ctx, localserver.Redis{Program: program, Dir: t.TempDir(), Password: rand.Text()})
			t.Cleanup(cluster.Stop)
			c := &clusterTest{T: t, Cluster: cluster, ctx: ctx}
			c.must(err)
			c.control, c.edge = redistest.Connect(t, cluster.URL()), redistest.Connect(t, cluster.URL())
			for i := range 100 {
				c.keys = append(c.keys, linkkey.Key{Domain: 1, Code: fmt.Sprint("code", i)})
			}
			c.edit("at first")
			if _, err := bans.New(c.control).Lift(ctx, netip.MustParsePrefix("192.0.2.1/32")); err != nil {
				t.Errorf("the ban list's keys do not share a slot: %v", err)
			}
			c.reshard()
			c.loseAPrimary()
		})
	}
}

func rateKey(prefix string) func(int) string {
	return func(i int) string { return fmt.Sprintf("pipit:rate:%s%d:100/3600000", prefix, i) }
}

func (c *clusterTest) reshard() {
	moving, slot := c.onFirstPrimary(func(i int) string { return RedisKey(c.keys[i]) })
	c.must(c.Move(c.ctx, slot, c.Nodes[0], c.Nodes[1], func() {
		c.version++
		c.must(c.write())
		c.until("reading while a slot moves", func() error {
			found, err := New(c.edge).Get(c.ctx, c.keys)
			c.must(err)
			for i, f := range found { // the one on its way may be a miss, but not old
				if f.Link.Version != c.version && (i != moving || f.Link.State != wire.Missing) {
					return fmt.Errorf("got %+v", f)
				}
			}
			return nil
		})
	}))
	c.edit("after a slot has moved")

	i, slot := c.onFirstPrimary(rateKey("moved"))
	name := fmt.Sprint("moved", i)
	counts := []int64{c.take(c.control, name), c.take(c.edge, name)}
	c.must(c.Move(c.ctx, slot, c.Nodes[0], c.Nodes[2], func() { counts = append(counts, c.take(c.control, name)) }))
	if counts = append(counts, c.take(c.edge, name)); fmt.Sprint(counts) != "[1 2 3 4]" {
		c.Errorf("a rate limit counted %v while its slot moved", counts)
	}
}

func (c *clusterTest) loseAPrimary() {
	i, _ := c.onFirstPrimary(rateKey("lost"))
	c.Processes[0].End(syscall.SIGKILL)
	c.edit("after a primary is lost")
	c.edit("on the new primary")
	c.until("a rate limit is shared again", func() error {
		if first, second := c.take(c.control, fmt.Sprint("lost", i)), c.take(c.edge, fmt.Sprint("lost", i)); second != first+1 {
			return fmt.Errorf("it counted %d and %d", first, second)
		}
		return nil
	})
}
