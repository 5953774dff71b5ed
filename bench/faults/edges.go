package faults

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"pipit/bench/faults/history"
	"pipit/bench/faults/load"
	"pipit/bench/faults/rig"
	"pipit/bench/stack"
)

func edgeFaults() []Fault {
	return []Fault{
		{Name: "edge-starts-without-control", inject: startWithout((*trial).controls)},
		{Name: "edge-starts-without-redis", inject: startWithout(func(t *trial) []*stack.Part { return []*stack.Part{t.Redis} })},
		{Name: "edge-behind-retention", Shape: rig.Shape{ControlArgs: []string{"--feed-retention", "1s"}}, inject: fallBehind},
		{Name: "edge-damaged-snapshot", inject: damageSnapshot},
		{Name: "edge-disk-full", inject: fillDisk},
		{Name: "edge-descriptors-flooded", inject: floodDescriptors},
		{Name: "edge-descriptors-gone", inject: takeDescriptors},
		{Name: "rolling-restart", inject: roll, Shape: behindNginx},
	}
}

func startWithout(missing func(*trial) []*stack.Part) func(*trial) {
	return func(t *trial) {
		edge, _ := t.victim()
		t.restartEdge(edge, false, func() { each(missing(t), rig.Kill) })
		t.hold(brief)
		t.start(missing(t)...)
	}
}

func fallBehind(t *trial) {
	edge, name := t.victim()
	defer disturb(t.Between(name, "control"), cut)()
	// By then the edge has dropped its stream, with the events that the relay holds for it.
	t.await("the edge gives up the feed", func() error { return load.Gauge(t.ctx, &t.Edges[edge].Part, "pipit_edge_feed_connected", 0, 0) })
	position := t.metric(&t.Controls[0].Part, "pipit_feed_position")
	t.awaitSQL("the feed is cut beyond the edge", fmt.Sprintf(`SELECT NOT EXISTS (SELECT FROM feed_events WHERE position <= %.0f)`, position+1))
}

// damageSnapshot flips a bit in what control stores, and cuts the edge's own copy short. Recovery needs the edge to have a filter again.
func damageSnapshot(t *trial) {
	edge, _ := t.victim()
	t.must(t.SQL(t.ctx, `UPDATE snapshot_parts SET data = set_byte(data, length(data) / 2, get_byte(data, length(data) / 2) # 1)`))
	t.restartEdge(edge, false, func() { t.must(os.Truncate(filepath.Join(t.Edges[edge].DataDir, "snapshot"), 1000)) })
}

// rewrap starts an edge again under a command that ends by becoming it.
func (t *trial) rewrap(edge int, wrapper ...string) {
	t.restartEdge(edge, false, func() { t.Edges[edge].Wrapper = wrapper })
}

// limit sets a soft resource limit of a running edge, and returns what lifts it.
func (t *trial) limit(edge *stack.Edge, resource, value string) (lift func()) {
	prlimit := func(args ...string) string {
		output, err := exec.CommandContext(t.ctx, "prlimit", append(args, "--pid", strconv.Itoa(edge.PID()))...).CombinedOutput()
		if err != nil {
			t.must(fmt.Errorf("prlimit: %w: %s", err, output))
		}
		return strings.TrimSpace(string(output))
	}
	before := prlimit(resource, "--noheadings", "--output", "SOFT")
	prlimit(resource + "=" + value + ":")
	return func() { prlimit(resource + "=" + before + ":") }
}

// fillDisk needs the clicks that are lost to be those that the edge says it has dropped.
func fillDisk(t *trial) {
	i, _ := t.victim()
	edge, dropped := t.Edges[i], "pipit_edge_clicks_dropped_total"
	free := t.takeDisk(i)
	t.hold(brief)
	t.await("the edge drops clicks", func() error { return load.Gauge(t.ctx, &edge.Part, dropped, 1, 1<<53) })
	spooled := "pipit_edge_clicks_spooled_total"
	free()
	before := t.metric(&edge.Part, spooled)
	t.await("the edge spools again", func() error { return load.Gauge(t.ctx, &edge.Part, spooled, before+20, 1<<53) })
	t.history.Dropped = int(t.metric(&edge.Part, dropped))
}

// takeDisk fills a tmpfs that only the edge sees, and that ends with it. Where that may not be mounted, it forbids the edge's writes.
func (t *trial) takeDisk(i int) (free func()) {
	edge, spool := t.Edges[i], filepath.Join(t.Edges[i].DataDir, "spool")
	wrapper := []string{"unshare", "--mount", "sh", "-c", `mount -t tmpfs -o size=256k tmpfs "$0" && exec "$@"`, spool}
	if exec.CommandContext(t.ctx, wrapper[0], append(wrapper[1:], "true")...).Run() != nil {
		t.note("RLIMIT_FSIZE")
		return t.limit(edge, "--fsize", "0")
	}
	t.note("tmpfs")
	t.rewrap(i, wrapper...)
	edge.Wrapper = nil
	filler, err := os.Create(fmt.Sprintf("/proc/%d/root%s/filler", edge.PID(), spool))
	t.must(err)
	// Each batch that is shipped makes room, so the disk is full only once the spool is empty.
	t.await("the disk is full", func() (err error) {
		empty := load.Gauge(t.ctx, &edge.Part, "pipit_edge_spool_bytes", 0, 0)
		for err == nil {
			_, err = filler.Write(make([]byte, 4096))
		}
		if !errors.Is(err, syscall.ENOSPC) {
			return err
		}
		return errors.Join(empty, load.Gauge(t.ctx, &edge.Part, "pipit_edge_spool_bytes", 0, 0))
	})
	return func() { t.must(errors.Join(filler.Close(), os.Remove(filler.Name()))) }
}

// floodDescriptors opens more connections than the edge may have files. It may turn visitors
// away, but must keep enough descriptors for its metrics and its clicks.
func floodDescriptors(t *trial) {
	i, _ := t.victim()
	t.rewrap(i, "prlimit", "--nofile=512")
	defer t.absent(history.Absence{Edge: i})()
	crowd := t.connect(i, 1000)
	defer crowd.leave()
	t.hold(2 * brief)
	if open := t.metric(&t.Edges[i].Part, "process_open_fds"); open == 0 || open >= 512 {
		t.violate("limit", "visitors' connections took all of the edge's descriptors")
	}
}

// takeDescriptors leaves the edge unable to open anything, as when the whole system has run out.
func takeDescriptors(t *trial) {
	i, _ := t.victim()
	defer t.limit(t.Edges[i], "--nofile", "3")()
	crowd := t.connect(i, 10)
	defer crowd.leave()
	t.hold(2 * brief)
}

// roll restarts each part in turn. Until Postgres, which has no twin here, no request of any kind may fail.
func roll(t *trial) {
	t.history.Flawless = new(history.Span)
	end := t.begin(t.history.Flawless)
	for _, i := range t.random.Perm(2) {
		t.restartEdge(i, false, func() {})
		t.recover()
	}
	for _, part := range append(t.controls(), t.Redis) {
		t.restart(part)
	}
	end()
	t.must(t.load.Turns(t.ctx, 1)) // the requests that began before the end
	restartPostgres(t)
}
